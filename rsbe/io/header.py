"""The rows of a table that are no records: its header, with any title above it, and a row of totals."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from statistics import mean

from rsbe.columns import simplified
from rsbe.io.records import ReadOptions

Row = Sequence[str]

ROWS_SEARCHED = 50
TOTALS = frozenset(form for word in ("Total", "Totals", "Grand Total") for form in (word, word.upper(), f"{word}:"))
_FIGURE = re.compile(r"[\d\s.,%+-]*")
_WORDS_IN_A_NAME = 4
_WORDS_IN_PROSE = 3


def header_position(rows: Sequence[Row], options: ReadOptions) -> int:
    """The row that names a text column, or else the first that is as wide as the table."""
    position = text_header_position(rows, options)
    return widest_header_position(rows, options) if position is None else position


def widest_header_position(rows: Sequence[Row], options: ReadOptions) -> int:
    """The first row that is as wide as the table, or one that has usual names."""
    width, words = _usual_width(rows), options.header_words

    def rank(row: Row) -> tuple[bool, bool, bool]:
        is_full = 2 * _filled(row) > width
        is_known = could_be_header(row) and _known(row, words) > 1
        return is_full and is_known, is_full and len(row) >= width, _filled(row) > 0

    return max(range(len(rows)), key=lambda number: rank(rows[number]))


def text_header_position(rows: Sequence[Row], options: ReadOptions) -> int | None:
    """The fullest row that names a text column, as a title may name one too. None if no row does."""
    text_words = options.text_words
    naming = [
        number
        for number, row in enumerate(rows)
        if any(simplified(cell) in text_words and _heads(rows, number, column) for column, cell in enumerate(row))
    ]

    if len(naming) < 2:
        return naming[0] if naming else None
    width, words = _usual_width(rows), options.header_words

    def rank(row: Row) -> tuple[int, int]:
        # A record with a stray separator must gain nothing by being wider than the table.
        return min(_filled(row) + (not row[0].strip()), width), _known(row, words) * could_be_header(row)

    return max(naming, key=lambda number: rank(rows[number]))


def could_be_header(row: Row) -> bool:
    return not any(cell.strip().replace(".", "").isdigit() or len(cell.split()) > _WORDS_IN_A_NAME for cell in row)


def is_total(row: Row) -> bool:
    """Whether it is a spreadsheet's row of totals, whose sum of the ratings must not count as a rating."""
    return len(row) > 1 and row[0] in TOTALS and all(map(_FIGURE.fullmatch, row[1:]))


def _heads(rows: Sequence[Row], number: int, column: int) -> bool:
    """Whether a cell such as `review` is a column's name. In a record, it is a value under another header."""
    if number == 0:
        return True
    row = rows[number]
    least = min(_filled(row), max(len(row) - 1, 2), _usual_width(rows))
    as_full = [earlier for earlier in rows[:number] if _filled(earlier) >= least]
    if not as_full or not could_be_header(row):
        return not as_full
    if not any(map(could_be_header, as_full)):
        return True
    below = [each for each in rows[number + 1 :] if len(each) > column and each[column].strip()]
    if not below or any(each[column] == row[column] and each != row for each in below):
        return False
    is_prose = mean(len(each[column].split()) for each in below) >= _WORDS_IN_PROSE
    return is_prose or all(len(each[column]) == max(map(len, each)) for each in below)


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _known(row: Row, words: Collection[str]) -> int:
    return sum(name in words for name in set(map(simplified, row)))


def _usual_width(rows: Sequence[Row]) -> int:
    """The commonest number of cells in the lower half, which is below any title. The larger one wins a tie."""
    filled = [row for row in rows if _filled(row)]
    widths = Counter(map(len, filled[len(filled) // 2 :]))
    return max(widths, key=lambda width: (widths[width], width), default=1)
