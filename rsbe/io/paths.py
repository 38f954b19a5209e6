"""Paths that Python and Spark agree on, and results that appear whole or not at all."""

import os
import posixpath
import re
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fsspec.core import url_to_fs
from fsspec.implementations.local import LocalFileSystem

from rsbe.errors import RsbeError

RECORD = "_rsbe.json"  # In every Parquet folder that rsbe writes. Spark and pandas pass over it.


@dataclass(frozen=True)
class StoragePath:
    """A file or folder, local or on any file system that fsspec knows."""

    fs: Any
    path: str
    origin: str = ""  # what a remote address has before `path`, such as s3a://

    @staticmethod
    def of(address: str | os.PathLike[str]) -> "StoragePath":
        address = os.fspath(address)
        if address.startswith("dbfs:"):  # Databricks mounts both on every node.
            path = "/" + address.removeprefix("dbfs:").lstrip("/")
            address = path if path.startswith("/Volumes/") else "/dbfs" + path
        try:
            fs, path = url_to_fs(address)
        except (ImportError, ValueError) as error:
            raise RsbeError(f"Cannot open {address}: {error}") from None
        path = path.rstrip("/") or "/"
        if isinstance(fs, LocalFileSystem):
            # A linked file keeps the name it was given, which tells its format.
            return StoragePath(fs, path if Path(path).is_file() else os.path.realpath(path))
        return StoragePath(fs, path, address.rstrip("/").removesuffix(path))

    def __str__(self) -> str:
        return self.origin + self.path

    def __truediv__(self, name: str) -> "StoragePath":
        return self.at(posixpath.join(self.path, name))

    def at(self, path: str) -> "StoragePath":
        return StoragePath(self.fs, path, self.origin)

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)

    @property
    def parent(self) -> "StoragePath":
        return self.at(posixpath.dirname(self.path))

    @property
    def for_spark(self) -> str:
        if self.origin or self.path.startswith("/Volumes/"):
            return str(self)
        if self.path.startswith("/dbfs/"):
            return "dbfs:" + self.path.removeprefix("/dbfs")
        return "file://" + self.path

    @property
    def for_spark_to_read(self) -> str:
        """Spark's readers take every path for a glob."""
        return re.sub(r"([\[\]{}*?\\])", r"\\\1", self.for_spark)

    def exists(self) -> bool:
        return bool(self.fs.exists(self.path))

    def is_folder(self) -> bool:
        return bool(self.fs.isdir(self.path))

    def holds(self, other: "StoragePath") -> bool:
        outer, inner = (str(each) if each.origin else os.path.realpath(each.path) for each in (self, other))
        return f"{inner}/".startswith(f"{outer.rstrip('/')}/")

    def names(self) -> list[str]:
        return sorted(posixpath.basename(path) for path in self.fs.ls(self.path, detail=False))

    def parts(self) -> list["StoragePath"]:
        """The data files that Spark wrote into this folder."""
        return [self / name for name in self.names() if name.startswith("part-")]

    def open(self, mode: str = "rb", **options: Any) -> Any:
        return self.fs.open(self.path, mode, **options)

    def read(self) -> bytes:
        return bytes(self.fs.cat_file(self.path))

    def write(self, content: bytes) -> None:
        self.fs.pipe_file(self.path, content)

    def make_folder(self) -> None:
        self.fs.makedirs(self.path, exist_ok=True)

    # fsspec's own mv and rm read [ and * in a path as patterns, so local paths do without them.
    def move(self, target: "StoragePath") -> None:
        if self.origin:
            self.fs.mv(self.path, target.path, recursive=True)
        else:
            Path(self.path).replace(target.path)

    def remove(self) -> None:
        if self.is_folder() and not self.origin:
            shutil.rmtree(self.path)
        elif self.exists():
            self.fs.rm(self.path, recursive=True) if self.is_folder() else self.fs.rm_file(self.path)

    def duplicate(self, target: "StoragePath") -> None:
        """A hard link where the file system has them, as it costs nothing."""
        if not self.origin:
            with suppress(OSError):
                return os.link(self.path, target.path)
        self.fs.cp_file(self.path, target.path)


def is_our_parquet(names: list[str]) -> bool:
    return RECORD in names and all(
        name.startswith(("part-", "split=", ".part-", "._", ".DS_Store", "_")) for name in names
    )


def checkpoint_beside(model_folder: StoragePath) -> StoragePath:
    return model_folder.parent / f".{model_folder.name}.checkpoint"


def _set_aside(target: StoragePath) -> StoragePath:
    return target.parent / f".{target.name}.earlier"


def check_target(target: StoragePath, overwrite: bool, is_ours: Callable[[list[str]], bool] | None) -> None:
    """Refuse, before any work, a target that must not be replaced.

    `is_ours` tells by its names whether rsbe wrote a folder. It is None where the result is one file.
    """
    try:
        if not target.exists() and _set_aside(target).exists():  # A run was killed between two renames.
            _set_aside(target).move(target)
        target.parent.make_folder()
    except OSError as error:
        raise RsbeError(f"Cannot write to {target}: {error}") from None
    if not target.exists() or (is_ours and target.is_folder() and not target.names()):
        return
    if target.is_folder() != bool(is_ours) or (is_ours and not is_ours(target.names())):
        raise RsbeError(f"{target} holds something that rsbe did not write, and stays as it is. Choose another output.")
    if not overwrite:
        raise RsbeError(f"{target} exists. Choose another output, or replace it with --overwrite (overwrite=True).")


@contextmanager
def scratch_beside(target: StoragePath) -> Iterator[StoragePath]:
    """A hidden folder on the target's file system, which every executor can therefore reach."""
    scratch = target.parent / f".rsbe-{uuid.uuid4().hex[:12]}"
    try:
        scratch.make_folder()
    except OSError as error:
        raise RsbeError(f"Cannot write to {target}: {error}") from None
    try:
        yield scratch
    finally:
        scratch.remove()


def publish(finished: StoragePath, target: StoragePath) -> None:
    if not target.is_folder():
        finished.move(target)
        return
    earlier = _set_aside(target)
    earlier.remove()
    target.move(earlier)
    try:
        finished.move(target)
    except BaseException:
        earlier.move(target)
        raise
    earlier.remove()
