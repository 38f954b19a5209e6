"""From fingerprints to groups of near-duplicates, in time that grows with the number of reviews alone."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from rsbe.analysis.fingerprints import HASHES, LEAST_SHARED_PHRASES
from rsbe.arrays import Ints

# Two copies that each have a tenth of the words changed share about 0.36 of their phrases (Jaccard).
LEAST_SIMILARITY = 0.25
# Two hashes to a band: such a pair meets in one or more of these 96% of the time.
BANDS = 24

BUCKETS = pa.schema({"part": pa.int32(), "ids": pa.binary(), "keys": pa.binary()})
PAIRS = pa.schema({"id": pa.int64(), "other": pa.int64()})
Batches = Iterator[pa.RecordBatch]


def _signatures(column: pa.Array) -> NDArray[np.uint16]:
    return np.frombuffer(b"".join(column.to_numpy(zero_copy_only=False)), np.uint16).reshape(-1, HASHES)


def to_buckets(batches: Batches, parts: int) -> Batches:
    """Ids with their keys in some of the bands, packed as one row for each part, as Spark's shuffle costs by the row.

    With more parts than bands, each band is cut up by its keys.
    """
    shares, cuts = np.array_split(np.arange(BANDS), min(parts, BANDS)), -(-parts // BANDS)
    for batch in filter(len, batches):
        keys, ids = _signatures(batch["signature"]).view(np.uint32), batch["id"].to_numpy()
        pieces = [(keys[:, bands], keys[:, bands[0]] % cuts == cut) for bands in shares for cut in range(cuts)]
        packed = [(part, ids[rows].tobytes(), own[rows].tobytes()) for part, (own, rows) in enumerate(pieces)]
        yield pa.record_batch(list(map(list, zip(*packed, strict=True))), BUCKETS)


def to_candidates(batches: Batches) -> Batches:
    rows = pa.Table.from_batches(batches, BUCKETS)
    pairs = []
    for part in rows["part"].unique():
        own = rows.filter(pc.field("part") == part)
        ids, keys = (b"".join(cell.as_buffer() for cell in own[name]) for name in ("ids", "keys"))
        if count := len(ids) // 8:
            bands = np.frombuffer(keys, np.uint32).reshape(count, -1).T
            pairs += [_sharing_a_key(np.frombuffer(ids, np.int64), band) for band in bands]
    if pairs:
        distinct = pa.concat_tables(pairs).group_by(PAIRS.names, use_threads=False).aggregate([])
        yield from distinct.select(PAIRS.names).to_batches(100_000)


def _sharing_a_key(ids: Ints, keys: NDArray[np.uint32]) -> pa.Table:
    """Pair each id with the least of its bucket alone, so that a bucket of any size gives no more pairs than ids."""
    order = np.argsort(keys)
    ids, firsts = ids[order], np.flatnonzero(np.diff(keys[order], prepend=-1))
    least = np.repeat(np.minimum.reduceat(ids, firsts), np.diff(firsts, append=len(ids)))
    return pa.table([ids[ids != least], least[ids != least]], schema=PAIRS)


def to_matches(batches: Batches) -> Batches:
    """The candidates that are alike, merged as far as this task can."""

    def alike(batch: pa.RecordBatch) -> pa.RecordBatch:
        similarity = (_signatures(batch["signature"]) == _signatures(batch["other_signature"])).mean(axis=1)
        shared = similarity / (1 + similarity) * batch["phrases_of_both"].to_numpy()
        return batch.filter(pa.array((similarity >= LEAST_SIMILARITY) & (shared >= LEAST_SHARED_PHRASES)))

    return to_groups(map(alike, filter(len, batches)))


def to_groups(batches: Batches) -> Batches:
    """Each id, with the least id that a chain of pairs leads to."""
    pairs: list[Ints] = [np.stack([batch[name].to_numpy() for name in PAIRS.names]) for batch in batches if len(batch)]
    if not pairs:
        return
    ids, numbers = np.unique(np.concatenate(pairs, axis=1).ravel(), return_inverse=True)
    links = sparse.coo_matrix((np.ones(len(numbers) // 2, bool), tuple(numbers.reshape(2, -1))), (len(ids),) * 2)
    groups = connected_components(links, directed=False)[1]
    least = ids[np.unique(groups, return_index=True)[1]]
    yield from pa.table([ids, least[groups]], schema=PAIRS).to_batches(100_000)
