"""A reversible guard that keeps text in a CSV file from running as a spreadsheet formula."""

import re
from collections.abc import Callable

import polars as pl

_SIGN = r"[=+\-@＝＋－＠]"
# Apostrophes that were there already get one more, so that taking one off always gives the text back.
_AT_START = re.compile(rf"'*(?:[\t\r]|\s*{_SIGN}\s*\S)")
_NUMBER = re.compile(r"'*\s*[+-]?[.,]?\d[\d.,]*(?:[eE][+-]?\d+)?%?\s*")
# A spreadsheet that splits at another separator than ours ignores our quotes, and starts cells inside ours.
# After a line break only a call or an equals sign counts, which leaves lists with dashes as they are.
_INSIDE = rf"""[;\t](?='*[ "]*{_SIGN})|[\r\n](?='*[ "]*(?:[=＝]|{_SIGN}[\w.]+[(|]))"""
_TO_GUARD, _GUARDED = re.compile(_INSIDE), re.compile(f"({_INSIDE})'")
# These only spare most cells the trip through Python.
_MAY_NEED_GUARD = rf"""^'*[\t\r]|(?:^|[;\t\r\n])['"\s\x1c-\x1f]*{_SIGN}"""
_MAY_BE_GUARDED = r"(?:^|[;\t\r\n])'"


def _starts_a_formula(text: str) -> bool:
    return bool(_AT_START.match(text)) and not _NUMBER.fullmatch(text)


def inert(text: str) -> str:
    """The text with an apostrophe before each formula. A spreadsheet shows such a cell, and does not run it."""
    return _TO_GUARD.sub(r"\g<0>'", "'" + text if _starts_a_formula(text) else text)


def restored(text: str) -> str:
    """What a cell was before `inert`."""
    text = _GUARDED.sub(r"\1", text)
    return text[1:] if text.startswith("'") and _starts_a_formula(text) else text


def inert_column(cells: pl.Series) -> pl.Series:
    return _changed(cells, _MAY_NEED_GUARD, inert)


def restored_column(cells: pl.Series) -> pl.Series:
    return _changed(cells, _MAY_BE_GUARDED, restored)


def _changed(cells: pl.Series, pattern: str, change: Callable[[str], str]) -> pl.Series:
    rows = cells.str.contains(pattern).arg_true()
    return cells.clone().scatter(rows, [change(text) for text in cells.gather(rows)]) if len(rows) else cells
