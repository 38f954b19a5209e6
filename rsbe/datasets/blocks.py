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
from rsbe.datasets.held_out import SPLITS, TRAINING, Shares
from rsbe.datasets.labels import QUEUE, missing_labels, plain_label
from rsbe.datasets.prepared import SCHEMA
from rsbe.io.formulas import restored
from rsbe.text.reading import Reader
from rsbe.text.reviews import Reviews
from rsbe.text.tokenise import Tokenised, tokenise
from rsbe.text.vocabulary import UNKNOWN, Vocabulary

_CHARACTERS_PER_BLOCK = 2_000_000
BLOCK_SCHEMA = pa.schema(
    {
        "tokens": pa.list_(pa.string()),
        "token_counts": pa.list_(pa.int64()),
        "labels": pa.list_(pa.string()),
        "label_counts": pa.list_(pa.int64()),
        **dict.fromkeys(["too_short", "unlabelled", "queued"], pa.int64()),
        # One array each, as bytes, which Spark moves without looking inside.
        **dict.fromkeys(["ids", "spans", "label_numbers", "text_hashes", "draws", "rows"], pa.binary()),
    }
)
ROW_SCHEMA = pa.schema([*SCHEMA, ("text_hash", pa.int64()), ("order", pa.int64())])


def _scramble(numbers: Ints, seed: int) -> Ints:
    return pl.Series(numbers).hash(seed).to_numpy().view(np.int64)


def _plain(labels: pa.Array) -> list[str]:
    coded = labels.dictionary_encode()
    distinct = list(map(plain_label, coded.dictionary.to_pylist()))
    return [distinct[number] for number in coded.indices.to_numpy().tolist()]


def to_blocks(batches: Iterator[pa.RecordBatch], seed: int, largest: Shares) -> Iterator[pa.RecordBatch]:
    """From `text`, `label`, `group`, `source` and `row`. Tokens count only in rows that are sure to train."""
    for batch in batches:
        sizes = pl.Series(batch["text"]).str.len_bytes().to_numpy().astype(np.int64)
        for run in runs_within(sizes, _CHARACTERS_PER_BLOCK):
            yield _block(batch.take(run), seed, largest)


def _block(batch: pa.RecordBatch, seed: int, largest: Shares) -> pa.RecordBatch:
    queued = [plain == QUEUE for plain in _plain(batch["source"])]
    given = zip(_plain(batch["label"]), queued, strict=True)
    labelled = np.array([label not in missing_labels(is_queued) for label, is_queued in given], bool)
    written = zip(pl.Series(batch["text"]).to_list(), queued, strict=True)
    texts = tokenise([restored(text) if is_queued else text for text, is_queued in written])
    usable, too_short = np.flatnonzero(labelled & ~texts.too_short), int((labelled & texts.too_short).sum())
    texts, batch = texts.take(usable), batch.take(usable)
    hashes = hash_runs(texts.token_hashes[texts.reviews.ids], texts.reviews.lengths)
    groups = pl.Series(batch["group"]).str.strip_chars()
    units = np.where((groups == "").to_numpy(), hashes, groups.hash(0).to_numpy().view(np.int64))
    draws: Floats = _scramble(units, seed) / 2.0**64 + 0.5
    counted = texts.reviews.take(np.flatnonzero(largest.splits(draws) == SPLITS.index(TRAINING)))
    labels = batch["label"].dictionary_encode()
    label_numbers = labels.indices.to_numpy()
    block = {
        "tokens": texts.tokens.to_list(),
        "token_counts": np.bincount(counted.ids, minlength=len(texts.tokens)),
        "labels": [plain_label(label) for label in labels.dictionary.to_pylist()],
        "label_counts": np.bincount(label_numbers),
        "too_short": too_short,
        "unlabelled": int((~labelled).sum()),
        "queued": sum(queued),
        "ids": texts.reviews.ids.tobytes(),
        "spans": texts.reviews.spans.tobytes(),
        "label_numbers": label_numbers.tobytes(),
        "text_hashes": hashes.tobytes(),
        "draws": draws.tobytes(),
        "rows": batch["row"].to_numpy().tobytes(),
    }
    return pa.RecordBatch.from_pydict({name: [value] for name, value in block.items()}, BLOCK_SCHEMA)


@dataclass(frozen=True)
class Plan:
    """What the driver decides between the passes."""

    words: list[str]
    fake_label: str | None
    shares: Shares
    seed: int

    def to_rows(self, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        reader = Reader(Vocabulary(self.words))
        for batch in batches:
            for number in range(len(batch)):
                yield self._rows({name: batch[name][number] for name in BLOCK_SCHEMA.names}, reader)

    def _rows(self, block: dict[str, pa.Scalar], reader: Reader) -> pa.RecordBatch:
        def array(name: str, dtype: type) -> np.ndarray:
            return np.frombuffer(block[name].as_buffer(), dtype)

        own = Reviews(array("ids", np.int32), array("spans", np.int64).reshape(-1, 3))
        texts = Tokenised.of(pl.Series(block["tokens"].values), own)
        fake = (np.array(block["labels"].as_py(), object) == self.fake_label)[array("label_numbers", np.int32)]
        hashes, encoded = array("text_hashes", np.int64), reader.encode(texts)
        splits = self.shares.splits(array("draws", np.float64))
        unknown = own.keep_tokens((encoded.ids == UNKNOWN) & np.repeat(splits != SPLITS.index(TRAINING), own.lengths))
        columns = [
            pa.ListArray.from_arrays(offsets_of(own.lengths).astype(np.int32), encoded.ids),
            pa.ListArray.from_arrays(
                np.arange(0, own.spans.size + 1, 3, dtype=np.int32), own.spans.ravel().astype(np.int32)
            ),
            pa.nulls(len(own), pa.bool_()) if self.fake_label is None else fake,
            pa.ListArray.from_arrays(
                offsets_of(unknown.lengths).astype(np.int32), block["tokens"].values.take(unknown.ids)
            ),
            pa.array(SPLITS).take(splits),
            hashes,
            _scramble(array("rows", np.int64), self.seed),
        ]
        return pa.RecordBatch.from_arrays(columns, schema=ROW_SCHEMA)
