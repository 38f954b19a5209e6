"""CSV and TSV. Every value stays the string that it was."""

import csv
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import IO

from rsbe.io import limits
from rsbe.io.dialect import WELL_QUOTED, Dialect
from rsbe.io.header import TOTALS, is_total
from rsbe.io.records import (
    Block,
    Broken,
    Doubt,
    Header,
    ReadOptions,
    Records,
    column_names,
    decoded,
    lines_of,
    not_in,
    undecoded,
)

_LINES_AT_ONCE = 2_000
_CHARACTERS_AT_ONCE = 8_000_000


def read(stream: IO[bytes], options: ReadOptions) -> Records:
    csv.field_size_limit(max(csv.field_size_limit(), limits.RECORD_CHARACTERS))
    lines = lines_of(decoded(stream, options.encoding))
    top = _some(lines)
    first = next((number for number, line in enumerate(top) if line.strip()), None)
    if first is None:
        return
    if undecoded(top[first]) or "\0" in top[first]:
        raise ValueError(f"line {first + 1} holds {not_in(options.encoding)}")
    dialect = Dialect.of(top, options)
    if undecoded("".join(dialect.header)):
        raise ValueError(f"its header holds {not_in(options.encoding)}")
    names = column_names(dialect.header)
    yield Header(names, sum(bool(line.strip(f"{dialect.separator} \r\n")) for line in top[: dialect.header_start]))
    parser = _Parser(top, lines, dialect, options.encoding)
    while parser.load():
        rows: list[list[str]] = []
        for found in parser.records():
            if isinstance(found, list):
                rows += found
                continue
            if rows and isinstance(found, Broken):
                yield Block(names, rows)
                rows = []
            yield found
        if rows:
            yield Block(names, rows)


def _some(lines: Iterator[str]) -> list[str]:
    """The next lines, up to a number and a size."""
    taken, size = [], 0
    for line in islice(lines, _LINES_AT_ONCE):
        taken.append(line)
        if (size := size + len(line)) > _CHARACTERS_AT_ONCE:
            break
    return taken


class _Parser:
    """Python's CSV reader, with a second reading of each record that it fails on or may have misread."""

    def __init__(self, top: list[str], rest: Iterator[str], dialect: Dialect, encoding: str | None) -> None:
        self._dialect, self._encoding, self._width = dialect, encoding, len(dialect.header)
        self._lines, self._rest = top, rest
        self._at = dialect.body_start  # the next of `_lines` to parse
        self._dropped = 0  # the number of lines before `_lines`
        self._has_short_rows = False

    def load(self) -> bool:
        """Move on to the next lines. False at the end of the file."""
        self._dropped += self._at
        self._lines, self._at = self._lines[self._at :] or _some(self._rest), 0
        return bool(self._lines)

    def records(self) -> Iterator[list[list[str]] | Broken | Doubt]:
        """The records that start in the loaded lines."""
        end = min(len(self._lines), _LINES_AT_ONCE)
        is_decoded = not undecoded("".join(self._lines[:end]))
        blank = f"{self._dialect.separator} \r\n"
        while self._at < end:
            if not self._lines[self._at].strip(blank):
                self._at += 1
                continue
            if is_decoded:
                yield self._plain_rows(end)
            if self._at < end:
                yield from self._one_record()

    def _reader(self, lines: Iterator[str], escape: str | None = None) -> Iterator[list[str]]:
        dialect = self._dialect
        return csv.reader(
            lines,
            delimiter=dialect.separator,
            quoting=csv.QUOTE_NONE if dialect.unquoted else csv.QUOTE_MINIMAL,
            escapechar=escape,
            skipinitialspace=dialect.spaced,
            strict=True,
        )

    def _plain_rows(self, end: int) -> list[list[str]]:
        """The next run of records that are one line each and of the right width, so that no other rule applies."""
        rows: list[list[str]] = []
        width, header = self._width, self._dialect.header
        reader = self._reader(map(self._lines.__getitem__, range(self._at, end)))
        with suppress(csv.Error):
            for count, row in enumerate(reader, 1):
                is_plain = len(row) == width and reader.line_num == count  # type: ignore[attr-defined]
                if not is_plain or not row[0].strip() or row[0] in TOTALS or row[-1] == header[-1]:
                    break
                rows.append(row)
        self._at += len(rows)
        return rows

    def _one_record(self) -> Iterator[list[list[str]] | Broken | Doubt]:
        where, width = f"line {self._dropped + self._at + 1}", self._width
        cells, taken = self._quoted()
        is_tsv = self._dialect.separator == "\t"
        if (cells is not None or is_tsv) and self._are_records(taken):
            if not is_tsv:
                yield Doubt(where, "a quote opens there and closes in a later record. Both are read as text")
            cells, taken = self._split(taken[0]), taken[:1]
        elif cells is None or len(cells) != width:
            cells, taken = self._second_reading(cells, taken)
        self._at += len(taken)
        raw = "".join(taken)
        if cells is not None and not any(map(str.strip, cells)) and (width > 1 or '"' not in raw):
            return
        if cells and width > 1 and [cells[0].removeprefix("\ufeff"), *cells[1:]] == self._dialect.header:
            return  # Files that were joined repeat their header.
        if undecoded(raw):
            yield Broken(where, not_in(self._encoding), raw)
        elif cells is None:
            yield Broken(where, "a quote that is not closed", raw)
        elif is_total(cells):
            yield Doubt(where, "it is a row of totals, and is left out")
        elif len(cells) == width:
            yield [cells]
        elif self._ends_early(cells, raw):
            self._has_short_rows = True
            yield Doubt(where, "it has fewer fields than the header. The rest are read as empty")
            yield [cells + [""] * (width - len(cells))]
        else:
            yield Broken(where, f"{len(cells)} fields, where the header has {width}", raw)

    def _ends_early(self, cells: list[str], raw: str) -> bool:
        """Whether this is a whole record without its last, empty fields, which many programs leave out."""
        is_cut_off = not raw.endswith(("\n", "\r", '"')) and not self._has_short_rows
        return len(cells) < self._width and not is_cut_off and self._dialect.fits(cells)

    def _second_reading(self, cells: list[str] | None, taken: list[str]) -> tuple[list[str] | None, list[str]]:
        """For a record that failed, or has the wrong width. If nothing fits, only its first line is given up."""
        line = taken[0]
        if any('\\"' in each for each in taken):  # Spark's own CSV writer escapes a quote with a backslash.
            escaped, lines = self._quoted(escape="\\")
            if escaped is not None and len(escaped) == self._width:
                return escaped, lines
        swallowed_records = any(map(self._is_record, taken[1:-1]))
        if cells is not None and len(cells) < self._width and not swallowed_records:
            return cells, taken
        bare = self._split(line)
        # With commas, a quote that opens a field and is never closed is more likely a record that was cut off.
        if len(bare) == self._width and (self._dialect.separator == "\t" or line.count('"') % 2 == 0):
            return bare, [line]
        return (None, [line]) if cells is None or swallowed_records else (cells, taken)

    def _quoted(self, escape: str | None = None) -> tuple[list[str] | None, list[str]]:
        """The cells of the next record, or None if its quotes are wrong, and the lines that it took."""
        taken: list[str] = []

        def feed() -> Iterator[str]:
            size = closed = 0
            # A line with a single quote closes a field. Without a bound on those, failures take quadratic time.
            while size < limits.RECORD_CHARACTERS and closed <= self._width:
                if self._at + len(taken) == len(self._lines):
                    self._lines += _some(self._rest)
                    if self._at + len(taken) == len(self._lines):
                        return
                taken.append(line := self._lines[self._at + len(taken)])
                yield line
                size += len(line)
                closed += '"' in (line.replace('\\"', "") if escape else line).replace('""', "")

        try:
            return self._fitted(next(self._reader(feed(), escape))), taken
        except csv.Error:
            return None, taken

    def _split(self, line: str) -> list[str]:
        """A line's cells, where a quote that does not enclose a whole cell is text."""
        cells = line.rstrip("\r\n").split(self._dialect.separator)
        cells = [cell.lstrip(" ") for cell in cells] if self._dialect.spaced else cells
        return self._fitted([cell[1:-1].replace('""', '"') if WELL_QUOTED.fullmatch(cell) else cell for cell in cells])

    def _fitted(self, cells: list[str]) -> list[str]:
        return cells[: self._width] if len(cells) > self._width and not any(cells[self._width :]) else cells

    def _is_record(self, line: str) -> bool:
        return self._width > 1 and line.count(self._dialect.separator) == self._width - 1

    def _are_records(self, taken: list[str]) -> bool:
        """Whether a quoted field over several lines is really whole records between two stray quotes."""
        dialect, lines = self._dialect, [line for line in taken if line.strip("\r\n")]
        if len(lines) < 2 or not all(map(self._is_record, lines)):
            return False
        if dialect.separator == "\t":  # It often has no quoting, but indented text starts with a tab.
            return not any(line.startswith("\t") for line in lines)
        rows = list(map(self._split, lines))
        if dialect.shapes:
            return all(dialect.fits(row) and any(row[column].strip() for column in dialect.shapes) for row in rows)
        # Prose has a space after a comma, and one comma without it proves little.
        is_prose = any(cell.startswith(" ") for row in rows for cell in row)
        return not is_prose and not dialect.spaced and (len(lines) > 2 or self._width > 2)
