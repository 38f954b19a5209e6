"""Labelled reviews, and an epoch's batches of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rsbe.arrays import Flags, Floats, Ints
from rsbe.config import Settings
from rsbe.text.reviews import Reviews

_BATCHES_PER_BUCKET = 8


@dataclass(frozen=True)
class Examples:
    reviews: Reviews
    fake: Flags
    sampling_weights: Floats | None = None

    @property
    def weights(self) -> Floats:
        return np.ones(len(self)) if self.sampling_weights is None else self.sampling_weights

    def __len__(self) -> int:
        return len(self.fake)

    def take(self, rows: Ints) -> "Examples":
        return Examples(self.reviews.take(rows), self.fake[rows], self.weights[rows])

    def rescaled(self, balance_classes: bool) -> "Examples":
        """With weights whose mean is 1: within each class, if the classes are to be drawn equally."""
        classes = self.fake * int(balance_classes)
        means = np.bincount(classes, self.weights) / np.maximum(np.bincount(classes), 1)
        return replace(self, sampling_weights=self.weights / means[classes])

    def balanced(self) -> "Examples":
        """With weights that give each class half of the whole."""
        totals = np.bincount(self.fake, self.weights)
        return replace(self, sampling_weights=self.weights * len(self) / (2 * totals[self.fake.astype(int)]))

    @staticmethod
    def concatenate(pieces: Sequence["Examples"]) -> "Examples":
        reviews = Reviews.concatenate([piece.reviews for piece in pieces])
        fake, weights = [piece.fake for piece in pieces], [piece.weights for piece in pieces]
        return Examples(reviews, np.concatenate(fake), np.concatenate(weights))


def shuffled_batches(examples: Examples, settings: Settings, rng: np.random.Generator) -> Iterator[Examples]:
    """An epoch, in batches of similar length, so that the kernel's lanes stay full."""
    order, lengths, size = rng.permutation(len(examples)), examples.reviews.lengths, settings.batch_size
    if settings.balance_classes and 0 < examples.fake.sum() < len(examples):
        classes = order[examples.fake[order]], order[~examples.fake[order]]
        order = rng.permutation(np.concatenate([np.resize(rows, len(order) // 2) for rows in classes]))
    for bucket in _pieces(order, size * _BATCHES_PER_BUCKET):
        sorted_bucket = examples.take(bucket[np.argsort(lengths[bucket], kind="stable")])
        batches = _pieces(np.arange(len(bucket)), size)
        for index in rng.permutation(len(batches)):
            batch = sorted_bucket.take(batches[index])
            # Each review draws its own rate, so that whole reviews, which scoring sees, are seen in training too.
            rates = rng.uniform(0, settings.word_dropout, len(batch))
            kept = rng.random(len(batch.reviews.ids)) >= np.repeat(rates, batch.reviews.lengths)
            yield replace(batch, reviews=batch.reviews.keep_tokens(kept))


def _pieces(rows: Ints, size: int) -> list[Ints]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]
