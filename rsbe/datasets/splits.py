"""Seeded, stratified splits that keep identical texts and whole groups together."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rsbe.arrays import Flags, Floats, Ints
from rsbe.errors import RsbeError
from rsbe.text.reviews import Reviews
from rsbe.text.tokenise import MIN_WORDS


def text_numbers(reviews: Reviews) -> Ints:
    """One number for all the reviews that have the same tokens."""
    texts = np.array([ids.tobytes() for ids in np.split(reviews.ids, np.cumsum(reviews.lengths))[:-1]], object)
    numbers: Ints = pd.factorize(texts)[0]
    return numbers


def inseparable(reviews: Reviews, groups: Sequence[object] | None = None) -> Ints:
    """One number for each group, or for each distinct text outside the groups. A null group is none.

    Copies of a text go with the first group that has one. They do not join their groups, or a stock phrase would join
    them all. A text too short to score stays with its own group.
    """
    texts = text_numbers(reviews)
    if groups is None:
        return texts
    own = pd.factorize(pd.Series(groups, dtype=object))[0]
    grouped = np.flatnonzero(own >= 0)
    homes = np.arange(len(texts)) + len(texts)  # by text; beyond the groups' numbers, until a group claims it
    homes[texts[grouped[::-1]]] = own[grouped[::-1]]
    units: Ints = pd.factorize(np.where((reviews.lengths < MIN_WORDS) & (own >= 0), own, homes[texts]))[0]
    return units


def stratified_draws(fake: Flags, units: Ints, seed: int) -> Floats:
    """A draw in 0 .. 1 for each review. Any interval holds about its share of each class, and no part of a unit."""
    units = pd.factorize(units)[0]
    sizes = np.bincount(units)
    mostly_fake = np.bincount(units, fake) * 2 > sizes
    order = np.random.default_rng(seed).permutation(len(sizes))
    draws = np.zeros(len(sizes))
    for stratum in (order[mostly_fake[order]], order[~mostly_fake[order]]):
        draws[stratum] = (np.cumsum(sizes[stratum]) - sizes[stratum] / 2) / sizes[stratum].sum()
    return draws[units]


def folds(fake: Flags, units: Ints, count: int, seed: int) -> list[tuple[Ints, Ints]]:
    """The training rows and test rows of each fold."""
    fold = (stratified_draws(fake, units, seed) * count).astype(int)
    if count < 2 or len(set(fold)) < count:
        raise RsbeError(
            f"Cannot make {count} folds from {len(set(units)):,} distinct texts or groups. "
            "--folds must be 2 or more, and each fold needs a group of its own."
        )
    return [(np.flatnonzero(fold != number), np.flatnonzero(fold == number)) for number in range(count)]
