"""Tail probabilities of counts, as surprise: -log10 of the chance of so many or more."""

import numpy as np
from scipy.special import betainc, betaincinv, betaln, logsumexp, xlog1py, xlogy

from rsbe.arrays import Floats, Ints

# Some honest products attract the wording that a model dislikes. So each has a false-alarm rate of its own, drawn
# from a beta distribution around the usual one with this first parameter. A plain binomial would rank by size alone.
_EVENNESS = 4


def _beta_surprise(a: Floats, b: Floats, x: Floats) -> Floats:
    """-log10 of the regularised incomplete beta function. Where that underflows, its first term stands in."""
    chance = betainc(a, b, x)
    first_term = xlogy(a, x) + xlog1py(b, -x) - np.log(a) - betaln(a, b)
    surprise: Floats = np.where(chance > 1e-290, -np.log10(np.maximum(chance, 1e-290)), -first_term / np.log(10))
    return surprise


def negative_binomial_surprise(count: Floats, expected: Floats, shape: Floats) -> Floats:
    """For a count of 1 or more whose rate is uncertain: a gamma distribution of this shape around `expected`."""
    return _beta_surprise(count, shape, expected / (expected + shape))


def binomial_surprise(count: Floats, trials: Floats, chance: Floats) -> Floats:
    """For a count of 1 or more."""
    return _beta_surprise(count, trials - count + 1, chance)


def flag_surprise(flags: Ints, reviews: Ints, false_alarm_rate: Floats | float) -> Floats:
    """For this many flags among honest reviews, given the first: one flag is no evidence.

    It is a beta-binomial tail, which a whole first parameter turns into a sum of that many terms.
    """
    surprise, several = np.zeros(len(flags)), flags > 1
    hits, misses = (flags - 1)[several], (reviews - flags + 1)[several]
    second = _EVENNESS * (1 / np.broadcast_to(false_alarm_rate, flags.shape)[several] - 1)
    i = np.arange(_EVENNESS)[:, None]
    terms = betaln(hits + i, misses + second) - np.log(second + i) - betaln(1 + i, second) - betaln(hits, misses)
    if several.any():
        surprise[several] = np.maximum(-logsumexp(terms, axis=0) / np.log(10), 0)
    return surprise


def share_interval(share: Floats, reviews: Ints) -> tuple[Floats, Floats]:
    """The 95% Clopper-Pearson interval."""
    hits = share * reviews
    misses = reviews - hits
    low = np.where(hits == 0, 0, betaincinv(hits, misses + 1, 0.025))
    return low, np.where(misses == 0, 1, betaincinv(hits + 1, misses, 0.975))
