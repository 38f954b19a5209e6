"""From a file, folder or glob to the tables in it."""

import bz2
import gzip
import io
import logging
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from glob import has_magic
from pathlib import PurePosixPath
from typing import IO, Any
from urllib.parse import unquote

from rsbe.errors import RsbeError
from rsbe.io import limits
from rsbe.io.paths import StoragePath

log = logging.getLogger(__name__)

KINDS = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt"], "delimited"),
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], "json"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".xlsx", ".xlsm"], "workbook"),
}
COMPRESSIONS: dict[str, Callable[[IO[bytes], str], Any]] = {
    ".gz": lambda stream, mode: gzip.GzipFile("", mode, 6, stream),
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
# How files start that are not text, whatever they are named.
_READABLE_STARTS = {b"PK\x03\x04": "workbook", b"PAR1\x15": "parquet"}
_UNREADABLE_STARTS = {
    b"\xd0\xcf\x11\xe0": "an old .xls workbook, or one with a password. Save it as .xlsx or .csv, without a password",
    b"\x1f\x8b": "compressed with gzip. Add .gz to its name",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard. Unpack it first",
}


def compression_of(name: str) -> str:
    """The suffix, such as .gz, that says how a file is compressed, or ''."""
    return next((suffix for suffix in COMPRESSIONS if name.lower().endswith(suffix)), "")


def table_suffix(name: str) -> str:
    """The suffix before that of any compression."""
    return PurePosixPath(name.lower().removesuffix(compression_of(name))).suffix


def through_compression(stream: IO[bytes], name: str, mode: str) -> AbstractContextManager[IO[bytes]]:
    """The stream of a file's plain bytes, to read or to write."""
    return COMPRESSIONS[suffix](stream, mode) if (suffix := compression_of(name)) else nullcontext(stream)


@dataclass(frozen=True)
class InputFile:
    """One table file, which may be compressed or in an archive."""

    place: StoragePath
    size: int  # as stored
    partitions: tuple[tuple[str, str | None], ...]  # from folders such as year=2024
    member: str | None = None  # in a zip archive
    format: str | None = None  # one of the KINDS, where the name does not tell it

    def __str__(self) -> str:
        return f"{self.place} ({self.member})" if self.member else str(self.place)

    @cached_property
    def _name(self) -> str:
        return (self.member or self.place.name).lower()

    @cached_property
    def suffix(self) -> str:
        return table_suffix(self._name)

    @cached_property
    def kind(self) -> str:
        """Which reader it needs, or '' if none suits it."""
        return self.format or KINDS.get(self.suffix, "")

    @cached_property
    def packed(self) -> bool:
        return self.member is not None or bool(compression_of(self._name))

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with ExitStack() as stack:
            stream = stack.enter_context(self.place.open())
            if self.place.origin:  # The `readline` of fsspec's remote files takes no limit.
                stream = stack.enter_context(io.BufferedReader(stream))
            if self.member:
                stream = stack.enter_context(stack.enter_context(zipfile.ZipFile(stream)).open(self.member))
            yield stack.enter_context(through_compression(stream, self._name, "rb"))

    def check_expansion(self) -> None:
        if self.packed:
            limit = limits.expanded_bytes(self.size)
            with self.open() as stream:
                while stream.read(1 << 22):
                    limits.check("the number of bytes it expands to", stream.tell(), limit)


def base_folder(place: StoragePath) -> StoragePath:
    """The folder that a file, folder or glob starts from."""
    while not place.is_folder() and place != place.parent:
        place = place.parent
    return place


def find_sources(place: StoragePath, kind: str | None = None) -> list[InputFile]:
    """The table files at a path. With a `kind`, those of that kind, or else all of them read as it."""
    roots = [place.path] if place.exists() else place.fs.glob(place.path) if has_magic(place.path) else []
    if not roots:
        raise RsbeError(f"There is no file or folder at {place}.")
    base = base_folder(place).path
    sizes = {path: size for root in roots for path, size in _file_sizes(place.at(root)).items()}
    sources = [
        each
        for path, size in sorted(sizes.items())
        if path == place.path or not _is_clutter(path.removeprefix(base))
        for each in _unzipped(InputFile(place.at(path), size, _partitions(path.removeprefix(base))))
    ]
    tables = [source for source in sources if source.kind]
    if kind:
        tables = [source for source in tables if source.kind == kind] or [replace(one, format=kind) for one in sources]
    # Beside other tables, a .txt file is somebody's notes.
    tables = [source for source in tables if source.suffix != ".txt"] or tables
    if not tables:
        raise RsbeError(
            f"Found no table at {place}. rsbe reads {', '.join(KINDS)} files, plain or in .zip, "
            f"{', '.join(COMPRESSIONS)}. Save it as one of those, or name its format, as in --format csv."
        )
    if skipped := sorted(set(map(str, sources)) - set(map(str, tables))):
        log.warning("Skipped %d entries that are not table files, such as %s.", len(skipped), skipped[0])
    return [_by_content(table) for table in tables]


def _file_sizes(root: StoragePath) -> dict[str, int]:
    """The size of each file at or under a path, from one listing. Hadoop's markers of folders are left out."""
    if root.fs.isfile(root.path):
        return {root.path: root.fs.size(root.path)}
    listed = root.fs.find(root.path, detail=True)
    return {
        path: root.fs.size(path) if about.get("islink") else about["size"]
        for path, about in listed.items()
        if not path.endswith("/")
    }


def _by_content(source: InputFile) -> InputFile:
    """The source with the format that its first bytes show, as people rename a workbook to .csv."""
    if source.kind == "parquet":
        return source
    try:
        with source.open() as stream:
            start = stream.read(8)
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError) as error:
        raise RsbeError(f"Cannot read {source}: {error}.") from None
    for magic, what in _UNREADABLE_STARTS.items():
        if start.startswith(magic):
            raise RsbeError(f"Cannot read {source}: it is {what}.")
    kind = next((kind for magic, kind in _READABLE_STARTS.items() if start.startswith(magic)), source.kind)
    return source if kind == source.kind else replace(source, format=kind)


def _partitions(path: str) -> tuple[tuple[str, str | None], ...]:
    pairs = (folder.split("=", 1) for folder in PurePosixPath(path).parent.parts if "=" in folder[1:])
    return tuple(
        (unquote(name), None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)) for name, value in pairs
    )


def _is_clutter(path: str) -> bool:
    """Hidden files, macOS's and Excel's leavings, and the markers of Spark and rsbe."""
    parts = PurePosixPath(path).parts
    return any(part.startswith((".", "__MACOSX", "~$")) for part in parts) or any(
        part.startswith(("_SUCCESS", "_temporary", "_rsbe", "_started", "_committed", "_metadata", "_spark_metadata"))
        for part in parts
    )


def _unzipped(source: InputFile) -> list[InputFile]:
    if "/_delta_log/" in source.place.path:
        raise RsbeError(f"{source} belongs to a Delta table, whose folder also holds deleted rows. Add --format delta.")
    if source.suffix != ".zip":
        return [source]
    try:
        with source.open() as stream, zipfile.ZipFile(stream) as archive:
            members = [each for each in archive.infolist() if not each.is_dir() and not _is_clutter(each.filename)]
        total = sum(member.file_size for member in members)
        limits.check("the number of bytes it expands to", total, limits.expanded_bytes(source.size))
    except (OSError, ValueError, zipfile.BadZipFile) as error:
        raise RsbeError(f"Cannot read {source}: {error}.") from None
    return [replace(source, member=member.filename, size=member.compress_size) for member in members]
