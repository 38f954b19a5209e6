"""Dates, as people write them."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta

import polars as pl
from dateutil import parser

from rsbe.errors import RsbeError

_TIME_OF_DAY = (
    r"(?:T|[ ,]+(?:at )?)\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AaPp]\.?[Mm]\.?)?"
    r"(?: ?(?:Z|[A-Z]{3,4}))?(?: ?[+-]\d\d:?(?:\d\d)?)?"
)
_DAY_AND_MONTH = r"^(?:\D*\s)?(\d{1,2})[-/. ]+(\d{1,2})[-/., ]+\d{2}(?:\d{2})?\b"

_YEARS = range(1980, 2100)
_SPREADSHEET_DAY_ZERO = date(1899, 12, 30)
_SECONDS_IN_A_DAY = 86_400


def without_time(written: pl.Expr) -> pl.Expr:
    """Each date as written, less its time of day, so that few are distinct. Unix time stays Unix time."""
    seconds = written.str.extract(r"^(\d{10})(?:\d{3}){0,3}(?:\.\d+)?$").cast(pl.Int64)
    midnight = (seconds - seconds % _SECONDS_IN_A_DAY).cast(pl.String)
    return pl.coalesce(midnight, written.str.replace_all(_TIME_OF_DAY, ""))


def iso_date(day: int) -> str:
    """A day that is counted from 1970, as ISO text."""
    return (date(1970, 1, 1) + timedelta(day)).isoformat()


def is_day_first(texts: Iterable[str], column: str) -> bool:
    """Whether a column's dates have the day before the month. Any number over 12 shows it, or else it is asked for."""
    pairs = [(text, int(found[1]), int(found[2])) for text in texts if (found := re.search(_DAY_AND_MONTH, text))]
    day_first = min((text for text, first, _ in pairs if first > 12), default=None)
    month_first = min((text for text, _, second in pairs if second > 12), default=None)
    open_to_both = min((text for text, first, second in pairs if first != second), default=None)
    if day_first and month_first:
        raise RsbeError(
            f"The dates in {column!r} have the day first ({day_first!r}) and the month first ({month_first!r}). "
            "Make them alike, or say how to read those that could be either with --date-order."
        )
    if open_to_both and not day_first and not month_first:
        raise RsbeError(
            f"In {column!r}, {open_to_both!r} could have the day or the month first, and no date settles it. "
            "Say which with --date-order day-first or month-first (date_order= in Python)."
        )
    return bool(day_first)


def read_date(text: str, day_first: bool) -> date | None:
    """None unless the text gives a year, a month and a day. `day_first` decides 03/04/2020 alone."""
    try:
        found = (
            _from_number(float(text))
            if re.fullmatch(r"\d+([.]\d+)?([eE]\+?\d+)?", text)
            else _from_words(text, day_first)
        )
    except (ValueError, OverflowError, OSError):
        return None
    return found if found and found.year in _YEARS else None


def _from_number(number: float) -> date:
    if number < 1e5:
        return _SPREADSHEET_DAY_ZERO + timedelta(int(number))
    if number < 1e8 or 1.9e13 < number < 2.1e13:  # 20150904, with or without the time
        return date.fromisoformat(str(int(number))[:8])
    per_second = 1_000 ** sum(number > limit for limit in (1e11, 1e14, 1e17))  # Unix time, down to nanoseconds
    return datetime.fromtimestamp(number / per_second, UTC).date()


def _from_words(text: str, day_first: bool) -> date | None:
    if re.fullmatch(r"\d{4}-\d\d-\d\d", text):  # The usual form, which dateutil reads a hundred times slower.
        return date.fromisoformat(text)
    text = re.sub(r"\s*[年月년월]\s*", "-", text[:200]).rstrip("日일")
    day_first = day_first and bool(re.search(_DAY_AND_MONTH, text))  # dateutil would turn 2020-03-04 round too.
    # dateutil takes what is missing from the default, which two different defaults show.
    one, other = (
        parser.parse(text, default=default, dayfirst=day_first, fuzzy=True, ignoretz=True).date()
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
    )
    return one if one == other else None
