"""rsbe evaluate, for risk."""

from argparse import Namespace
from contextlib import ExitStack

import pandas as pd
import polars as pl

from rsbe.analysis.investigation import Investigation, stored_risks
from rsbe.analysis.learnt_risk import RiskModel
from rsbe.analysis.policy import read_rules
from rsbe.analysis.reviews import review_table
from rsbe.analysis.scores import newly_scored, spare_prefix
from rsbe.analysis.search import search
from rsbe.cli.behaviour import LabelledCorpus, labelled_corpus
from rsbe.cli.labelled import shown
from rsbe.cli.searching import roles_of
from rsbe.datasets.labels import Labelled
from rsbe.evaluation.comparison import Predictions, compare
from rsbe.model.folder import Model


def evaluate_risk(arguments: Namespace, cleanup: ExitStack, models: list[Model]) -> str:
    """The risk that the input has, or that the models give it. A review in a case counts as accused."""
    data = labelled_corpus(arguments, cleanup, models[0])
    labels = data.labels
    weights = labels["weight"].to_numpy() if data.is_weighted else None
    labelled = Labelled(
        labels["text"].to_list(), labels["fake"].to_numpy(), weights=weights, from_queue=data.from_queue
    )
    stored = None if arguments.compare else data.job.stored_risk(data.corpus)
    predictions = [_predictions(data, model, stored) for model in models]
    if arguments.compare:
        names = [f"{arguments.model or 'the starter'}", arguments.compare]
        return shown(f"Risk by {names[0]} against {names[1]},", labelled, compare(predictions, labelled))
    table = pd.DataFrame({"risk": predictions[0].measures(labelled)})
    return shown("Risk, with a review in a case as accused,", labelled, table)


def _predictions(data: LabelledCorpus, model: Model, stored_prefix: str | None) -> Predictions:
    corpus, learnt = data.corpus, RiskModel.of(model)
    if stored_prefix is None:
        table = review_table(
            newly_scored(corpus, model, spare_prefix(corpus)), roles_of(data.job).or_as_in(model, corpus.columns)
        )
        risks = Investigation(search(table, read_rules(data.job.option("rules"))), learnt).risks
    else:
        risks = stored_risks(corpus, stored_prefix)
    rows = risks.join(data.labels.select("row"), "row").collect().sort("row")
    accused = rows.select(pl.col("case_id").is_not_null()).to_series()
    return Predictions(rows["risk"].to_numpy(), accused.to_numpy(), is_probability=learnt is not None)
