"""Seeded, stratified splits that keep identical texts and whole groups together."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from rsbe.arrays import Flags, Floats, Ints
from rsbe.datasets.held_out import too_few
from rsbe.errors import RsbeError
from rsbe.text.reviews import Reviews


def text_numbers(reviews: Reviews) -> Ints:
    """One number for all the reviews that have the same tokens."""
    texts = np.array([ids.tobytes() for ids in np.split(reviews.ids, np.cumsum(reviews.lengths))[:-1]], object)
    numbers: Ints = pd.factorize(texts)[0]
    return numbers


def inseparable(reviews: Reviews, groups: Sequence[object] | None = None) -> Ints:
    """One number for all the reviews that a shared text or group joins. A null group joins nothing."""
    texts = text_numbers(reviews)
    if groups is None:
        return texts
    numbers = pd.factorize(pd.Series(groups, dtype=object))[0]
    named = numbers >= 0
    nodes = 2 * len(texts)
    links = sparse.coo_matrix((np.ones(named.sum()), (texts[named], len(texts) + numbers[named])), (nodes, nodes))
    units: Ints = pd.factorize(connected_components(links, directed=False)[1][texts])[0]
    return units


def shuffled_places(fake: Flags, units: Ints, seed: int) -> Floats:
    """A place in 0 .. 1 for each review. Any interval holds about its share of each class, and no part of a unit."""
    units = pd.factorize(units)[0]
    sizes = np.bincount(units)
    mostly_fake = np.bincount(units, fake) * 2 > sizes
    order = np.random.default_rng(seed).permutation(len(sizes))
    places = np.zeros(len(sizes))
    for stratum in (order[mostly_fake[order]], order[~mostly_fake[order]]):
        places[stratum] = (np.cumsum(sizes[stratum]) - sizes[stratum] / 2) / sizes[stratum].sum()
    return places[units]


def hold_out(fake: Flags, units: Ints, share: float, seed: int) -> tuple[Ints, Ints]:
    """The rows that are kept, and those held out. Each side has both classes."""
    held_out = shuffled_places(fake, units, seed) < share
    if any(len(set(fake[side])) < 2 for side in (held_out, ~held_out)):
        raise too_few(fake.sum(), (~fake).sum())
    return np.flatnonzero(~held_out), np.flatnonzero(held_out)


def folds(fake: Flags, units: Ints, count: int, seed: int) -> list[tuple[Ints, Ints]]:
    """The training rows and test rows of each fold."""
    fold = (shuffled_places(fake, units, seed) * count).astype(int)
    if count < 2 or len(set(fold)) < count:
        raise RsbeError(
            f"Cannot make {count} folds from {len(set(units)):,} distinct texts or groups. "
            "--folds must be 2 or more, and each fold needs a group of its own."
        )
    return [(np.flatnonzero(fold != number), np.flatnonzero(fold == number)) for number in range(count)]
