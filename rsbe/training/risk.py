"""From a corpus with some labels to a model folder that has learnt risk."""

import logging
from collections.abc import Mapping
from dataclasses import replace

import msgspec
import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

from rsbe.analysis.behaviour import with_history
from rsbe.analysis.investigation import with_features
from rsbe.analysis.policy import Rule
from rsbe.analysis.reviews import ReviewTable, review_table
from rsbe.analysis.roles import Roles
from rsbe.analysis.scores import Scores, newly_scored, spare_prefix
from rsbe.analysis.search import search
from rsbe.calibration.threshold import SITE_BASE_RATE, adjusted
from rsbe.config import Settings
from rsbe.datasets.labels import Labelled
from rsbe.engines.base import Corpus
from rsbe.model.folder import Model
from rsbe.training.boosting import FittedRisk, fit_risk, reviewer_folds

log = logging.getLogger(__name__)

_LEAST_TEXTS_OF_A_CLASS = 200  # With fewer, a text model of the user's own is seldom worth its training.
_MOST_TEXTS = 20_000
_TEXT_FOLDS = 3


def train_risk_model(
    corpus: Corpus,
    labels: pl.DataFrame,
    roles: Roles,
    own_columns: list[str],
    rules: Mapping[str, Rule],
    settings: Settings,
    from_queue: bool = False,
) -> tuple[Model, FittedRisk]:
    """`labels` has the `row`, `fake`, `weight` and `text` of some of a staged corpus's reviews."""
    unscored = review_table(Scores(corpus), roles)
    labelled = unscored.rows.select("row", "reviewer", "key").join(labels, "row").collect().sort("key", "row")
    model, out_of_fold = _text_model(labelled, settings, corpus.text_columns, from_queue)
    table = review_table(newly_scored(corpus, model, spare_prefix(corpus)), roles, values=unscored.values)
    if out_of_fold is not None:
        table = _with_scores(table, out_of_fold)

    features = with_features(search(table, rules), own_columns).by_key("reviewer", with_history)
    rows = features.join(labels.drop("text"), "row").collect().sort("key", "row")
    used = {
        role: column for role in ("product", "reviewer", "rating", "date") if (column := getattr(table.roles, role))
    }
    fitted = fit_risk(rows, used, own_columns, settings.seed, SITE_BASE_RATE if from_queue else None)
    card = f"{model.card.rstrip()}\n\n{_card_section(fitted, rows, out_of_fold is not None, from_queue)}"
    record = model.training | {"text_columns": corpus.text_columns, "roles": used}
    return replace(model, risk=msgspec.json.encode(fitted.model), card=card, training=record), fitted


def _text_model(
    labelled: pl.DataFrame, settings: Settings, text_columns: list[str], from_queue: bool
) -> tuple[Model, pl.DataFrame | None]:
    """The starter, or a model of these labels if that is better, with their scores out of fold."""
    starter = Model.load()
    if settings.false_alarm_rate != Settings().false_alarm_rate:
        starter = adjusted(starter, settings.false_alarm_rate)
    written = labelled.filter(pl.col("text").str.count_matches(r"\S+") >= 5)
    if min(written["fake"].sum(), (~written["fake"]).sum()) < _LEAST_TEXTS_OF_A_CLASS:
        return starter, None
    from rsbe.scoring.scorer import Scorer  # Only now, as torch is slow to import.
    from rsbe.training.train import train_model

    def trained(rows: pl.DataFrame) -> Model:
        rows = rows.head(_MOST_TEXTS)  # They are in the order of a hash.
        weights = rows["weight"].to_numpy() if rows["weight"].n_unique() > 1 else None
        columns = rows["text"].to_list(), rows["fake"].to_numpy(), rows["reviewer"].to_list(), weights
        return train_model(Labelled(*columns, text_columns=text_columns, from_queue=from_queue), settings)

    def scored(model: Model, rows: pl.DataFrame) -> pl.DataFrame:
        scores = Scorer(model).score(rows["text"].to_list())
        probability = pl.Series(scores.fake_probability.to_numpy(float, na_value=np.nan), nan_to_null=True)
        return rows.select("row", "fake", probability=probability, flagged=probability > model.calibration.threshold)

    folds = reviewer_folds(written, _TEXT_FOLDS, settings.seed)
    own = pl.concat(
        scored(trained(written.filter(folds != fold)), written.filter(folds == fold)) for fold in np.unique(folds)
    )
    ours, theirs = (
        roc_auc_score(each["fake"], each["probability"].fill_null(0)) for each in (own, scored(starter, written))
    )
    log.info("On the text alone, a model of these labels has a ROC-AUC of %.3f, and the starter %.3f.", ours, theirs)
    return (trained(written), own.drop("fake")) if ours > theirs else (starter, None)


def _with_scores(table: ReviewTable, scores: pl.DataFrame) -> ReviewTable:
    """A text model knows its own training reviews too well, so theirs are replaced."""
    joined = table.rows.join(scores.rename({"probability": "new_probability", "flagged": "new_flagged"}), "row", "left")
    replaced = [pl.coalesce(f"new_{name}", name).alias(name) for name in ("probability", "flagged")]
    return replace(table, rows=joined.map(lambda batch: batch.with_columns(replaced).drop("^new_.*$")))


def _card_section(fitted: FittedRisk, rows: pl.DataFrame, own_text_model: bool, from_queue: bool) -> str:
    model = fitted.model
    source = (
        "The labels are moderators' decisions from the top of a queue, and no sample of the site. So these figures "
        "hold for such reviews alone, and the base rate is assumed."
        if from_queue
        else "The base rate is that of the labels, with their weights."
    )
    return f"""\
## Risk

`risk.json` gives `rsbe investigate` and `rsbe report` a risk learnt from {len(rows):,} labelled reviews, of which
{rows["fake"].sum():,} are fake. {source}

| | |
|---|---|
| Text model, described above | {"Trained on these labels" if own_text_model else "The starter"} |
| Boosted trees | {model.trees.count("Tree=") or "None: the labels only calibrate the rule"} |
| Columns of your own | {len(model.own_features)} |
| ROC-AUC on reviewers that the trees did not see | {fitted.roc_auc:.3f} |
| The same for the rule without labels | {fitted.rule_roc_auc:.3f} |
| Base rate: the share of fakes that `risk` assumes | {model.base_rate:.1%} |
"""
