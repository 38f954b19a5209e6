"""What the student learns from: labelled variants, and others that a fine-tuned teacher has scored."""

from dataclasses import dataclass, replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import torch

from rsbe.arrays import Floats, Ints
from rsbe.calibration.threshold import sigmoid
from rsbe.datasets.batches import Examples
from rsbe.text.reviews import Reviews
from starter.mimicry import Axes
from starter.recipe import Recipe, Teaching
from starter.variants import Pool, draw, pick, vary
from starter.work import WORK, kept, key_of

if TYPE_CHECKING:
    from starter.teacher import Teacher

_TAUGHT_AT_ONCE = 10_000
_LAYERS_MIMICKED = [-3, -1]
_AXES, _VARIANTS_FOR_AXES = 128, 1_000


@dataclass(frozen=True)
class Taught:
    """Variants, with what the teacher made of them, and the `source` and index of the pool's row behind each."""

    examples: Examples
    log_odds: Floats
    states: torch.Tensor  # [tokens, axes]
    origins: pd.DataFrame

    def rows_from(self, pool: Pool) -> Ints:
        return np.flatnonzero(self.origins.index.isin(pool.table.index))


def teacher_of(pool: Pool, teaching: Teaching) -> "Teacher":
    """Fine-tuned on variants of the pool, or loaded if that was done before."""
    from starter.teacher import Teacher

    words, examples = pool.reader.vocabulary.words, draw(pool, teaching.examples, teaching.variation, seed=0)
    if not (folder := WORK / f"teacher-{key_of(examples.reviews.ids, teaching)}").exists():
        teacher = Teacher(words, teaching.model)
        teacher.fit(examples, teaching)
        teacher.model.save_pretrained(unfinished := folder.with_suffix(".partial"))
        unfinished.replace(folder)
    return Teacher(words, folder).for_scoring()


def teach(pool: Pool, recipe: Recipe) -> Taught:
    """Unlabelled reviews are among the variants."""
    teaching, teacher = recipe.teaching, cache(lambda: teacher_of(pool, recipe.teaching))

    def axes() -> Axes:
        sample = draw(pool, _VARIANTS_FOR_AXES, teaching.variation, seed=3).reviews
        return Axes(teacher().read(sample, _LAYERS_MIMICKED, lambda states: states)[1], _AXES)

    def read(reviews: Reviews) -> tuple[Floats, np.ndarray]:
        log_odds, states = teacher().read(
            reviews, _LAYERS_MIMICKED, kept("axes", [teaching, runs[0].reviews.ids], axes).of
        )
        return log_odds, states.cpu().numpy()

    origins, runs = [], []
    for number in range(recipe.taught_examples // _TAUGHT_AT_ONCE):
        rng = np.random.default_rng([1, number])
        rows = pick(pool, _TAUGHT_AT_ONCE, teaching.variation, rng, unlabelled=True)
        origins.append(pool.table.iloc[rows][["source"]])
        runs.append(vary(pool, rows, teaching.variation, rng))
    readings = (kept("taught", [teaching, run.reviews.ids], partial(read, run.reviews)) for run in runs)
    log_odds, states = map(np.concatenate, zip(*readings, strict=True))
    return Taught(Examples.concatenate(runs), log_odds, torch.from_numpy(states), pd.concat(origins))


def lessons(pool: Pool, taught: Taught, recipe: Recipe) -> Examples:
    """Variants of this pool's reviews alone, shuffled. Each label is the probability of a fake."""
    say = np.where(taught.origins.source == "unlabelled", 1, recipe.teacher_say)
    soft: Any = say * sigmoid(taught.log_odds / recipe.temperature) + (1 - say) * taught.examples.fake
    own = replace(taught.examples, fake=soft).take(taught.rows_from(pool))
    both = Examples.concatenate([own, draw(pool, recipe.labelled_examples, recipe.variation, seed=1)])
    return both.take(np.random.default_rng(0).permutation(len(both)))
