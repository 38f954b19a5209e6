"""What every reader yields, and the parts that readers share."""

import io
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import IO, Any

from rsbe.columns import USUAL_ROLES, USUAL_TEXT, simplified
from rsbe.io import limits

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
        return _words(self.text_columns) or _words(self.remembered) | USUAL_TEXT

    @property
    def header_words(self) -> Collection[str]:
        """The simplified names that show a row to be the header."""
        return {*self.text_words, *_words(self.header_hints), *chain.from_iterable(USUAL_ROLES.values())}


def _words(fields: Sequence[str]) -> set[str]:
    return {simplified(name) for field in fields for name in (field, field.partition(".")[0]) if name}


@dataclass(frozen=True)
class Header:
    names: list[str]
    skipped_rows: int = 0


@dataclass(frozen=True)
class Block:
    """Many sound records at once, each with a string for every name."""

    names: list[str]
    rows: list[list[str]]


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


Records = Iterator[Header | Block | Broken | Doubt | dict[str, Any]]


def undecoded(text: str) -> bool:
    """Whether it holds a lone surrogate. Encoding finds one far sooner than a search does."""
    return not text.isascii() and text.encode(errors="ignore").decode() != text


def not_in(encoding: str | None) -> str:
    return f"bytes that are not {encoding}; name the file's encoding with --encoding, such as cp1252 or utf-16"


def decoded(stream: IO[bytes], encoding: str | None) -> IO[str]:
    return io.TextIOWrapper(stream, encoding or "utf-8", "surrogateescape", newline="")


def lines_of(text: IO[str]) -> Iterator[str]:
    line = text.readline(limits.RECORD_CHARACTERS + 1).removeprefix("\ufeff")
    empty = 0
    while line:
        empty = 0 if line.strip(_NO_CONTENT) else empty + 1
        if empty or len(line) >= limits.RECORD_CHARACTERS:
            limits.check("the number of characters in a record", len(line) + 1, limits.RECORD_CHARACTERS)
            limits.check("a run of empty lines", empty, limits.EMPTY_ROWS_IN_A_RUN)
        yield line
        line = text.readline(limits.RECORD_CHARACTERS + 1)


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
