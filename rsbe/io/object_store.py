"""Moving and removing on S3, Azure and Google Cloud Storage, which have neither folders nor a rename.

A folder is moved one object at a time. The files that mark it as whole are copied last and removed first, so that
half a folder is never taken for a result.
"""

import posixpath
from typing import Any

SCHEMES = "s3://", "s3a://", "abfs://", "abfss://", "az://", "gs://", "gcs://"
MANIFESTS = "_rsbe.json", "model.json"
_MARKS = *MANIFESTS, "_SUCCESS"


def _sizes(fs: Any, path: str) -> dict[str, int]:
    """Each object's size, by what follows `path` in its name. Hadoop's empty markers of folders are left out."""
    fs.invalidate_cache()
    found = fs.find(path, detail=True)
    return {name.removeprefix(path): about["size"] for name, about in found.items() if not name.endswith("/")}


def copy(fs: Any, source: str, target: str) -> None:
    """Copy an object or a folder. fsspec's recursive copy would fail, as it takes the folders for objects too."""
    if not (sizes := _sizes(fs, source)):
        raise FileNotFoundError(source)
    marks = [f"/{name}" for name in _MARKS if f"/{name}" in sizes]
    for names in filter(None, [sorted(sizes.keys() - marks), *([mark] for mark in marks)]):
        fs.copy([source + name for name in names], [target + name for name in names])
        copied = _sizes(fs, target)  # Azure may answer before it has copied anything.
        if any(copied.get(name) != sizes[name] for name in names):
            raise OSError("the store has not finished copying")


def remove_folder(fs: Any, folder: str) -> None:
    for mark in (posixpath.join(folder, name) for name in reversed(_MARKS)):
        if fs.exists(mark):
            fs.rm_file(mark)
    if fs.exists(folder):
        fs.rm(folder, recursive=True)
