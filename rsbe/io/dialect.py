"""How a CSV or TSV file is laid out, as its first lines show."""

import csv
import re
from contextlib import suppress
from dataclasses import dataclass

from rsbe.columns import simplified
from rsbe.io.header import ROWS_SEARCHED, could_be_header, text_header_position, widest_header_position
from rsbe.io.records import ReadOptions

_WELL_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_SEPARATORS = ",\t;|"
_NO_SEPARATOR = "\0"
_LONGEST_LINE_SEARCHED = 100_000
# From the strictest: a number, date or time; then any code without spaces.
_SHAPES = re.compile(r"\s*[+-]?\d[\d\s.,:/+TZ-]*"), re.compile(r"\s*\S+\s*")


@dataclass(frozen=True)
class Dialect:
    """A file's separator, header and quoting."""

    separator: str
    header: list[str]
    header_start: int  # in lines, from 0
    body_start: int
    spaced: bool  # as in "id, text"
    unquoted: bool  # whether a quote is always text
    shapes: dict[int, int]  # which of _SHAPES the values have, in the columns of ids, numbers and dates

    @staticmethod
    def of(lines: list[str], options: ReadOptions) -> "Dialect":
        separator, start = _find_header(lines, options)
        spaced = lines[start].count(separator) == lines[start].count(f"{separator} ") > 0
        reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=spaced)
        header = next(reader)
        body = lines[start + reader.line_num :]
        unquoted = _is_unquoted(body, separator, len(header))
        rows: list[list[str]] = []
        with suppress(csv.Error):
            rows.extend(row for row in reader if len(row) == len(header) and row != header)
        return Dialect(
            separator, header, start, len(lines) - len(body), spaced, unquoted, _shapes(header, rows, options)
        )

    @property
    def width(self) -> int:
        return len(self.header)

    def fits(self, cells: list[str]) -> bool:
        """Whether these could be a record's first cells, and not a piece of a review or a footer."""
        shaped = ((_SHAPES[shape], cells[column]) for column, shape in self.shapes.items() if column < len(cells))
        return all(not cell.strip() or shape.fullmatch(cell) for shape, cell in shaped)

    def split(self, line: str) -> list[str]:
        """A line's cells, where a quote that does not enclose a whole cell is text."""
        cells = line.rstrip("\r\n").split(self.separator)
        cells = [cell.lstrip(" ") for cell in cells] if self.spaced else cells
        return self.fitted([cell[1:-1].replace('""', '"') if _WELL_QUOTED.fullmatch(cell) else cell for cell in cells])

    def fitted(self, cells: list[str]) -> list[str]:
        """The cells without empty ones past the header's last."""
        return cells[: self.width] if len(cells) > self.width and not any(cells[self.width :]) else cells

    def is_record(self, line: str) -> bool:
        """Whether a line has as many separators as the header."""
        return self.width > 1 and line.count(self.separator) == self.width - 1

    def are_records(self, taken: list[str]) -> bool:
        """Whether a quoted field over several lines is really whole records between two stray quotes."""
        lines = [line for line in taken if line.strip("\r\n")]
        if len(lines) < 2 or not all(map(self.is_record, lines)):
            return False
        if self.separator == "\t":  # It often has no quoting, but indented text starts with a tab.
            return not any(line.startswith("\t") for line in lines)
        rows = list(map(self.split, lines))
        if self.shapes:
            return all(self.fits(row) and any(row[column].strip() for column in self.shapes) for row in rows)
        # Prose has a space after a comma, and one comma without it proves little.
        is_prose = any(cell.startswith(" ") for row in rows for cell in row)
        return not is_prose and not self.spaced and (len(lines) > 2 or self.width > 2)


@dataclass(frozen=True)
class _Reading:
    """The top of a file, split at one of the separators."""

    separator: str
    start: int  # the line of the header
    header: list[str]
    names_text: bool
    is_first: bool  # whether the header is the first row
    agreement: float  # the fraction of the rows below that are as wide as the header

    @staticmethod
    def of(lines: list[str], separator: str, options: ReadOptions) -> "_Reading":
        reader = csv.reader(lines, delimiter=separator)
        starts, rows, start = [], [], 0
        with suppress(csv.Error):
            for row in reader:
                if any(map(str.strip, row)):
                    starts.append(start)
                    rows.append(row)
                if len(rows) == ROWS_SEARCHED:
                    break
                start = reader.line_num
        if not rows:
            return _Reading(separator, 0, [], False, True, 0)
        named = text_header_position(rows, options)
        position = widest_header_position(rows, options) if named is None else named
        agreeing = [len(row) == len(rows[position]) for row in rows[position + 1 :]]
        agreement = sum(agreeing) / max(len(agreeing), 1)
        return _Reading(separator, starts[position], rows[position], named is not None, position == 0, agreement)


def _find_header(lines: list[str], options: ReadOptions) -> tuple[str, int]:
    """The separator, and the line on which the header starts."""
    top = [line[:_LONGEST_LINE_SEARCHED] for line in lines]
    whole = "".join(top)
    readings = [_Reading.of(top, separator, options) for separator in _SEPARATORS if separator in whole]
    if not any(each.names_text and len(each.header) > 1 for each in readings):  # It may be one column.
        readings = [_Reading.of(top, separator, options) for separator in _SEPARATORS]
    # Reviews are full of commas and semicolons, so only a separator that the header itself shows is a candidate.
    tables = [
        each
        for each in readings
        if len(each.header) > 1
        and (each.names_text or each.is_first or (each.agreement == 1 and could_be_header(each.header)))
    ]
    named = [each for each in readings if each.names_text]
    if any(len(each.header) > 1 for each in named):
        tables = [each for each in tables if each.names_text]
    elif named:  # One column, unless its name is really a title above a table that has no usual name.
        tables = [each for each in readings if _is_table_below(top, each, options)]
        if tables:
            return tables[0].separator, _first_filled(lines, tables[0].start + 1)
    if tables:
        best = max(tables, key=lambda each: (each.agreement, len(each.header)))
        return best.separator, best.start
    return _NO_SEPARATOR, min(each.start for each in named) if named else _first_filled(lines, 0)


def _is_table_below(lines: list[str], title: _Reading, options: ReadOptions) -> bool:
    below = _Reading.of(lines[title.start + 1 :], title.separator, options)
    is_prose = any(cell.startswith(" ") for cell in below.header)
    is_table = len(below.header) > 1 and below.is_first and below.agreement == 1 and could_be_header(below.header)
    return title.names_text and is_table and not is_prose


def _first_filled(lines: list[str], start: int) -> int:
    return next((number for number in range(start, len(lines)) if lines[number].strip(f"{_SEPARATORS} \r\n")), start)


def _is_unquoted(lines: list[str], separator: str, width: int) -> bool:
    """Whether each line is a whole record, and some quote in them can only be text. Many TSV exports are so."""
    if separator != "\t":
        return False
    rows = [line.rstrip("\r\n").split(separator) for line in lines if line.strip()]
    quoted = [cell for row in rows for cell in row if '"' in cell]
    bare = sum(not _WELL_QUOTED.fullmatch(cell) for cell in quoted)
    return all(len(row) == width and row[0] for row in rows) and 2 * bare > len(quoted)


def _shapes(header: list[str], rows: list[list[str]], options: ReadOptions) -> dict[int, int]:
    shapes, text_words = {}, options.text_words
    for column, name in enumerate(header):
        cells = [row[column] for row in rows if row[column].strip()]
        has_digits = 2 * sum(any(map(str.isdigit, cell[:40])) for cell in cells) > len(cells)
        if has_digits and simplified(name) not in text_words:
            for number, shape in enumerate(_SHAPES):
                if all(map(shape.fullmatch, cells)):
                    shapes[column] = number
                    break
    return shapes
