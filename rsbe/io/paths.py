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
from glob import has_magic
from pathlib import Path
from typing import Any

from fsspec.core import url_to_fs
from fsspec.implementations.local import LocalFileSystem

from rsbe.errors import RsbeError
from rsbe.io import object_store

RECORD = "_rsbe.json"  # In every Parquet folder that rsbe writes. Spark and pandas pass over it.
# What rsbe, Spark, Hadoop, Databricks and macOS put into a Parquet folder.
_OUR_ENTRY = re.compile(
    r"part-.*\.parquet|split=(?:training|stopping|calibration)|_rsbe[\w.]*\.json|_SUCCESS|_(?:started|committed)_\w+|_(?:common_)?metadata"
    r"|\..*\.crc|\._.*|\.DS_Store"
)
_CANNOT_WRITE = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES, errno.EPERM}
_AZURE_ORIGIN = re.compile(r"(?:abfss?|az)://(?P<container>[^/@]+)@[^/]+")


def _real_path(path: str) -> str:
    """The path without links, and with the forward slashes that fsspec uses on Windows too."""
    return os.path.realpath(path).replace(os.sep, "/")


@dataclass(frozen=True)
class StoragePath:
    """A file or folder, local or on any file system that fsspec knows."""

    _fs: Any
    path: str
    origin: str = ""  # what a remote address has before `path`, such as s3a://
    container: str = ""  # the start of `path` that the origin names already, as in abfss://container@account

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
        if isinstance(fs, LocalFileSystem):
            # A linked file keeps the name it was given, which tells its format.
            return StoragePath(fs, path if Path(path).is_file() else _real_path(path))
        path = path.rstrip("/") or "/"
        if azure := _AZURE_ORIGIN.match(address):
            return StoragePath(fs, path, azure[0], azure["container"])
        return StoragePath(fs, path, address.rstrip("/").removesuffix(path))

    def __str__(self) -> str:
        return self.origin + self.path.removeprefix(self.container)

    def __truediv__(self, name: str) -> "StoragePath":
        return self.at(posixpath.join(self.path, name))

    def at(self, path: str) -> "StoragePath":
        return StoragePath(self._fs, path, self.origin, self.container)

    @property
    def fs(self) -> Any:
        """The file system, without its cached listings: executors and other programs write behind its back."""
        self._fs.invalidate_cache()
        return self._fs

    @property
    def in_object_store(self) -> bool:
        return self.origin.startswith(object_store.SCHEMES)

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)

    @property
    def parent(self) -> "StoragePath":
        return self.at(os.path.dirname(self.path))  # noqa: PTH120  It knows Windows drives, and keeps the slashes.

    @property
    def for_spark(self) -> str:
        if self.origin or self.path.startswith("/Volumes/"):
            return str(self)
        if self.path.startswith("/dbfs/"):
            return "dbfs:" + self.path.removeprefix("/dbfs")
        return "file:///" + self.path.removeprefix("/")

    @property
    def for_spark_to_read(self) -> str:
        """Spark's readers take every path for a glob."""
        return re.sub(r"([\[\]{}*?\\])", r"\\\1", self.for_spark)

    @property
    def resolved(self) -> "StoragePath":
        """What a symbolic link points to, or else the path itself."""
        return self if self.origin else self.at(_real_path(self.path))

    def exists(self) -> bool:
        try:
            return bool(self.fs.exists(self.path))
        except Exception as error:  # This is the first request, and each store's client has its own errors.
            raise RsbeError(f"Cannot reach {self}: {error}") from None

    def is_folder(self) -> bool:
        return bool(self.fs.isdir(self.path))

    def holds(self, other: "StoragePath") -> bool:
        """Whether the other path is this one or lies inside it, under any scheme for the same store."""
        same_store = type(self._fs) is type(other._fs) and self._fs.storage_options == other._fs.storage_options
        return same_store and f"{other.resolved.path}/".startswith(f"{self.resolved.path.rstrip('/')}/")

    def names(self) -> list[str]:
        entries = {path.rstrip("/") for path in self.fs.ls(self.path, detail=False)}
        return sorted(map(posixpath.basename, entries - {self.path}))  # A store may list the folder's own marker.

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
        if not self.in_object_store:  # There, fsspec would create a bucket whose name was mistyped.
            self.fs.makedirs(self.path, exist_ok=True)

    # fsspec's own mv and rm read [ and * in a path as patterns, so local paths do without them.
    def move(self, target: "StoragePath") -> None:
        if self.in_object_store:
            object_store.copy(self.fs, self.path, target.path)
            self.remove()
        elif self.origin:
            self.fs.mv(self.path, target.path, recursive=True)
        else:
            Path(self.path).replace(target.path)

    def remove(self) -> None:
        if not self.is_folder():
            if self.exists():
                self.fs.rm_file(self.path)
        elif self.in_object_store:
            object_store.remove_folder(self.fs, self.path)
        elif self.origin:
            self.fs.rm(self.path, recursive=True)
        else:
            shutil.rmtree(self.path)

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


def _is_whole(folder: StoragePath) -> bool:
    return any((folder / name).exists() for name in object_store.MANIFESTS)


def _restore_earlier(target: StoragePath, is_ours: Callable[[list[str]], bool]) -> None:
    """Bring back a folder that was set aside, if the new one never arrived or only a part of it did."""
    earlier = _set_aside(target)
    if not _is_whole(earlier) or _is_whole(target):
        return
    if not target.exists() or (target.is_folder() and is_ours(earlier.names() + target.names())):
        target.remove()
        earlier.move(target)


class _NotPublished(RsbeError):
    """A finished result could not be put in its place, and stays in its scratch folder."""

    def __init__(self, finished: StoragePath, reason: RsbeError) -> None:
        super().__init__(f"{reason} The new result is kept at {finished}")
        self.finished = finished


def not_ours(target: StoragePath) -> RsbeError:
    return RsbeError(f"{target} holds something that rsbe did not write, and stays as it is. Choose another output.")


def _cannot_write(target: StoragePath, error: Exception) -> RsbeError:
    reason = os.strerror(error.errno) if isinstance(error, OSError) and error.errno and not target.origin else error
    return RsbeError(f"Cannot write to {target}: {str(reason).rstrip('.')}.")


def check_target(target: StoragePath, overwrite: bool, is_ours: Callable[[list[str]], bool] | None) -> None:
    """Refuse, before any work, a target that cannot be written or must not be replaced.

    `is_ours` tells by its names whether rsbe wrote a folder. It is None where the result is one file.
    """
    if target.in_object_store and "/" not in target.path:
        raise RsbeError(f"Name a file or folder inside the bucket or container, such as {target / 'scores'}.")
    if target.origin and has_magic(target.path):  # fsspec would remove whatever the pattern matches.
        raise RsbeError(f"Cannot write to {target}. Choose a name without *, ? and [.")
    try:
        if is_ours:
            _restore_earlier(target, is_ours)  # The last run may have been killed while it published.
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
    holds_a_result = False
    try:
        yield scratch
    except _NotPublished as error:
        holds_a_result = scratch.holds(error.finished)
        raise
    except OSError as error:
        if error.errno in _CANNOT_WRITE:
            raise _cannot_write(target, error) from None
        raise
    finally:
        if not holds_a_result:
            scratch.remove()


def keep_permissions(new: StoragePath, earlier: StoragePath) -> None:
    """Give a local file or folder the group and mode of an earlier one. Its files get the strictest earlier file's."""
    if new.origin or os.name != "posix" or not earlier.exists():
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
    earlier = _set_aside(target)
    try:
        keep_permissions(finished, target)
        if target.is_folder():
            earlier.remove()
            target.move(earlier)
        if finished.in_object_store:  # It stays whole, in case this fails, until its scratch folder is removed.
            object_store.copy(finished.fs, finished.path, target.path)
        else:
            finished.move(target)
    except BaseException as error:
        with suppress(Exception):  # The next run tries again.
            _restore_earlier(target, lambda _: True)
        if isinstance(error, Exception):
            raise _NotPublished(finished, _cannot_write(target, error)) from None
        raise
    earlier.remove()


def write_file(target: StoragePath, content: bytes, overwrite: bool) -> None:
    """Write one file, whole or not at all."""
    check_target(target, overwrite, None)
    with scratch_beside(target) as scratch:
        (scratch / "file").write(content)
        publish(scratch / "file", target)
