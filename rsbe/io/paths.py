"""Paths that Python and Spark agree on, and results that appear whole or not at all."""

import errno
import os
import posixpath
import re
import shutil
import stat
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
# What rsbe, Spark, Hadoop, Databricks and macOS put into a Parquet folder.
_OUR_ENTRY = re.compile(
    r"part-.*\.parquet|split=(?:training|stopping|calibration)|_rsbe[\w.]*\.json|_SUCCESS|_(?:started|committed)_\w+|_(?:common_)?metadata"
    r"|\..*\.crc|\._.*|\.DS_Store"
)
_CANNOT_WRITE = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES, errno.EPERM}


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

    @property
    def resolved(self) -> "StoragePath":
        """What a symbolic link points to, or else the path itself."""
        return self if self.origin else self.at(os.path.realpath(self.path))

    def exists(self) -> bool:
        return bool(self.fs.exists(self.path))

    def is_folder(self) -> bool:
        return bool(self.fs.isdir(self.path))

    def holds(self, other: "StoragePath") -> bool:
        return f"{other.resolved}/".startswith(f"{str(self.resolved).rstrip('/')}/")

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
    return RECORD in names and all(map(_OUR_ENTRY.fullmatch, names))


def record_path(result: StoragePath) -> StoragePath:
    """Where a result's run record is: inside a folder, or hidden beside a file."""
    result = result.resolved
    return result / RECORD if result.is_folder() else result.parent / f".{result.name}.rsbe.json"


def checkpoint_beside(model_folder: StoragePath) -> StoragePath:
    return model_folder.parent / f".{model_folder.name}.checkpoint"


def _set_aside(target: StoragePath) -> StoragePath:
    return target.parent / f".{target.name}.earlier"


def not_ours(target: StoragePath) -> RsbeError:
    return RsbeError(f"{target} holds something that rsbe did not write, and stays as it is. Choose another output.")


def _cannot_write(target: StoragePath, error: OSError) -> RsbeError:
    return RsbeError(f"Cannot write to {target}: {os.strerror(error.errno) if error.errno else error}.")


def check_target(target: StoragePath, overwrite: bool, is_ours: Callable[[list[str]], bool] | None) -> None:
    """Refuse, before any work, a target that cannot be written or must not be replaced.

    `is_ours` tells by its names whether rsbe wrote a folder. It is None where the result is one file.
    """
    try:
        if not target.exists() and _set_aside(target).exists():  # A run was killed between two renames.
            _set_aside(target).move(target)
        target.parent.make_folder()
        with scratch_beside(target) as scratch:
            (scratch / "probe").write(b"\0")
        if not target.exists():
            return
        if not (is_ours and target.is_folder() and not target.names()):
            if target.is_folder() != bool(is_ours) or (is_ours and not is_ours(target.names())):
                raise not_ours(target)
            if not overwrite:
                raise RsbeError(
                    f"{target} exists. Choose another output, or replace it with --overwrite (overwrite=True)."
                )
        if not target.origin and not Path(target.path).stat().st_mode & stat.S_IWUSR:
            raise RsbeError(f"Cannot write to {target}: it is read-only.")
    except OSError as error:
        raise _cannot_write(target, error) from None


@contextmanager
def scratch_beside(target: StoragePath) -> Iterator[StoragePath]:
    """A hidden, private folder on the target's file system, which every executor can therefore reach.

    A full disk or a refused write inside the block becomes an RsbeError.
    """
    scratch = target.resolved.parent / f".rsbe-{uuid.uuid4().hex[:12]}"
    try:
        if scratch.origin:
            scratch.make_folder()
        else:
            Path(scratch.path).mkdir(0o700, parents=True)
    except OSError as error:
        raise _cannot_write(target, error) from None
    try:
        yield scratch
    except OSError as error:
        if error.errno in _CANNOT_WRITE:
            raise _cannot_write(target, error) from None
        raise
    finally:
        scratch.remove()


def keep_permissions(new: StoragePath, earlier: StoragePath) -> None:
    """Give a local file or folder the group and mode of an earlier one. Its files get the strictest earlier file's."""
    if new.origin or not earlier.exists():
        return
    pairs = [(Path(new.path), Path(earlier.path).stat())]
    if files := [path.stat() for path in Path(earlier.path).rglob("*") if path.is_file()]:
        strictest = min(files, key=lambda status: status.st_mode & 0o077)
        pairs += [(path, strictest) for path in Path(new.path).rglob("*") if path.is_file()]
    for path, status in pairs:
        with suppress(OSError):  # Only root may give a file away, and only a member may name its group.
            os.chown(path, status.st_uid if os.geteuid() == 0 else -1, status.st_gid)
        with suppress(OSError):  # Mounted object stores have no modes.
            path.chmod(stat.S_IMODE(status.st_mode))


def publish(finished: StoragePath, target: StoragePath) -> None:
    """Put a finished file or folder in the target's place. A link stays a link, and permissions stay as they were."""
    target = target.resolved
    try:
        keep_permissions(finished, target)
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
    except OSError as error:
        raise _cannot_write(target, error) from None


def write_file(target: StoragePath, content: bytes, overwrite: bool) -> None:
    """Write one file, whole or not at all."""
    check_target(target, overwrite, None)
    with scratch_beside(target) as scratch:
        (scratch / "file").write(content)
        publish(scratch / "file", target)
