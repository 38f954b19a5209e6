"""python -m starter.build: rebuild the starter model. A recipe with a teacher wants a GPU."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

import joblib
import safetensors.torch

from rsbe.calibration.threshold import sigmoid
from rsbe.datasets.batches import Examples
from rsbe.model.folder import STARTER, Model
from rsbe.training.train import Trained
from starter import sources
from starter.card import MEASURED, flag_table, keep_table, with_starter_card
from starter.recipe import DEFAULT, Recipe, Teaching
from starter.student import make_reader, train_student
from starter.trials import Trial, calibrate_on, left_out, try_out
from starter.variants import Pool, draw

TEACHER = sources.WORK / "teacher"


def taught(pool: Pool, teaching: Teaching, count: int, keep: Path | None = None) -> Examples:
    """Variants, unlabelled ones among them, with a fine-tuned teacher's softened probabilities for labels."""
    from starter.teacher import Teacher

    key = joblib.hash((pool.reviews.ids, pool.reader.vocabulary.words, repr(teaching), count))
    if not (path := sources.WORK / f"taught-{key}.joblib").exists():
        teacher = Teacher(pool.reader.vocabulary.words)
        teacher.fit(draw(pool, teaching.teacher_examples, teaching.variation, seed=0))
        if keep:
            teacher.model.save_pretrained(keep)
        drawn = draw(pool, count, teaching.variation, seed=1, unlabelled=True)
        soft: Any = sigmoid(teacher.log_odds(drawn.reviews) / teaching.temperature)
        joblib.dump(replace(drawn, fake=soft), partial := path.with_suffix(".partial"))
        partial.replace(path)
    examples: Examples = joblib.load(path)
    return examples


def train(pool: Pool, recipe: Recipe, share: float = 1, keep_teacher: Path | None = None) -> Trained:
    teaching = recipe.teaching
    count = round(share * teaching.student_examples)
    if teaching.teacher_examples:
        examples = taught(pool, teaching, count, keep_teacher)
    else:
        examples = draw(pool, count, teaching.variation, seed=1)
    return train_student(examples, pool.reader, recipe.make_settings())


def trial(pool: Pool, recipe: Recipe, number: int) -> Trial:
    out = left_out(pool.table, recipe.folds, number)
    return try_out(train(pool.take(~out), recipe, recipe.trial_share), pool.take(out))


def assemble(trained: Trained, trials: list[Trial], pool: Pool, recipe: Recipe) -> tuple[Model, str]:
    """The network that learnt from everything, with the trials' calibration; and the tables of those trials."""
    rule, held_out, tried = calibrate_on(trials, pool, recipe.make_settings().false_alarm_rate)
    weights = safetensors.torch.save({name: each.half() for name, each in trained.network.state_dict().items()})
    tables = (
        flag_table("Genuine reviews of a site left out", tried[~tried.fake], "site"),
        flag_table("Fakes left out", tried[tried.fake], "source"),
    )
    return Model(trained.shape, rule, pool.reader.vocabulary.words, weights, trained.record, held_out), "\n".join(
        tables
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recipe", type=Path, default=DEFAULT)
    parser.add_argument("--workers", type=int, default=1, help="how many of its runs go at once")
    arguments = parser.parse_args()
    recipe = Recipe.read(arguments.recipe)
    table = sources.load(recipe.uses_generated)
    pool = Pool.of(table, make_reader(table))
    runs = (joblib.delayed(trial)(pool, recipe, number) for number in range(len(recipe.folds)))
    trained, *trials = joblib.Parallel(arguments.workers, max_nbytes=None)(
        [joblib.delayed(train)(pool, recipe, 1, TEACHER), *runs]
    )
    model, tables = assemble(trained, trials, pool, recipe)
    for earlier in MEASURED.glob("*.md"):  # They are another model's.
        earlier.unlink()
    keep_table("trials", tables)
    with_starter_card(model).save(STARTER, overwrite=True)


if __name__ == "__main__":
    sources.run(main)
