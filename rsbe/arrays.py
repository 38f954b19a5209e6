"""Types of numpy arrays, and helpers for ragged ones: many runs stored one after another."""

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Ids = NDArray[np.int32]
Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]


def offsets_of(lengths: Ints) -> Ints:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def positions_of(starts: Ints, lengths: Ints) -> Ints:
    """The ranges start .. start + length, one after another."""
    offsets = offsets_of(lengths)
    positions: Ints = np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])
    return positions


def hash_runs(hashes: Ints, lengths: Ints) -> Ints:
    """One hash for each run of hashes, which depends on their order."""
    weighted = hashes * (2 * positions_of(np.zeros_like(lengths), lengths) + 1)
    return np.diff(offsets_of(weighted)[offsets_of(lengths)])


def runs_within(sizes: Ints, budget: int) -> list[Ints]:
    """Cut 0 .. len(sizes) into runs whose sizes add up to about `budget`, to bound the memory that a run takes."""
    return np.split(np.arange(len(sizes)), np.flatnonzero(np.diff(offsets_of(sizes)[:-1] // budget)) + 1)
