"""What every reader yields, and the parts that readers share."""

import io
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import IO, TYPE_CHECKING, Any

import pyarrow as pa

from rsbe.columns import USUAL_ROLES, USUAL_TEXT, simplified
from rsbe.io import limits

if TYPE_CHECKING:
    from rsbe.io.dialect import Dialect
    from rsbe.io.well_formed import WellFormed

# Bytes that do not decode arrive as lone surrogates, so that one of them spoils one record and no more.
UNDECODED = re.compile("[\ud800-\udfff]")
_NO_CONTENT = " \t\r\n,;|"


@dataclass(frozen=True)
class ReadOptions:
    """What the user, or an earlier step, has said about an input."""

    encoding: str | None = None  # None is to detect it
    text_columns: tuple[str, ...] = ()
    guarded: bool = False  # In a CSV result of ours, take off the apostrophe that we put before a formula.
    remembered: tuple[str, ...] = ()  # the text columns of an earlier step
    text_optional: bool = False
    sheet: str | None = None
    header_hints: tuple[str, ...] = ()  # other columns that the user named

    @property
    def text_words(self) -> Collection[str]:
        """The simplified names that a text column may have."""
        return _text_words(self.text_columns, self.remembered)

    @property
    def header_words(self) -> Collection[str]:
        """The simplified names that show a row to be the header."""
        return _header_words(_text_words(self.text_columns, self.remembered), self.header_hints)


@lru_cache  # These two are asked for many times for each file.
def _text_words(named: tuple[str, ...], remembered: tuple[str, ...]) -> frozenset[str]:
    return frozenset(_words(named) or _words(remembered) | USUAL_TEXT)


@lru_cache
def _header_words(text_words: frozenset[str], hints: tuple[str, ...]) -> frozenset[str]:
    return text_words.union(_words(hints), *USUAL_ROLES.values())


def _words(fields: Sequence[str]) -> set[str]:
    return {simplified(name) for field in fields for name in (field, field.partition(".")[0]) if name}


@dataclass(frozen=True)
class Header:
    names: list[str]
    skipped_rows: int = 0
    dialect: "Dialect | None" = None


@dataclass(frozen=True)
class Block:
    """Many sound records at once, each with a string for every name."""

    names: list[str]
    rows: "list[list[str]] | WellFormed"

    def columns(self) -> dict[str, pa.Array]:
        if isinstance(self.rows, list):
            arrays = [pa.array(cells, pa.string()) for cells in zip(*self.rows, strict=True)]
        else:
            arrays = self.rows.columns()
        return dict(zip(self.names, arrays, strict=True))


@dataclass(frozen=True)
class Bookmark:
    """The end of a well-formed chunk of a CSV or TSV file, from which another task can read on."""

    position: str  # from `tell`, whose numbers can be too large for JSON
    chunk_length: int
    chunk_rows: int
    has_short_rows: bool


@dataclass(frozen=True)
class Broken:
    where: str
    reason: str
    raw: str

    @property
    def text(self) -> str:
        """The record as it was, with \\xNN for a byte that did not decode."""
        return UNDECODED.sub(_escaped, self.raw).rstrip("\r\n")


def _escaped(match: re.Match[str]) -> str:
    code = ord(match[0])
    return f"\\x{code - 0xDC00:02x}" if 0xDC80 <= code <= 0xDCFF else f"\\u{code:04x}"


@dataclass(frozen=True)
class Doubt:
    """A remark on a row that could be read in another way too."""

    where: str
    remark: str


Records = Iterator[Header | Block | Bookmark | Broken | Doubt | dict[str, Any]]


def undecoded(text: str) -> bool:
    """Whether it holds a lone surrogate. Encoding finds one far sooner than a search does."""
    return not text.isascii() and text.encode(errors="ignore").decode() != text


def not_in(encoding: str | None) -> str:
    return f"bytes that are not {encoding}; name the file's encoding with --encoding, such as cp1252 or utf-16"


def decoded(stream: IO[bytes], encoding: str | None) -> IO[str]:
    return io.TextIOWrapper(stream, encoding or "utf-8", "surrogateescape", newline="")


def lines_of(readline: Callable[[int], str]) -> Iterator[str]:
    line = readline(limits.RECORD_CHARACTERS + 1).removeprefix("\ufeff")
    empty = 0
    while line:
        empty = 0 if line.strip(_NO_CONTENT) else empty + 1
        if empty or len(line) >= limits.RECORD_CHARACTERS:
            limits.check("the number of characters in a record", len(line) + 1, limits.RECORD_CHARACTERS)
            limits.check("a run of empty lines", empty, limits.EMPTY_ROWS_IN_A_RUN)
        yield line
        line = readline(limits.RECORD_CHARACTERS + 1)


def column_names(cells: Sequence[str]) -> list[str]:
    """Unnamed and repeated columns get the names that pandas gives them."""
    limits.check("the number of columns", len(cells), limits.COLUMNS)
    names: dict[str, None] = {}
    for position, cell in enumerate(cells):
        name = base = cell if cell.strip() else f"Unnamed: {position}"
        copies = 0
        while name in names:
            copies += 1
            name = f"{base}.{copies}"
        names[name] = None
    return list(names)
