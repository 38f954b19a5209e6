"""What a model reads of a review, and whether the review is in its language. Model folders depend on these rules."""

import unicodedata
from collections.abc import Iterable

import numpy as np
import polars as pl

from rsbe.arrays import Flags, Ints, offsets_of, positions_of
from rsbe.text import TEXT_RULES
from rsbe.text.reviews import Reviews
from rsbe.text.tokenise import Tokenised, keep_ends, tokenise
from rsbe.text.vocabulary import UNKNOWN, Vocabulary, known_share

_STOPS = [".", "!", "?", "。"]
_COMMON_WORDS = 600
# What a word says for the text around it being in the model's language, and how much of that makes a passage.
_COMMON_WORD, _RARE_WORD, _UNKNOWN_WORD, _PASSAGE = 4, 1, -3, 17
# Most of a language's words are its common ones. The words that another language shares with it are mostly rare.
_LEAST_SPREAD_WORDS, _LEAST_COMMON_SHARE = 7, 0.6


def _without_accents(word: str) -> str:
    letters = unicodedata.normalize("NFD", word.replace("ı", "i"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


class Reader:
    """A vocabulary under one version of the text rules.

    Version 1 reads every token. Version 2 reads only what padding cannot change: known tokens, from the first word to
    the last.
    """

    def __init__(self, vocabulary: Vocabulary, rules: int = TEXT_RULES) -> None:
        self.vocabulary, self.rules = vocabulary, rules
        words = pl.Series(vocabulary.words, dtype=pl.String)
        self.is_word: Flags = words.str.contains(r"^\pL").to_numpy()
        self._is_stop: Flags = words.is_in(_STOPS).to_numpy()
        # Ids run from the commonest word. A lone Latin letter is as likely to be debris as a word.
        self._is_common = self.is_word & ~words.str.contains("^[b-hj-z]$").to_numpy()
        self._is_common[_COMMON_WORDS:] = False

    def tokenise(self, texts: Iterable[str | None]) -> Tokenised:
        """Version 2 cuts a long text only once its padding is gone."""
        return tokenise(texts, self.rules, whole=self.rules > 1)

    def encode(self, texts: Tokenised) -> Reviews:
        """An id for every token. From version 2, an unknown word is looked up again without its accents."""
        tokens = texts.tokens.to_list()
        ids = self.vocabulary.ids_of(tokens)
        if self.rules > 1:
            again = np.flatnonzero((ids == UNKNOWN) & texts.tokens.str.contains(r"[^\x00-\x7f]").to_numpy())
            ids[again] = self.vocabulary.ids_of([_without_accents(tokens[each]) for each in again])
        return Reviews(ids[texts.reviews.ids], texts.reviews.spans)

    def read(self, encoded: Reviews) -> Reviews:
        """The tokens that the network is given."""
        if self.rules == 1:
            return encoded
        known = encoded.keep_tokens((encoded.ids != UNKNOWN) & ~self._is_debris(encoded))
        words_so_far, offsets = offsets_of(self.is_word[known.ids].astype(np.int64)), offsets_of(known.lengths)
        at_start, at_end = (np.repeat(words_so_far[each], known.lengths) for each in (offsets[:-1], offsets[1:]))
        kept = known.keep_tokens((words_so_far[1:] > at_start) & (words_so_far[:-1] < at_end))
        # Where padding was taken for the first or last sentence, the real one is still to be found.
        emptied = ((kept.spans == 0) & (encoded.spans > 0))[:, ::2].any(axis=1)
        padded = np.flatnonzero(emptied | (2 * kept.lengths < encoded.lengths))
        kept.spans[padded] = self.in_sentences(kept.take(padded)).spans
        return keep_ends(kept)

    def _is_debris(self, reviews: Reviews) -> Flags:
        """Tokens that gibberish spells by chance: any but a common word, with unknown ones close on both sides."""
        debris, unknown = np.zeros(len(reviews.ids), bool), np.flatnonzero(reviews.ids == UNKNOWN)
        offsets = offsets_of(reviews.lengths)
        review_ends = offsets[np.searchsorted(offsets, unknown, "right")]
        following = np.append(unknown[1:], len(debris))
        gaps = np.minimum(following, review_ends) - unknown - 1
        last_in_run = (following >= review_ends) & (np.diff(unknown, prepend=-len(debris)) <= 2)
        close = (gaps <= 2) & ((following < review_ends) | last_in_run)
        between = positions_of(unknown[close] + 1, gaps[close])
        debris[between] = ~self._is_common[reviews.ids[between]]
        return debris

    def sentence_starts(self, reviews: Reviews) -> Ints:
        """The positions in `reviews.ids` at which a sentence follows a stop in the same review."""
        stops = self._is_stop[reviews.ids]
        starts = np.flatnonzero(stops[:-1] & ~stops[1:]) + 1
        return starts[~np.isin(starts, offsets_of(reviews.lengths))]

    def in_sentences(self, reviews: Reviews) -> Reviews:
        """The same tokens, in three parts by their stops alone."""
        starts, offsets = self.sentence_starts(reviews), offsets_of(reviews.lengths)
        owners = np.searchsorted(offsets, starts, "right") - 1
        second, last = offsets[1:].copy(), offsets[1:].copy()
        second[owners[::-1]], last[owners] = starts[::-1], starts
        return Reviews(reviews.ids, np.stack([second - offsets[:-1], last - second, offsets[1:] - last], axis=1))

    def is_foreign(self, texts: Tokenised, encoded: Reviews, least_known_share: float) -> Flags:
        """Reviews with too few known words. From version 2, padding does not make a review foreign."""
        foreign = known_share(texts, encoded) < least_known_share
        if self.rules > 1 and len(rows := np.flatnonzero(foreign)):
            is_word = texts.starting_with(r"\pL")[texts.reviews.take(rows).ids]
            foreign[rows] = ~self._hold_the_language(encoded.take(rows).keep_tokens(is_word))
        return foreign

    def _hold_the_language(self, words: Reviews) -> Flags:
        """Whether each review has a passage in the language, or its common words spread among unknown ones."""
        owners = np.repeat(np.arange(len(words)), words.lengths)
        common, known = self._is_common[words.ids], words.ids != UNKNOWN
        # Languages share a few short words, so a word counts once.
        new = np.zeros(len(owners), bool)
        new[np.unique(owners * len(self.vocabulary) + words.ids, return_index=True)[1]] = True
        evidence = np.select([~known, ~new, common], [_UNKNOWN_WORD, 0, _COMMON_WORD], _RARE_WORD)
        # The maximum subarray. Each review's totals lie below all earlier ones, so one running minimum serves them all.
        totals = np.cumsum(evidence) - owners * 2 * _COMMON_WORD * int(words.lengths.max(initial=0))
        best = np.zeros(len(words), np.int64)
        np.maximum.at(best, owners, totals - np.minimum.accumulate(totals - evidence))
        varied = words.count(common & new) >= _LEAST_SPREAD_WORDS
        return (best >= _PASSAGE) | (varied & (words.count(common) >= _LEAST_COMMON_SHARE * words.count(known)))
