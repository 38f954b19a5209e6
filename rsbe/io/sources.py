"""From a file, folder or glob to the tables in it."""

import gzip
import logging
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from glob import has_magic
from pathlib import PurePosixPath
from typing import IO, cast
from urllib.parse import unquote

from rsbe.errors import RsbeError
from rsbe.io import limits
from rsbe.io.paths import StoragePath

log = logging.getLogger(__name__)

KINDS = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt"], "delimited"),
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], "json"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    ".xlsx": "workbook",
}


@dataclass(frozen=True)
class InputFile:
    place: StoragePath
    size: int  # as stored
    partitions: tuple[tuple[str, str | None], ...]  # from folders such as year=2024
    member: str | None = None  # in a zip archive

    def __str__(self) -> str:
        return f"{self.place} ({self.member})" if self.member else str(self.place)

    @property
    def _name(self) -> str:
        return (self.member or self.place.name).lower()

    @property
    def suffix(self) -> str:
        return PurePosixPath(self._name.removesuffix(".gz")).suffix

    @property
    def packed(self) -> bool:
        return self.member is not None or self._name.endswith(".gz")

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with ExitStack() as stack:
            stream = stack.enter_context(self.place.open())
            if self.member:
                stream = stack.enter_context(stack.enter_context(zipfile.ZipFile(stream)).open(self.member))
            yield cast(IO[bytes], stack.enter_context(gzip.open(stream)) if self._name.endswith(".gz") else stream)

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


def find_sources(place: StoragePath) -> list[InputFile]:
    roots = [place.path] if place.exists() else place.fs.glob(place.path) if has_magic(place.path) else []
    if not roots:
        raise RsbeError(f"There is no file or folder at {place}.")
    base = base_folder(place).path
    files = {path for root in roots for path in place.fs.find(root) or [root] * place.fs.isfile(root)}
    sources = [
        each
        for path in sorted(files)
        if path == place.path or not _is_clutter(path.removeprefix(base))
        for each in _unzipped(InputFile(place.at(path), place.fs.size(path), _partitions(path.removeprefix(base))))
    ]
    tables = [source for source in sources if source.suffix in KINDS]
    # Beside other tables, a .txt file is somebody's notes.
    tables = [source for source in tables if source.suffix != ".txt"] or tables
    if not tables:
        raise RsbeError(
            f"Found no table at {place}. rsbe reads {', '.join(KINDS)} files, plain or in .gz or .zip. "
            "Rename the file, save it as one of those, or name a Spark format with --format."
        )
    if skipped := sorted(set(map(str, sources)) - set(map(str, tables))):
        log.warning("Skipped %d entries that are not table files, such as %s.", len(skipped), skipped[0])
    return tables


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
