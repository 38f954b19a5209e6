"""The two passes of `prepare` over Arrow batches. No Spark, and no torch.

The first tokenises a batch into one row, a block, with ids of the block's own. Once the vocabulary is counted from
the blocks, the second only has to renumber them: no text is tokenised twice, and no token becomes a row.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
import pyarrow as pa

from rsbe.arrays import Floats, Ints, hash_runs, offsets_of, runs_within
from rsbe.datasets.labels import plain_label
from rsbe.datasets.prepared import SCHEMA, SPLITS
from rsbe.text.reviews import Reviews
from rsbe.text.tokenise import Tokenised, tokenise
from rsbe.text.vocabulary import Vocabulary, known_share

_CHARACTERS_PER_BLOCK = 2_000_000
BLOCK_SCHEMA = pa.schema(
    {
        "tokens": pa.list_(pa.string()),
        "token_counts": pa.list_(pa.int64()),
        "labels": pa.list_(pa.string()),
        "label_counts": pa.list_(pa.int64()),
        "left_out": pa.int64(),
        # One array each, as bytes, which Spark moves without looking inside.
        **dict.fromkeys(["ids", "spans", "label_numbers", "text_hashes", "places", "rows"], pa.binary()),
    }
)
ROW_SCHEMA = pa.schema([*SCHEMA, ("text_hash", pa.int64()), ("order", pa.int64())])


def _scramble(numbers: Ints, seed: int) -> Ints:
    return pl.Series(numbers).hash(seed).to_numpy().view(np.int64)


def to_blocks(batches: Iterator[pa.RecordBatch], seed: int, held_out_share: float) -> Iterator[pa.RecordBatch]:
    """From `text`, `label`, `group` and `row`. Tokens are counted only in rows that are sure to be for training."""
    for batch in batches:
        sizes = pl.Series(batch["text"]).str.len_bytes().to_numpy().astype(np.int64)
        for run in runs_within(sizes, _CHARACTERS_PER_BLOCK):
            yield _block(batch.take(run), seed, held_out_share)


def _block(batch: pa.RecordBatch, seed: int, held_out_share: float) -> pa.RecordBatch:
    texts = tokenise(pl.Series(batch["text"]).to_list())
    usable = np.flatnonzero(~texts.too_short)
    texts, batch, left_out = texts.take(usable), batch.take(usable), len(batch) - len(usable)
    hashes = hash_runs(texts.token_hashes[texts.reviews.ids], texts.reviews.lengths)
    groups = pl.Series(batch["group"]).str.strip_chars()
    units = np.where((groups == "").to_numpy(), hashes, groups.hash(0).to_numpy().view(np.int64))
    places: Floats = _scramble(units, seed) / 2.0**64 + 0.5
    counted = texts.reviews.take(np.flatnonzero(places >= held_out_share))
    labels = batch["label"].dictionary_encode()
    label_numbers = labels.indices.to_numpy()
    block = {
        "tokens": texts.tokens.to_list(),
        "token_counts": np.bincount(counted.ids, minlength=len(texts.tokens)),
        "labels": [plain_label(label) for label in labels.dictionary.to_pylist()],
        "label_counts": np.bincount(label_numbers),
        "left_out": left_out,
        "ids": texts.reviews.ids.tobytes(),
        "spans": texts.reviews.spans.tobytes(),
        "label_numbers": label_numbers.tobytes(),
        "text_hashes": hashes.tobytes(),
        "places": places.tobytes(),
        "rows": batch["row"].to_numpy().tobytes(),
    }
    return pa.RecordBatch.from_pydict({name: [value] for name, value in block.items()}, BLOCK_SCHEMA)


@dataclass(frozen=True)
class Plan:
    """What the driver decides between the passes."""

    words: list[str]
    fake_label: str | None
    calibration_share: float
    stopping_share: float
    seed: int

    def to_rows(self, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        vocabulary = Vocabulary(self.words)
        for batch in batches:
            for number in range(len(batch)):
                yield self._rows({name: batch[name][number] for name in BLOCK_SCHEMA.names}, vocabulary)

    def _rows(self, block: dict[str, pa.Scalar], vocabulary: Vocabulary) -> pa.RecordBatch:
        def array(name: str, dtype: type) -> np.ndarray:
            return np.frombuffer(block[name].as_buffer(), dtype)

        own = Reviews(array("ids", np.int32), array("spans", np.int64).reshape(-1, 3))
        neither = np.zeros(len(own), bool)
        texts = Tokenised(pl.Series(block["tokens"].values), own, neither, neither)
        fake = (np.array(block["labels"].as_py(), object) == self.fake_label)[array("label_numbers", np.int32)]
        bounds = np.cumsum([self.calibration_share, self.stopping_share * (1 - self.calibration_share)])
        hashes, encoded = array("text_hashes", np.int64), vocabulary.encode(texts)
        columns = [
            pa.ListArray.from_arrays(offsets_of(own.lengths).astype(np.int32), encoded.ids),
            pa.ListArray.from_arrays(
                np.arange(0, own.spans.size + 1, 3, dtype=np.int32), own.spans.ravel().astype(np.int32)
            ),
            pa.nulls(len(own), pa.bool_()) if self.fake_label is None else fake,
            known_share(texts, encoded).astype(np.float32),
            pa.array(SPLITS[::-1]).take(np.searchsorted(bounds, array("places", np.float64), "right")),
            hashes,
            _scramble(array("rows", np.int64), self.seed),
        ]
        return pa.RecordBatch.from_arrays(columns, schema=ROW_SCHEMA)
