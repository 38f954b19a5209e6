"""Set the starter's threshold on sites that were left out of training, in trial runs of the same recipe."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rsbe.arrays import Flags
from rsbe.calibration.length import Scored, evened, fit_lengths, stand_ins
from rsbe.calibration.probability import calibrate, to_store
from rsbe.calibration.threshold import SITE_BASE_RATE, at_prevalence, sigmoid
from rsbe.model.folder import Calibration, HeldOut
from rsbe.scoring.forward import log_odds
from rsbe.text.vocabulary import word_counts
from rsbe.training.train import Trained
from starter.recipe import Fold
from starter.variants import Pool

_MOST_FAKES = 1_500  # of one source, in one trial


@dataclass(frozen=True)
class Trial:
    """What one run made of the reviews that it had not seen."""

    reviews: pd.DataFrame  # with `log_odds`, `tokens` and `words`, and without their texts
    stand_ins: Scored


def left_out(table: pd.DataFrame, folds: list[Fold], number: int) -> Flags:
    """The rows that one trial does without. The model-written fakes have no site, and are dealt out in turn."""
    dealt = (table.source == "model-written") & (np.arange(len(table)) % len(folds) == number)
    out: Flags = (table.site.isin(folds[number].sites) | table.writer.isin(folds[number].writers) | dealt).to_numpy()
    return out


def try_out(trained: Trained, unseen: Pool) -> Trial:
    """The generated fakes are not counted, as every run learns from their writer."""
    table = unseen.table
    few_enough = (
        table.sample(frac=1, random_state=0).groupby(["source", "fake"]).cumcount().loc[table.index] < _MOST_FAKES
    )
    unseen = unseen.take((~table.fake | (few_enough & ~table.source.isin(["generated", "unlabelled"]))).to_numpy())
    table, reviews = unseen.table, unseen.reviews
    made_up = stand_ins(unseen.take(~table.fake.to_numpy()).reviews, unseen.reader, np.random.default_rng(0))
    scores = {"log_odds": log_odds(trained.network, reviews), "tokens": reviews.lengths}
    return Trial(
        table.assign(**scores, words=table.text.str.split().str.len()).drop(columns="text"),
        Scored(log_odds(trained.network, made_up), made_up.lengths, np.ones(len(made_up))),
    )


def calibrate_on(trials: list[Trial], pool: Pool, rate: float) -> tuple[Calibration, HeldOut, pd.DataFrame]:
    """The calibration, and the trials' reviews with `flagged`. Each site, and each source of fakes, weighs the same."""
    table = pd.concat([trial.reviews for trial in trials], ignore_index=True)
    group = table.source.where(table.fake, table.site)
    weights = (1_000 / table.groupby(["fake", group]).fake.transform("size")).round(3).to_numpy()
    raw, tokens, genuine = table.log_odds.to_numpy(), table.tokens.to_numpy(), ~table.fake.to_numpy()
    made_up = Scored(
        *(np.concatenate([getattr(each.stand_ins, name) for each in trials]) for name in Scored.__annotations__)
    )
    lines = fit_lengths(Scored(raw[genuine], tokens[genuine], weights[genuine]), made_up, rate)
    scores = evened(raw, tokens, lines).round(4)
    # A corpus is like the starter's if it is like any one site, or all of them together.
    honest = pool.take(~pool.table.fake.to_numpy()).table
    profiles = [
        word_counts(pool.reader.encode(pool.reader.tokenise(texts))) for _, texts in honest.groupby("site").text
    ]
    held_out = HeldOut(
        to_store(scores[genuine], weights[genuine]),
        to_store(scores[~genuine], weights[~genuine]),
        [each.tolist() for each in (np.sum(profiles, axis=0), *profiles)],
    )
    rule = at_prevalence(calibrate(held_out, np.ones(1), rate, lines), SITE_BASE_RATE)
    return rule, held_out, table.assign(flagged=sigmoid(rule.slope * scores + rule.intercept) > rule.threshold)
