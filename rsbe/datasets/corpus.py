"""A labelled corpus, split for training. Memory and shards both come to this form."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from rsbe.arrays import Flags, Floats, Ints
from rsbe.config import Settings
from rsbe.datasets.batches import Examples
from rsbe.datasets.held_out import Shares, too_few
from rsbe.datasets.splits import inseparable, stratified_draws
from rsbe.text.reading import Reader
from rsbe.text.tokenise import Tokenised
from rsbe.text.vocabulary import Vocabulary

# From shards, each of which is opened only when it is iterated, to all their pieces.
ReadShards = Callable[[Iterable[Iterable[Examples]]], Iterable[Examples]]


class TrainingRows(Protocol):
    """The training split, in the ids of the corpus's own vocabulary."""

    def __len__(self) -> int: ...

    def windows(self, rng: np.random.Generator, batch_size: int, read: ReadShards) -> Iterable[Examples]:
        """Every row once, in pieces that fit in memory."""

    def sample(self) -> Examples:
        """As many rows as memory is sure to hold."""


@dataclass(frozen=True)
class InMemory:
    """Training rows that are one window."""

    examples: Examples

    def __len__(self) -> int:
        return len(self.examples)

    def windows(self, rng: np.random.Generator, batch_size: int, read: ReadShards) -> Iterable[Examples]:
        return [self.examples]

    def sample(self) -> Examples:
        return self.examples


@dataclass(frozen=True)
class LabelledTokens:
    """Labelled reviews that no vocabulary has been applied to, as training may still add words to it."""

    texts: Tokenised
    fake: Flags
    weights: Floats

    def take(self, rows: Ints) -> "LabelledTokens":
        return LabelledTokens(self.texts.take(rows), self.fake[rows], self.weights[rows])

    @property
    def unread(self) -> Examples:
        return Examples(self.texts.reviews, self.fake, self.weights)

    def read_by(self, reader: Reader) -> Examples:
        return Examples(reader.read(reader.encode(self.texts)), self.fake, self.weights)


@dataclass(frozen=True)
class SplitCorpus:
    """Everything that a training run learns from."""

    reader: Reader  # with the training rows' own words, commonest first
    training: TrainingRows
    stopping: LabelledTokens
    calibration: LabelledTokens
    may_add_words: bool = True  # False where held-out rows have lost the words that this vocabulary lacks
    record: dict[str, Any] = field(default_factory=dict)  # what the model is to remember of it

    def balanced_for(self, settings: Settings) -> "SplitCorpus":
        """With stopping reviews weighted to the base rate that the network learns at, so that they judge it fairly."""
        if not settings.balance_classes:
            return self
        return replace(self, stopping=replace(self.stopping, weights=self.stopping.unread.balanced().weights))


def split_in_memory(
    reviews: LabelledTokens, groups: list[object] | None, shares: Shares, settings: Settings, rules: int
) -> SplitCorpus:
    """A stratified split, in which copies of a text stay together, and so do groups."""
    fake = reviews.fake
    splits = shares.splits(stratified_draws(fake, inseparable(reviews.texts.reviews, groups), settings.seed + 1))
    if any(len(set(fake[splits == number])) < 2 for number in range(3 if shares.calibration else 2)):
        raise too_few(int(fake.sum()), int((~fake).sum()))
    # Calibration needs the weights as they are. The loss needs them with a mean of 1.
    rescaled = replace(reviews, weights=reviews.unread.rescaled(settings.balance_classes).weights)
    training, stopping = (rescaled.take(np.flatnonzero(splits == number)) for number in range(2))
    reader = Reader(Vocabulary.build(training.texts, settings.vocabulary_size), rules)
    return SplitCorpus(reader, InMemory(training.read_by(reader)), stopping, reviews.take(np.flatnonzero(splits == 2)))
