"""CSV and TSV. Every value stays the string that it was."""

import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import IO

from rsbe.io import limits
from rsbe.io.dialect import Dialect
from rsbe.io.header import TOTALS, is_total
from rsbe.io.records import (
    Block,
    Bookmark,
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
from rsbe.io.splits import Split
from rsbe.io.well_formed import WellFormed, count_well_formed

_LINES_AT_ONCE = 2_000
_CHARACTERS_AT_ONCE = 8_000_000
_CHUNK_CHARACTERS = 1_000_000
_LINES_TO_CLOSE_A_QUOTE = 200


def read(stream: IO[bytes], options: ReadOptions, split: Split | None = None) -> Records:
    """The header and the records. A `split` from an earlier reading says where to start, and what is known already."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.RECORD_CHARACTERS))
    text = _Text(decoded(stream, options.encoding))
    lines = lines_of(text.readline)
    top = _some(lines)
    if not (dialect := (split and split.dialect) or _dialect_of(top, options)):
        return
    names = column_names(dialect.header)
    skipped_rows = sum(bool(line.strip(f"{dialect.separator} \r\n")) for line in top[: dialect.header_start])
    yield Header(names, skipped_rows, dialect)
    if start := split and split.start:
        text.file.seek(int(start.position))
        del top[dialect.body_start :]
    parser = _Parser(top, lines, dialect, options.encoding)
    parser.has_short_rows = bool(start and start.has_short_rows)
    while True:
        while parser.is_idle and (chunk := text.next_chunk(not dialect.unquoted)):
            end = str(text.file.tell())
            if not (rows := split.checked.get((end, len(chunk))) if split else count_well_formed(chunk, dialect)):
                text.put_back(chunk)
                break
            if not split:  # Only the survey reports lines.
                parser.pass_over(chunk)
            yield Block(names, WellFormed(chunk, dialect, rows))
            yield Bookmark(end, len(chunk), rows, parser.has_short_rows)
        if not parser.load():
            return
        yield from _in_blocks(names, parser.records())


def _dialect_of(top: list[str], options: ReadOptions) -> Dialect | None:
    """None for an empty file."""
    first = next((number for number, line in enumerate(top) if line.strip()), None)
    if first is None:
        return None
    if undecoded(top[first]) or "\0" in top[first]:
        raise ValueError(f"line {first + 1} holds {not_in(options.encoding)}")
    dialect = Dialect.of(top, options)
    if undecoded("".join(dialect.header)):
        raise ValueError(f"its header holds {not_in(options.encoding)}")
    return dialect


def _in_blocks(names: list[str], parsed: Iterator[list[list[str]] | Broken | Doubt]) -> Records:
    rows: list[list[str]] = []
    for found in parsed:
        if isinstance(found, list):
            rows += found
            continue
        if rows and isinstance(found, Broken):
            yield Block(names, rows)
            rows = []
        yield found
    if rows:
        yield Block(names, rows)


class _Text:
    """A text file that is read by lines or by chunks. A chunk can be put back, to be read by lines."""

    def __init__(self, file: IO[str]) -> None:
        self.file, self._held, self._held_size = file, io.StringIO(), 0

    def readline(self, limit: int, /) -> str:
        return self._held.readline(limit) or self.file.readline(limit)

    def next_chunk(self, close_quotes: bool) -> str:
        """Whole lines that probably end with a record, or '' while some that were put back are unread."""
        if self._held.tell() < self._held_size:
            return ""
        parts = [self.file.read(_CHUNK_CHARACTERS), self.file.readline(limits.RECORD_CHARACTERS + 1)]
        quotes = sum(part.count('"') for part in parts) if close_quotes else 0
        while quotes % 2 and len(parts) < _LINES_TO_CLOSE_A_QUOTE and len(parts[-1]) < _CHUNK_CHARACTERS:
            parts.append(self.file.readline(limits.RECORD_CHARACTERS + 1))
            quotes += parts[-1].count('"')
        return "".join(parts)

    def put_back(self, chunk: str) -> None:
        self._held, self._held_size = io.StringIO(chunk, newline=""), len(chunk)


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
        self.has_short_rows = False

    @property
    def is_idle(self) -> bool:
        """Whether it has parsed every line that it took."""
        return self._at == len(self._lines)

    def pass_over(self, text: str) -> None:
        """Count lines that were read without it, so that messages name the right ones."""
        self._dropped += text.count("\n") + (text.count("\r") - text.count("\r\n") if "\r" in text else 0)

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
        if (cells is not None or is_tsv) and self._dialect.are_records(taken):
            if not is_tsv:
                yield Doubt(where, "a quote opens there and closes in a later record. Both are read as text")
            cells, taken = self._dialect.split(taken[0]), taken[:1]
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
            self.has_short_rows = True
            yield Doubt(where, "it has fewer fields than the header. The rest are read as empty")
            yield [cells + [""] * (width - len(cells))]
        else:
            yield Broken(where, f"{len(cells)} fields, where the header has {width}", raw)

    def _ends_early(self, cells: list[str], raw: str) -> bool:
        """Whether this is a whole record without its last, empty fields, which many programs leave out."""
        is_cut_off = not raw.endswith(("\n", "\r", '"')) and not self.has_short_rows
        return len(cells) < self._width and not is_cut_off and self._dialect.fits(cells)

    def _second_reading(self, cells: list[str] | None, taken: list[str]) -> tuple[list[str] | None, list[str]]:
        """For a record that failed, or has the wrong width. If nothing fits, only its first line is given up."""
        line = taken[0]
        if any('\\"' in each for each in taken):  # Spark's own CSV writer escapes a quote with a backslash.
            escaped, lines = self._quoted(escape="\\")
            if escaped is not None and len(escaped) == self._width:
                return escaped, lines
        swallowed_records = any(map(self._dialect.is_record, taken[1:-1]))
        if cells is not None and len(cells) < self._width and not swallowed_records:
            return cells, taken
        bare = self._dialect.split(line)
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
                    self._lines += islice(self._rest, 1)  # No more, so that the fast path can go on after it.
                    if self._at + len(taken) == len(self._lines):
                        return
                taken.append(line := self._lines[self._at + len(taken)])
                yield line
                size += len(line)
                closed += '"' in (line.replace('\\"', "") if escape else line).replace('""', "")

        try:
            return self._dialect.fitted(next(self._reader(feed(), escape))), taken
        except csv.Error:
            return None, taken
