"""The fast path for CSV and TSV: chunks of text to which no rule for faulty files applies.

The survey checks and counts a chunk's records with one regular expression, and the second pass parses them with
Arrow. That must give exactly the rows of the parser in `delimited`, which reads every chunk that is turned down here.
"""

import io
from dataclasses import dataclass

import polars as pl
import pyarrow as pa
from pyarrow import csv

from rsbe.io import limits
from rsbe.io.dialect import Dialect
from rsbe.io.header import TOTALS

_NO_SEPARATOR = "\x01"  # Arrow needs one even for a single column.


@dataclass(frozen=True)
class WellFormed:
    """The rows of a chunk that `count_well_formed` accepted, not yet parsed."""

    chunk: str
    dialect: Dialect
    rows: int

    def __len__(self) -> int:
        return self.rows

    def columns(self) -> list[pa.Array]:
        content, names = self.chunk.encode(), list(map(str, range(self.dialect.width)))
        quote = False if self.dialect.unquoted else '"'
        table = csv.read_csv(
            pa.BufferReader(content),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=len(content) + 1),
            csv.ParseOptions(delimiter=_separator(self.dialect), quote_char=quote, newlines_in_values=True),
            csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pa.string())),
        )
        return [column.combine_chunks() for column in table.columns]


def count_well_formed(chunk: str, dialect: Dialect) -> int:
    """The number of rows in whole lines of text, or 0 if any of them needs a closer look."""
    if dialect.spaced or len(chunk) >= limits.RECORD_CHARACTERS or chunk.startswith("\ufeff") or "\0" in chunk:
        return 0
    try:
        text = pl.Series([chunk.encode()]).cast(pl.String)
    except UnicodeEncodeError:  # Some bytes did not decode.
        return 0
    records = text.str.extract_all(_record_pattern(dialect))[0]
    if records.str.len_bytes().sum() != text.str.len_bytes().item():
        return 0
    records = records.filter(~records.is_in(["\n", "\r\n"]))
    if records.str.contains(_skipped_row_pattern(dialect)).any() or _has_stray_quotes(records, dialect):
        return 0
    return len(records)


def _separator(dialect: Dialect) -> str:
    return dialect.separator.replace("\0", _NO_SEPARATOR)


def _record_pattern(dialect: Dialect) -> str:
    """An empty line, or a record of the right width whose quotes are right. Arrow would accept wrong quotes."""
    between = rf"\x{ord(_separator(dialect)):02x}"
    bare = rf"[^{between}\r\n]*"
    field = bare if dialect.unquoted else rf'(?:"(?:[^"]|"")*"|[^"{between}\r\n]{bare}|)'
    # Anchored to a line, or the search would start again at each character of a record that does not fit.
    return rf"(?m)^(?:{field}(?:{between}{field}){{{dialect.width - 1}}})?\r?\n"


def _skipped_row_pattern(dialect: Dialect) -> str:
    """A record that may hold only spaces, a row of totals or the header again."""
    between, first = rf"\x{ord(_separator(dialect)):02x}", dialect.header[0]
    names = "|".join(map(pl.escape_regex, [*sorted(TOTALS), first, first.replace('"', '""')]))
    return rf'^(?:[\s\x1c-\x1f"{between}]*$|["\ufeff]*(?:{names})"?{between})'


def _has_stray_quotes(records: pl.Series, dialect: Dialect) -> bool:
    """Whether a record over several lines is really several records."""
    spanning = records.filter(records.str.strip_chars_end("\r\n").str.contains_any(["\r", "\n"]))
    separators = spanning.str.extract(r"^[^\r\n]*", 0).str.count_matches(dialect.separator, literal=True)
    doubtful = spanning.filter(separators == dialect.width - 1)
    return any(dialect.are_records(io.StringIO(record, newline="").readlines()) for record in doubtful)
