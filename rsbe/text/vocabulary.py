"""The words that a model knows."""

from collections.abc import Iterable
from itertools import chain, islice, repeat

import numpy as np

from rsbe.arrays import Floats, Ids, Ints
from rsbe.text.reviews import Reviews
from rsbe.text.tokenise import Tokenised

UNKNOWN = 0
_UNKNOWN_WORD = "<unknown>"
_WORDS_COUNTED = 500


def word_counts(reviews: Reviews) -> Ints:
    """A corpus's profile: how often it has an unknown word, each of a model's commonest, and any other."""
    return np.bincount(np.minimum(reviews.ids, _WORDS_COUNTED), minlength=_WORDS_COUNTED + 1)


def known_share(texts: Tokenised, encoded: Reviews) -> Floats:
    """The share of each review's words that a vocabulary knew. Numbers and symbols belong to no language."""
    is_word = texts.starting_with(r"\pL")[texts.reviews.ids]
    words = encoded.count(is_word)
    share: Floats = (words - encoded.count(is_word & (encoded.ids == UNKNOWN))) / np.maximum(words, 1)
    return share


class Vocabulary:
    """A word's id is its position. Id 0 stands for every other word."""

    def __init__(self, words: list[str]) -> None:
        self.words = words
        self._ids = {word: position for position, word in enumerate(words)}

    def __len__(self) -> int:
        return len(self.words)

    @staticmethod
    def of(words: Iterable[str], size: int) -> "Vocabulary":
        return Vocabulary(list(islice(dict.fromkeys(chain([_UNKNOWN_WORD], words)), size)))

    @staticmethod
    def build(corpus: Tokenised, size: int) -> "Vocabulary":
        """The corpus's words by falling frequency."""
        counts = np.bincount(corpus.reviews.ids, minlength=len(corpus.tokens))
        ranked = sorted(zip((-counts).tolist(), corpus.tokens.to_list(), strict=True))
        return Vocabulary.of((word for count, word in ranked if count), size)

    def encode(self, texts: Tokenised) -> Reviews:
        return Reviews(self.ids_of(texts.tokens.to_list())[texts.reviews.ids], texts.reviews.spans)

    def ids_of(self, tokens: list[str]) -> Ids:
        return np.fromiter(map(self._ids.get, tokens, repeat(UNKNOWN)), np.int32, len(tokens))
