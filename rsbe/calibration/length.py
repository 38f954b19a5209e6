"""Even out a network's scores over review lengths, so that one threshold gives one false-alarm rate at every length.

Scores swing widely over a few words and settle over many. At each of a ladder of lengths, a line maps the middle and
the upper tail of genuine reviews' scores onto those of all genuine reviews.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rsbe.arrays import Floats, Ints, offsets_of, positions_of
from rsbe.model.folder import AtLength
from rsbe.text.reading import Reader
from rsbe.text.reviews import Reviews

LADDER = (5, 8, 13, 20, 32, 50, 80, 128, 200, 320, 512)  # in tokens
_BANDWIDTH = 0.25  # in the logarithm of the length
_MOST_STAND_INS = 400  # at each length
_STAND_INS_COUNT_AS = 60  # real reviews of that length
_LEAST_TAIL_REVIEWS = 8
_ROUNDS = 2
# An excerpt is not a short review, which packs a verdict into a few words. Where a length has no real reviews, its
# tail is taken to lie this much further from its middle.
_MARGIN_WITHOUT_REVIEWS = 0.45
_REVIEWS_FOR_HALF_MARGIN = 8


@dataclass(frozen=True)
class Scored:
    """Genuine reviews as the network saw them."""

    log_odds: Floats
    lengths: Ints
    weights: Floats

    def near(self, length: int) -> Floats:
        """The weights, with a mean of 1, times a Gaussian kernel around `length`."""
        distances = np.log(np.maximum(self.lengths, 1) / length) / _BANDWIDTH
        weights: Floats = self.weights / self.weights.mean() * np.exp(-0.5 * distances**2)
        return weights


def evened(log_odds: Floats, lengths: Ints, lines: Sequence[AtLength]) -> Floats:
    """The scores that probabilities are made from. Between two rungs the line is interpolated."""
    if not lines:
        return log_odds
    at, rungs = np.log(np.maximum(lengths, 1)), np.log([line.tokens for line in lines])
    shift = np.interp(at, rungs, [line.shift for line in lines])
    even: Floats = shift + np.interp(at, rungs, [line.stretch for line in lines]) * log_odds
    return even


def stand_ins(genuine: Reviews, reader: Reader, rng: np.random.Generator) -> Reviews:
    """Reviews of every length on the ladder: openings and endings of longer reviews, or shorter ones joined."""
    stream = genuine.take(rng.permutation(np.flatnonzero(genuine.lengths)))
    if not len(stream):
        return stream
    offsets, pieces = offsets_of(stream.lengths), []
    sentences = np.union1d(reader.sentence_starts(stream), offsets)
    for length in LADDER:
        rows = np.argsort(stream.lengths < length, kind="stable")[: _MOST_STAND_INS // 2]  # Long enough, if any are.
        first, last = offsets[rows], offsets[rows + 1]
        starts = np.concatenate([first, _snapped(last - length, sentences, length)])
        ends = np.concatenate([_snapped(first + length, sentences, length), last])
        ids = stream.ids[positions_of(starts, ends - starts) % len(stream.ids)]
        pieces.append(Reviews(ids, np.outer(ends - starts, [1, 0, 0])))
    return reader.read(reader.in_sentences(Reviews.concatenate(pieces)))


def _snapped(positions: Ints, sentences: Ints, length: int) -> Ints:
    """Each position, or the start of a sentence if one is near."""
    nearest = sentences[np.searchsorted((sentences[1:] + sentences[:-1]) / 2, positions)]
    return np.where(np.abs(nearest - positions) <= 0.4 * length, nearest, positions)


def _top_mean(scores: Floats, weights: Floats, share: float) -> float:
    """The mean of the highest `share` of the weight. It varies less between samples than a quantile does."""
    order = np.argsort(-scores)
    taken = np.diff(np.minimum(np.cumsum(weights[order]), share * weights.sum()), prepend=0)
    return float(np.average(scores[order], weights=taken))


def _middle_and_tail(scores: Floats, weights: Floats, false_alarm_rate: float, reviews: float) -> tuple[float, float]:
    # In a tail that falls off exponentially, the mean of the top e x rate is the quantile at that rate.
    share = min(max(np.e * false_alarm_rate, _LEAST_TAIL_REVIEWS / reviews), 0.25)
    return float(np.average(scores, weights=weights)), _top_mean(scores, weights, share)


def fit_lengths(real: Scored, made_up: Scored, false_alarm_rate: float) -> tuple[AtLength, ...]:
    """One line for each rung of the ladder. Stand-ins count where real reviews are few."""
    if not len(made_up.log_odds):
        return ()
    raw, lengths = np.concatenate([real.log_odds, made_up.log_odds]), np.concatenate([real.lengths, made_up.lengths])
    reviews, lines = len(real.log_odds), [AtLength(length, 0, 1) for length in LADDER]
    middle, tail = _middle_and_tail(real.log_odds, real.weights, false_alarm_rate, reviews)
    # A kernel takes a trend with length for spread. Each round removes most of the trend that is left.
    for rounds_left in reversed(range(_ROUNDS)):
        scores = evened(raw, lengths, lines)
        for rung, line in enumerate(lines):
            near, borrowed = real.near(line.tokens), made_up.near(line.tokens) + 1e-12
            weights = np.concatenate([near, borrowed * _STAND_INS_COUNT_AS / borrowed.sum()])
            own_middle, own_tail = _middle_and_tail(scores, weights, false_alarm_rate, reviews)
            margin = 0 if rounds_left else _MARGIN_WITHOUT_REVIEWS / (1 + float(near.sum()) / _REVIEWS_FOR_HALF_MARGIN)
            stretch = (tail - middle + 1e-6) / ((own_tail - own_middle) * (1 + margin) + 1e-6)
            shift = middle + stretch * (line.shift - own_middle)
            lines[rung] = AtLength(line.tokens, round(shift, 6), round(stretch * line.stretch, 6))
    return tuple(lines)
