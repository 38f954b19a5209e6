"""Keep text from running as a spreadsheet formula."""

import re

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]\s*\S")
_NUMBER = re.compile(r"\s*[+-]?[.,]?\d[\d.,]*(?:[eE][+-]?\d+)?%?\s*")


def inert(text: str) -> str:
    """A spreadsheet shows a cell that starts with an apostrophe, and does not run it."""
    return "'" + text if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def restored(text: str) -> str:
    """What a cell was before `inert`."""
    return text[1:] if text.startswith("'") and inert(text[1:]) == text else text
