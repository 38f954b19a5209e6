"""Hashes that are the same on every engine and in every release, as ids rest on them."""

import numpy as np
import polars as pl
from xxhash import xxh64_intdigest

_SEED = 42  # Spark's, so that these equal its xxhash64.


def stable_hash(texts: pl.Series, seed: int = _SEED) -> pl.Series:
    """A signed 64-bit hash of each text, or null for a null."""
    encoded = texts.fill_null("").cast(pl.Binary).to_list()
    hashes = np.fromiter((xxh64_intdigest(text, seed) for text in encoded), np.uint64, len(encoded))
    return pl.Series(texts.name, hashes.view(np.int64)).set(texts.is_null(), None)


def as_hex(hashes: pl.Series) -> pl.Series:
    """Sixteen hexadecimal digits for each hash."""
    digits = hashes.to_numpy().astype(">i8").tobytes().hex()
    return pl.Series(hashes.name, [digits[start : start + 16] for start in range(0, len(digits), 16)], pl.String)
