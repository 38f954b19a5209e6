"""Draw varied copies of reviews, so that neither length, subject, spelling nor padding gives a label away."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from rsbe.arrays import Flags, Floats, Ids, Ints, offsets_of, positions_of
from rsbe.datasets.batches import Examples
from rsbe.text.reading import Reader
from rsbe.text.reviews import Reviews
from rsbe.text.tokenise import MIN_WORDS
from starter.recipe import Variation

_EXCERPT_TOKENS = 6, 90
_MOST_TYPOS = 0.1
_UNLABELLED_WEIGHT = 0.15
# A word belongs to a subject that has this share of its use, among all subjects.
_OWN_SHARE, _LEAST_USES, _LEAST_SUBJECT_REVIEWS = 0.25, 15, 200


def _unsplit(ids: Ids, lengths: Ints) -> Reviews:
    return Reviews(ids, np.outer(lengths, [1, 0, 0]))


@dataclass(frozen=True)
class Pool:
    """Reviews to draw from: the rows of a table from starter.sources, and the same rows as a reader read them."""

    table: pd.DataFrame
    reviews: Reviews
    reader: Reader

    @staticmethod
    def of(table: pd.DataFrame, reader: Reader) -> "Pool":
        texts = reader.tokenise(table.text)
        reviews = reader.read(reader.encode(texts))
        return Pool(table, reviews, reader).take(reviews.count(reader.is_word[reviews.ids]) >= MIN_WORDS)

    def take(self, wanted: Flags) -> "Pool":
        return Pool(self.table[wanted], self.reviews.take(np.flatnonzero(wanted)), self.reader)

    def chances(self, variation: Variation, unlabelled: bool) -> Floats:
        """Each review's chance to be drawn. The two classes have the same."""
        table = self.table
        genuine = ~table.fake / np.sqrt(table.groupby(["site", "fake"]).text.transform("size"))
        genuine *= table.site.map(variation.site_weights).fillna(1)
        by_source = table.fake / table.groupby(["source", "fake"]).text.transform("size")
        fake = by_source * table.source.map(variation.source_weights).fillna(0)
        others = by_source * (table.source == "unlabelled") * (_UNLABELLED_WEIGHT if unlabelled else 0)
        chances: Floats = (genuine / genuine.sum() + fake / fake.sum() + others).to_numpy(float, copy=True)
        chances /= chances.sum()
        return chances

    @cached_property
    def subject_words(self) -> Floats:
        """[subjects, words]: how often a subject has each of its own words. Words that belong to none have zeros."""
        subjects, size = pd.factorize(self.table.subject)[0], len(self.reader.vocabulary)
        cells = np.repeat(subjects, self.reviews.lengths) * size + self.reviews.ids
        counts = np.bincount(cells, minlength=(subjects.max() + 1) * size).reshape(-1, size)
        counts = counts[np.bincount(subjects) >= _LEAST_SUBJECT_REVIEWS]
        rates = counts / counts.sum(axis=1, keepdims=True)
        own: Floats = rates * ((rates > _OWN_SHARE * rates.sum(axis=0)) & (counts >= _LEAST_USES) & self.reader.is_word)
        return own[own.any(axis=1)]


def draw(pool: Pool, count: int, variation: Variation, seed: int) -> Examples:
    """`count` varied reviews."""
    rng = np.random.default_rng(seed)
    return vary(pool, pick(pool, count, variation, rng), variation, rng)


def pick(pool: Pool, count: int, variation: Variation, rng: np.random.Generator, unlabelled: bool = False) -> Ints:
    return rng.choice(len(pool.table), count, p=pool.chances(variation, unlabelled))


def vary(pool: Pool, rows: Ints, variation: Variation, rng: np.random.Generator) -> Examples:
    """A variant of each of these rows, with weights that make the classes equal at each length."""
    count, chances, fake = len(rows), pool.chances(variation, unlabelled=False), pool.table.fake.to_numpy()

    def some(share: float) -> Flags:
        return rng.random(count) < share

    def excerpts(rows: Ints, wanted: Flags) -> Reviews:
        return _excerpts(pool.reviews.take(rows), wanted, variation.most_tokens, pool.reader, rng)

    joined = some(variation.joined_share)
    reviews = excerpts(rows, some(variation.excerpt_share) & ~joined)
    padding = rng.choice(len(chances), count, p=chances * ~fake / chances[~fake].sum())[joined]
    reviews = _joined(reviews, joined, excerpts(padding, np.zeros(len(padding), bool)), pool.reader, rng)
    reviews = _resubjected(reviews, some(variation.resubject_share), pool.subject_words, rng)
    # A reader drops a misspelt word, as it does not know it.
    is_word = pool.reader.is_word[reviews.ids]
    rates = (
        some(variation.typo_share) * rng.uniform(0, _MOST_TYPOS, count),
        some(variation.unpunctuated_share) * rng.random(count),
    )
    dropped = rng.random(len(is_word)) < np.where(is_word, *(np.repeat(each, reviews.lengths) for each in rates))
    reviews = pool.reader.in_sentences(pool.reader.read(reviews.keep_tokens(~dropped)))
    bands = pd.Series(np.round(3 * np.log(np.maximum(reviews.lengths, MIN_WORDS))))
    own_class = bands.groupby([bands, fake[rows]]).transform("size") / bands.groupby(bands).transform("size")
    return Examples(reviews, fake[rows], np.minimum(0.5 / own_class.to_numpy(), 3))


def _excerpts(reviews: Reviews, wanted: Flags, most_tokens: int, reader: Reader, rng: np.random.Generator) -> Reviews:
    """Runs of whole sentences, of the wanted reviews and of very long ones. Half of them are openings."""
    offsets = offsets_of(reviews.lengths)
    sentences = np.union1d(reader.sentence_starts(reviews), offsets)
    shortest, longest = np.log(_EXCERPT_TOKENS)
    lengths = np.where(wanted, np.exp(rng.uniform(shortest, longest, len(reviews))), most_tokens).astype(np.int64)
    skipped = np.maximum(reviews.lengths - lengths, 0) * rng.random(len(reviews)) * (rng.random(len(reviews)) < 0.5)
    starts = sentences[np.searchsorted(sentences, offsets[:-1] + skipped, "right") - 1]
    ends = sentences[np.searchsorted(sentences, np.minimum(starts + lengths, offsets[1:]))]
    lengths = np.minimum(ends - starts, most_tokens)
    return _unsplit(reviews.ids[positions_of(starts, lengths)], lengths)


def _joined(reviews: Reviews, wanted: Flags, padding: Reviews, reader: Reader, rng: np.random.Generator) -> Reviews:
    """A genuine review is put after each wanted one, or sometimes before it. That does not change its label."""
    ids = np.concatenate([reviews.ids, padding.ids, reader.vocabulary.ids_of(["."])])
    starts, lengths = np.zeros((2, len(reviews), 3), np.int64)
    starts[:, 0], lengths[:, 0] = offsets_of(reviews.lengths)[:-1], reviews.lengths
    starts[wanted, 1], lengths[wanted, 1] = len(ids) - 1, 1
    starts[wanted, 2], lengths[wanted, 2] = len(reviews.ids) + offsets_of(padding.lengths)[:-1], padding.lengths
    before = rng.random(len(reviews)) < 0.3
    starts[before], lengths[before] = starts[before, ::-1], lengths[before, ::-1]
    return _unsplit(ids[positions_of(starts.ravel(), lengths.ravel())], lengths.sum(axis=1))


def _resubjected(reviews: Reviews, wanted: Flags, subject_words: Floats, rng: np.random.Generator) -> Reviews:
    """Most of a wanted review's subject words become another subject's. Many subjects have only fakes."""
    ids, has_subject = reviews.ids.copy(), subject_words.sum(axis=0) > 0
    swapped = np.flatnonzero(np.repeat(wanted, reviews.lengths) & has_subject[ids])
    swapped = swapped[rng.random(len(swapped)) < 0.7]
    subjects = np.repeat(rng.integers(max(len(subject_words), 1), size=len(reviews)), reviews.lengths)[swapped]
    for subject, rates in enumerate(subject_words):
        places = swapped[subjects == subject]
        ids[places] = rng.choice(len(rates), len(places), p=rates / rates.sum())
    return Reviews(ids, reviews.spans)
