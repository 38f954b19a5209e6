"""From fingerprints to groups of near-duplicates, by locality-sensitive hashing. Time grows with the reviews alone."""

from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rsbe.analysis.fingerprints import HASHES, LEAST_SHARED_PHRASES
from rsbe.analysis.graphs import components
from rsbe.arrays import Ints
from rsbe.engines.base import Rows

# Two copies that each have a tenth of the words changed share about 0.36 of their phrases (Jaccard).
LEAST_SIMILARITY = 0.25
# Two hashes to a band: such a pair meets in one or more of these 96% of the time.
BANDS = 24
_REVIEWS_PER_PART = 200_000
_LEAST_PARTS = 4
_PAIRS = {"text_id": pl.Int64, "other": pl.Int64}


def near_duplicates(prints: Rows) -> Rows:
    """The `text_id` of each text that is like another, and the least one of its `group`."""
    parts = max(_LEAST_PARTS, prints.count() // _REVIEWS_PER_PART)
    buckets = prints.select("text_id", "signature").map(partial(to_buckets, parts=parts))
    candidates = buckets.by_key("part", to_candidates).distinct()
    texts = prints.select("text_id", "phrases", "signature").distinct()
    others = texts.renamed(text_id="other", phrases="other_phrases", signature="other_signature")
    matches = candidates.join(others, "other").join(texts, "text_id").map(_matches)
    return matches.by_key("everything", lambda links: components(links.drop("everything"))).renamed(node="text_id")


def _signatures(column: pl.Series) -> NDArray[np.uint16]:
    return np.frombuffer(b"".join(column.to_list()), np.uint16).reshape(-1, HASHES)


def to_buckets(prints: pl.DataFrame, parts: int) -> pl.DataFrame:
    """Ids with their keys in some of the bands, packed as one row for each part, as a shuffle costs by the row.

    With more parts than bands, each band is cut up by its keys.
    """
    band_groups, cuts = np.array_split(np.arange(BANDS), min(parts, BANDS)), -(-parts // BANDS)
    keys, ids = _signatures(prints["signature"]).view(np.uint32), prints["text_id"].to_numpy()
    pieces = [(keys[:, bands], keys[:, bands[0]] % cuts == cut) for bands in band_groups for cut in range(cuts)]
    packed = [(part, ids[rows].tobytes(), own[rows].tobytes()) for part, (own, rows) in enumerate(pieces) if rows.any()]
    return pl.DataFrame(packed, {"part": pl.Int64, "ids": pl.Binary, "keys": pl.Binary}, orient="row")


def to_candidates(buckets: pl.DataFrame) -> pl.DataFrame:
    """The pairs of texts that share a key in some band."""
    pairs = [pl.DataFrame(schema=_PAIRS)]
    for part in buckets.partition_by("part"):
        ids = np.frombuffer(b"".join(part["ids"]), np.int64)
        bands = np.frombuffer(b"".join(part["keys"]), np.uint32).reshape(len(ids), -1).T
        pairs += [_sharing_a_key(ids, band) for band in bands]
    return pl.concat(pairs).unique()


def _sharing_a_key(ids: Ints, keys: NDArray[np.uint32]) -> pl.DataFrame:
    """Each id with the least of its bucket alone, so that a bucket of any size gives no more pairs than ids."""
    order = np.argsort(keys)
    ids, firsts = ids[order], np.flatnonzero(np.diff(keys[order], prepend=-1))
    least = np.repeat(np.minimum.reduceat(ids, firsts), np.diff(firsts, append=len(ids)))
    return pl.DataFrame([ids[ids != least], least[ids != least]], _PAIRS)


def _matches(candidates: pl.DataFrame) -> pl.DataFrame:
    """The candidates that are alike, merged as far as this batch allows, under one key for the last merge."""
    similarity = (_signatures(candidates["signature"]) == _signatures(candidates["other_signature"])).mean(axis=1)
    shared = similarity / (1 + similarity) * (candidates["phrases"] + candidates["other_phrases"]).to_numpy()
    alike = candidates.filter((similarity >= LEAST_SIMILARITY) & (shared >= LEAST_SHARED_PHRASES))
    return components(alike.select(*_PAIRS)).with_columns(everything=0)
