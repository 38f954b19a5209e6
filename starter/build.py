"""python -m starter.build: rebuild the starter model."""

import argparse
from functools import partial
from pathlib import Path
from typing import Any, cast

import joblib
from torch import Tensor

from rsbe.model.folder import STARTER, Model
from rsbe.networks.plus import RsbePlus
from rsbe.training.distilled import load_distilled
from rsbe.training.ngrams import MOST_ROWS, fit_ngrams
from rsbe.training.train import Trained
from starter import sources
from starter.card import MEASURED, flag_table, keep_table, with_starter_card
from starter.lessons import Taught, lessons, teach
from starter.recipe import DEFAULT, Recipe
from starter.student import make_reader, mimicking_encoder, restored, train_student, weights_of
from starter.trials import Trial, calibrate_on, left_out, try_out
from starter.variants import Pool, draw
from starter.work import kept


def first_encoder(pool: Pool, taught: Taught, recipe: Recipe) -> dict[str, Tensor]:
    variants, rows, mimicry = taught.examples.reviews, taught.rows_from(pool), recipe.make_settings(**recipe.mimicry)
    deciding = [taught.log_odds, rows, load_distilled()[1]["words.weight"].numpy(), mimicry.batch_size, recipe.mimicry]
    return kept("encoder", deciding, partial(mimicking_encoder, variants, rows, taught.states, pool.reader, mimicry))


def train(pool: Pool, taught: Taught, recipe: Recipe) -> Trained:
    """The network learns the teacher's states, then its scores and the labels. The linear term has no teacher."""
    examples, settings = lessons(pool, taught, recipe), recipe.make_settings(ngram_weight=0)
    encoder = first_encoder(pool, taught, recipe)

    def learn() -> tuple[bytes, dict[str, Any]]:
        trained = train_student(examples, pool.reader, settings, encoder)
        return weights_of(trained), trained.record

    deciding = [*(each.numpy() for each in encoder.values()), examples.reviews.ids, examples.fake, settings]
    trained = restored(*kept("student", deciding, learn), pool.reader, settings)
    labelled = draw(pool, MOST_ROWS, recipe.variation, seed=2)
    fit_ngrams(cast(RsbePlus, trained.network), labelled, recipe.make_settings(ngram_weight=recipe.ngram_weight))
    return trained


def trial(pool: Pool, taught: Taught, recipe: Recipe, number: int) -> Trial:
    out = left_out(pool.table, recipe.folds, number)
    return try_out(train(pool.take(~out), taught, recipe), pool.take(out))


def assemble(trained: Trained, trials: list[Trial], pool: Pool, recipe: Recipe) -> tuple[Model, str]:
    """The network that learnt from everything, with the trials' calibration; and the tables of those trials."""
    rule, held_out, tried = calibrate_on(trials, pool, recipe.false_alarm_rate)
    tables = (
        flag_table("Genuine reviews of a site left out", tried[~tried.fake], "site"),
        flag_table("Fakes left out", tried[tried.fake], "source"),
    )
    chosen = {"ngram_weight": recipe.ngram_weight, "false_alarm_rate": recipe.false_alarm_rate}
    record = trained.record | {"settings": trained.record["settings"] | chosen}
    model = Model(trained.shape, rule, pool.reader.vocabulary.words, weights_of(trained), record, held_out)
    return model, "\n".join(tables)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recipe", type=Path, default=DEFAULT)
    parser.add_argument("--workers", type=int, default=1, help="how many of the student's runs go at once")
    arguments = parser.parse_args()
    recipe = Recipe.read(arguments.recipe)
    table = sources.load()
    pool = Pool.of(table, make_reader(table))
    taught = teach(pool, recipe)
    runs = (joblib.delayed(trial)(pool, taught, recipe, number) for number in range(len(recipe.folds)))
    trained, *trials = joblib.Parallel(arguments.workers, max_nbytes=None)(
        [joblib.delayed(train)(pool, taught, recipe), *runs]
    )
    model, tables = assemble(trained, trials, pool, recipe)
    for earlier in MEASURED.glob("*.md"):  # They are another model's.
        earlier.unlink()
    keep_table("trials", tables)
    with_starter_card(model).save(STARTER, overwrite=True)


if __name__ == "__main__":
    sources.run(main)
