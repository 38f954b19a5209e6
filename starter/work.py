"""Results of slow steps, kept on disk. A build that was interrupted goes on from them."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import joblib
import msgspec
import numpy as np
import xxhash

WORK = Path("results/starter")
Result = TypeVar("Result")


def key_of(*deciding: object) -> str:
    """A short name for these arrays and settings."""
    digest = xxhash.xxh3_64()
    for each in deciding:
        digest.update(each.tobytes() if isinstance(each, np.ndarray) else msgspec.json.encode(each, order="sorted"))
    return digest.hexdigest()


def kept(step: str, deciding: Sequence[object], compute: Callable[[], Result]) -> Result:
    """What `compute` gives. It runs only if nothing is kept for these inputs."""
    if not (path := WORK / f"{step}-{key_of(*deciding)}.joblib").exists():
        WORK.mkdir(parents=True, exist_ok=True)
        joblib.dump(compute(), partial := path.with_suffix(".partial"))
        partial.replace(path)
    result: Result = joblib.load(path)
    return result
