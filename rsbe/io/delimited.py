"""CSV and TSV. Every value stays the string that it was."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO

from clevercsv.consistency import ConsistencyDetector

from rsbe.io import limits
from rsbe.io.records import (
    ROWS_SEARCHED_FOR_HEADER,
    Broken,
    Doubt,
    Header,
    ReadOptions,
    Records,
    column_names,
    decoded,
    header_position,
    lines_of,
    not_in,
    undecoded,
)

_SEPARATORS = ",\t;|"
_SAMPLE_LINES = 1_000
_WELL_QUOTED = re.compile(r'"(?:[^"]|"")*+"')


def read(stream: IO[bytes], options: ReadOptions) -> Records:
    csv.field_size_limit(max(csv.field_size_limit(), limits.RECORD_CHARACTERS))
    lines = lines_of(decoded(stream, options.encoding))
    sample = _sample(lines)
    first = next((number for number, line in enumerate(sample) if line.strip()), None)
    if first is None:
        return
    if undecoded(sample[first]) or "\0" in sample[first]:
        raise ValueError(f"line {first + 1} holds {not_in(options.encoding)}")
    separator, start = _find_header(sample, options, first)
    spaced = sample[start].count(separator) == sample[start].count(f"{separator} ") > 0  # as in "id, text"
    header = csv.reader(sample[start:], delimiter=separator, skipinitialspace=spaced)
    names = column_names(next(header))
    if undecoded("".join(names)):
        raise ValueError(f"its header holds {not_in(options.encoding)}")
    yield Header(names, sum(bool(line.strip(f"{separator} \r\n")) for line in sample[:start]))
    start += header.line_num
    unquoted = _is_unquoted(sample[start:], separator, len(names))
    parser = _Parser(chain(sample[start:], lines), separator, len(names), spaced, unquoted)
    number = start + 1
    for cells, taken in parser:
        raw = "".join(taken)
        if cells is not None and not any(map(str.strip, cells)) and (len(names) > 1 or '"' not in raw):
            pass
        elif undecoded(raw):
            yield Broken(f"line {number}", not_in(options.encoding), raw)
        elif cells is None:
            yield Broken(f"line {number}", "a quote that is not closed", raw)
        elif len(cells) != len(names):
            yield Broken(f"line {number}", f"{len(cells)} fields, where the header has {len(names)}", raw)
        else:
            if parser.are_records(taken) and len(names) > 2:
                yield Doubt(f"line {number}: read as one record, but a stray quote may have joined {len(taken)}")
            yield dict(zip(names, cells, strict=False))
        number += len(taken)


def _sample(lines: Iterator[str]) -> list[str]:
    sample, size = [], 0
    for line in islice(lines, _SAMPLE_LINES):
        sample.append(line)
        if (size := size + len(line)) > limits.RECORD_CHARACTERS:
            break
    return sample


def _find_header(sample: list[str], options: ReadOptions, first: int) -> tuple[str, int]:
    """The separator, and the line on which the header starts."""
    top = [line[:100_000] for line in sample[:ROWS_SEARCHED_FOR_HEADER]]
    starts = {}
    for separator in _SEPARATORS:
        rows = [next(csv.reader([line], delimiter=separator), []) for line in top]
        if (start := header_position(rows, options)) is not None:
            starts[separator] = start
    # Reviews are full of commas and semicolons, so only a separator that the header itself shows is a candidate.
    starts = starts or dict.fromkeys(_SEPARATORS, first)
    shown = [each for each, start in starts.items() if each in top[start]]
    if len(shown) > 1:
        dialect = ConsistencyDetector().detect("".join(top)[:20_000], delimiters=shown)
        shown = [dialect.delimiter] if dialect and dialect.delimiter in shown else shown
    if shown:
        return shown[0], starts[shown[0]]
    start = min(starts.values())
    below = [number for number in range(start + 1, len(top)) if top[number].strip()]
    for separator in _SEPARATORS:
        widths = [len(row) for row in csv.reader((top[number] for number in below), delimiter=separator)][:-1]
        if len(widths) > 1 and min(widths) == max(widths) > 1:
            return separator, below[0]  # It was a title, above a table with no usual name.
    return "\0", start  # One column, in which a comma separates nothing.


def _is_unquoted(lines: list[str], separator: str, width: int) -> bool:
    """Whether each line is a whole record, and some quote in them can only be text. Many TSV exports are so."""
    rows = [line.rstrip("\r\n").split(separator) for line in lines if line.strip()]
    quoted = [cell for row in rows for cell in row if '"' in cell]
    bare = sum(not _WELL_QUOTED.fullmatch(cell) for cell in quoted)
    return separator == "\t" and all(len(row) == width and row[0] for row in rows) and 2 * bare > len(quoted)


class _Parser:
    """Yields each record's cells, or None, with its lines. After a stray quote, it reads the next lines again."""

    def __init__(self, lines: Iterator[str], separator: str, width: int, spaced: bool, unquoted: bool) -> None:
        self._spaced = spaced
        self._lines, self._separator, self._width, self._unquoted = lines, separator, width, unquoted
        self._again: deque[str] = deque()

    def __iter__(self) -> Iterator[tuple[list[str] | None, list[str]]]:
        while line := self._next_line():
            if self._unquoted or '"' not in line:
                yield self._fitted(self._split(line)), [line]
                continue
            cells, taken = self._quoted(line)
            if cells is None or len(cells) != self._width or (self._separator == "\t" and self.are_records(taken)):
                self._again.extendleft(reversed(taken[1:]))
                cells, taken = self._second_reading(line, cells, taken)
            yield cells, taken

    def _second_reading(
        self, line: str, cells: list[str] | None, taken: list[str]
    ) -> tuple[list[str] | None, list[str]]:
        if '\\"' in "".join(taken):  # Spark's own CSV writer escapes a quote with a backslash.
            escaped, lines = self._quoted(line, escape="\\")
            if escaped is not None and len(escaped) == self._width:
                return escaped, lines
            self._again.extendleft(reversed(lines[1:]))
        bare = self._split(line)
        # With commas, a quote that opens a field and is never closed is more likely a record that was cut off.
        if len(bare) == self._width and (self._separator == "\t" or line.count('"') % 2 == 0):
            return [_unquote(cell) for cell in bare], [line]
        if cells is not None and len(cells) != self._width and not any(map(self._is_record, taken[1:-1])):
            for _ in taken[1:]:
                self._again.popleft()
            return cells, taken
        return None, [line]

    def _quoted(self, line: str, escape: str | None = None) -> tuple[list[str] | None, list[str]]:
        taken = [line]

        def feed() -> Iterator[str]:
            yield line
            size = len(line)
            while size < limits.RECORD_CHARACTERS and (more := self._next_line()):
                taken.append(more)
                size += len(more)
                yield more

        try:
            cells = next(
                csv.reader(
                    feed(), delimiter=self._separator, escapechar=escape, skipinitialspace=self._spaced, strict=True
                )
            )
        except csv.Error:
            return None, taken
        return self._fitted(cells), taken

    def _next_line(self) -> str:
        return self._again.popleft() if self._again else next(self._lines, "")

    def _split(self, line: str) -> list[str]:
        cells = line.rstrip("\r\n").split(self._separator)
        return [cell.lstrip(" ") for cell in cells] if self._spaced else cells

    def _fitted(self, cells: list[str]) -> list[str]:
        return cells[: self._width] if len(cells) > self._width and not any(cells[self._width :]) else cells

    def _is_record(self, line: str) -> bool:
        return self._width > 1 and line.count(self._separator) == self._width - 1

    def are_records(self, lines: list[str]) -> bool:
        """Whether a quoted field over several lines could be whole records between two bare quotes.

        TSV often has no quoting, so there it is taken to be, unless a line starts with a tab as indented text does.
        """
        return len(lines) > 1 and all(self._is_record(line) and not line.startswith("\t") for line in lines)


def _unquote(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if _WELL_QUOTED.fullmatch(cell) else cell
