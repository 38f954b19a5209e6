"""A prepared folder as a split corpus, with memory that does not grow with its training rows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
import polars as pl
import pyarrow as pa

from rsbe.datasets.batches import Examples
from rsbe.datasets.corpus import LabelledTokens, ReadShards, SplitCorpus
from rsbe.datasets.held_out import CALIBRATION, STOPPING, TRAINING
from rsbe.datasets.prepared import UNKNOWN_TOKENS, Prepared, record_batches, reviews_of, shard_reader
from rsbe.io.paths import StoragePath
from rsbe.text.reading import Reader
from rsbe.text.reviews import Reviews
from rsbe.text.tokenise import Tokenised
from rsbe.text.vocabulary import UNKNOWN, Vocabulary

_ROWS_IN_MEMORY = 32_768
_LOST_WORD = "unknown word"  # No token holds a space, so no vocabulary has it.


def _windows(pieces: Iterable[Examples], size: int) -> Iterator[Examples]:
    """Exactly `size` rows at a time, however a reader cuts them up."""
    held: list[Examples] = []
    for piece in pieces:
        held.append(piece)
        while sum(map(len, held)) >= size:
            whole = Examples.concatenate(held)
            held = [whole.take(np.arange(size, len(whole)))]
            yield whole.take(np.arange(size))
    if sum(map(len, held)):
        yield Examples.concatenate(held)


@dataclass(frozen=True)
class Shards:
    """A prepared folder's training rows."""

    prepared: Prepared
    reader: str  # of Parquet: pyarrow or petastorm
    vocabulary_size: int  # Ids run from the commonest word, so a smaller vocabulary is the lower ones.

    def __len__(self) -> int:
        return self.prepared.rows(TRAINING)

    @cached_property
    def _text_reader(self) -> Reader:
        manifest = self.prepared.manifest
        return Reader(Vocabulary(manifest.words[: self.vocabulary_size]), manifest.text_rules)

    def _pieces(self, shard: StoragePath) -> Iterator[Examples]:
        for reviews, fake in shard_reader(self.reader)(shard):
            reviews.ids[reviews.ids >= self.vocabulary_size] = UNKNOWN
            yield Examples(self._text_reader.read(reviews), fake)

    def windows(self, rng: np.random.Generator, batch_size: int, read: ReadShards) -> Iterator[Examples]:
        shards = self.prepared.shards(TRAINING)
        pieces = read([self._pieces(shards[number]) for number in rng.permutation(len(shards))])
        return _windows(pieces, -(-_ROWS_IN_MEMORY // batch_size) * batch_size)

    def sample(self) -> Examples:
        return next(_windows(chain.from_iterable(map(self._pieces, self.prepared.shards(TRAINING))), _ROWS_IN_MEMORY))

    def _held_out(self, split: str) -> LabelledTokens:
        """A split's rows as tokens again, with the words that the folder's vocabulary lacks."""
        batches = list(chain.from_iterable(map(record_batches, self.prepared.shards(split))))
        reviews, table = Reviews.concatenate(list(map(reviews_of, batches))), pa.Table.from_batches(batches)
        words, unknown = self.prepared.manifest.words, reviews.ids == UNKNOWN
        kept = UNKNOWN_TOKENS in table.column_names
        lacking = (
            table[UNKNOWN_TOKENS].combine_chunks().flatten() if kept else pa.repeat(_LOST_WORD, int(unknown.sum()))
        )
        coded = lacking.dictionary_encode()
        reviews.ids[unknown] = len(words) + coded.indices.to_numpy()
        texts = Tokenised.of(pl.Series([*words, *coded.dictionary.to_pylist()], dtype=pl.String), reviews)
        return LabelledTokens(texts, table["label"].to_numpy(), np.ones(len(reviews)))

    def split_corpus(self) -> SplitCorpus:
        self.prepared.check_trainable()
        manifest = self.prepared.manifest
        return SplitCorpus(
            self._text_reader,
            self,
            self._held_out(STOPPING),
            self._held_out(CALIBRATION),
            may_add_words=manifest.format_version > 1,
            record={"text_columns": manifest.text_columns, "from_queue": manifest.from_queue},
        )
