"""The RSBE paper's neural comparators, after Li, Qin, Ren and Liu. docs/results.md says what had to be inferred."""

import numpy as np
import torch
from torch import Tensor, nn

from rsbe.arrays import Floats, Ints, offsets_of
from rsbe.config import NetworkConfig
from rsbe.datasets.batches import Examples
from rsbe.networks.recurrent import Cell, Recurrent
from rsbe.networks.sequences import Sequences, Words
from rsbe.networks.stack import Convolution
from rsbe.text.reviews import Reviews
from rsbe.text.vocabulary import Vocabulary


class _Comparator(nn.Module):
    """Each differs only in how it makes one vector of a review. Sizes and classifier are RSBE's."""

    def __init__(self, shape: NetworkConfig, vocabulary: Vocabulary, training: Examples) -> None:
        super().__init__()
        self.shape, self.width = shape, 2 * shape.hidden_size
        self.is_stop = np.isin(vocabulary.words, [".", "!", "?"])
        self.words = Words(shape.vocabulary_size, shape.embedding_size)
        self.classifier = nn.Sequential(
            nn.Dropout(shape.dropout),
            nn.Linear(self.width, shape.dense_size),
            nn.Tanh(),
            nn.Dropout(shape.dropout),
            nn.Linear(shape.dense_size, 1),
            nn.Flatten(0),
        )
        self.add_layers(training)

    def add_layers(self, training: Examples) -> None:
        raise NotImplementedError

    def represent(self, reviews: Reviews) -> Tensor:
        raise NotImplementedError

    def lstm(self, input_size: int) -> Recurrent:
        return Recurrent(Cell.LSTM, input_size, self.width, self.shape.recurrent_dropout)

    def sentences(self, reviews: Reviews) -> tuple[Sequences, Ints]:
        """Every sentence, and how many each review has. One ends at a stop, and wherever a review's part does."""
        ends = np.union1d(np.flatnonzero(self.is_stop[reviews.ids]) + 1, offsets_of(reviews.spans.ravel()))
        return self.words(reviews.ids, np.diff(ends)), np.diff(np.searchsorted(ends, offsets_of(reviews.lengths)))

    def forward(self, reviews: Reviews) -> Tensor:
        scores: Tensor = self.classifier(self.represent(reviews).float())
        return scores


class BasicLstm(_Comparator):
    def add_layers(self, training: Examples) -> None:
        self.over_words = self.lstm(self.shape.embedding_size)

    def represent(self, reviews: Reviews) -> Tensor:
        return self.over_words.forward(self.words(reviews.ids, reviews.lengths))


class HierLstm(_Comparator):
    def add_layers(self, training: Examples) -> None:
        self.over_words, self.over_sentences = self.lstm(self.shape.embedding_size), self.lstm(self.width)

    def represent(self, reviews: Reviews) -> Tensor:
        sentences, counts = self.sentences(reviews)
        return self.over_sentences.forward(Sequences.of(self.over_words(sentences), counts))


class BasicCnn(_Comparator):
    """A convolution makes a vector of each sentence, and the review is their mean."""

    def add_layers(self, training: Examples) -> None:
        self.over_words = Convolution(self.shape.embedding_size, self.width, every_state=False)

    def sentence_weights(self, reviews: Reviews, lengths: Ints) -> Floats:
        return np.ones(len(lengths))

    def represent(self, reviews: Reviews) -> Tensor:
        sentences, counts = self.sentences(reviews)
        owner, weights = np.repeat(np.arange(len(counts)), counts), self.sentence_weights(reviews, sentences.lengths)
        shares = torch.tensor(weights / np.bincount(owner, weights)[owner], dtype=torch.float32)
        weighted = self.over_words(sentences) * shares[:, None]
        return torch.zeros(len(counts), self.width).index_add(0, torch.from_numpy(owner), weighted)


class Swnn(BasicCnn):
    """The mean is weighted: a sentence weighs what its words do, and a word its share of the classes' divergence."""

    def add_layers(self, training: Examples) -> None:
        super().add_layers(training)
        of_fake = np.repeat(training.fake, training.reviews.lengths)
        size = self.shape.vocabulary_size
        counts = [np.bincount(training.reviews.ids[of_fake == label], minlength=size) + 1 for label in (False, True)]
        p, q = (each / each.sum() for each in counts)
        self.importance = (p - q) * np.log(p / q) + 1e-9  # symmetric Kullback-Leibler

    def sentence_weights(self, reviews: Reviews, lengths: Ints) -> Floats:
        weights: Floats = np.add.reduceat(self.importance[reviews.ids], offsets_of(lengths)[:-1])
        return weights


COMPARATORS = {"basic-lstm": BasicLstm, "hier-lstm": HierLstm, "basic-cnn": BasicCnn, "swnn": Swnn}
