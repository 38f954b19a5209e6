"""What `train --behaviour` and `evaluate` share: a whole corpus, and labels for some of its reviews."""

from argparse import Namespace
from contextlib import ExitStack
from dataclasses import dataclass

import polars as pl

from rsbe.analysis.label_files import labels_for
from rsbe.analysis.policy import read_rules
from rsbe.analysis.reviews import review_table
from rsbe.analysis.scores import Scores
from rsbe.cli.job import Job, input_of, side_input
from rsbe.cli.searching import roles_of
from rsbe.columns import LABEL_SOURCE, SAMPLE_ID, USUAL_LABEL, WEIGHT, find_field, simplified
from rsbe.config import Settings
from rsbe.datasets.reading import read_some_labelled
from rsbe.engines.base import Corpus
from rsbe.engines.local import LocalEngine
from rsbe.errors import RsbeError
from rsbe.io.address import Input
from rsbe.model.folder import Model


@dataclass(frozen=True)
class LabelledCorpus:
    job: Job
    corpus: Corpus  # staged
    labels: pl.DataFrame  # `row`, `fake`, `weight` and `text`
    is_weighted: bool
    from_queue: bool


def labelled_corpus(arguments: Namespace, cleanup: ExitStack, model: Model | None = None) -> LabelledCorpus:
    """The labels are in the corpus or in --labels. Decisions as --input name the corpus that they are about."""
    job, files = Job(arguments, cleanup), arguments.labels or []
    corpus = job.read(model.text_columns if model else (), text_optional=True)
    if not files and LABEL_SOURCE in corpus.columns:
        job, files = Job(arguments, cleanup, _corpus_of_decisions(arguments, corpus)), [arguments.input]
        corpus = job.read(model.text_columns if model else (), text_optional=True)
    elif not files and {WEIGHT, SAMPLE_ID} <= set(corpus.columns):
        raise RsbeError(
            "A sample holds too few of the site's reviews to show behaviour. Give all the reviews as --input, and "
            f"the sample as --labels {arguments.input}."
        )
    corpus = corpus.staged()
    sources: list[Corpus] = [LocalEngine().read(side_input(address, corpus.text_columns)).staged() for address in files]
    reviews = review_table(Scores(corpus), roles_of(job)) if files else None
    tables, is_weighted, from_queue = [], False, False
    for source in sources or [corpus]:
        data, rows = read_some_labelled(source, arguments.label_column, arguments.fake_label)
        weights = pl.repeat(1.0, len(rows), eager=True) if data.weights is None else data.weights
        table = pl.DataFrame({"row": rows, "fake": data.fake, "weight": weights})
        tables.append(labels_for(reviews, table, source) if reviews else table)
        is_weighted, from_queue = is_weighted or data.weights is not None, from_queue or data.from_queue
    labels = pl.concat(tables).unique("row", keep="last")
    if labels.is_empty():
        raise RsbeError(
            f"None of the labelled reviews is in {job.source.address}. They need its ids, or else the same text, "
            "product, reviewer, rating and date."
        )
    texts = corpus.fields(text=True).select("row", "text").join(labels, "row").collect()
    return LabelledCorpus(job, corpus, texts.sort("row"), is_weighted, from_queue)


def _corpus_of_decisions(arguments: Namespace, decisions: Corpus) -> Input:
    named = decisions.fields(corpus="corpus" if "corpus" in decisions.columns else None).collect().sort("row")
    address = str(named["corpus"].drop_nulls().last())
    try:
        return input_of(arguments, address)
    except RsbeError:
        raise RsbeError(
            f"Behaviour needs all the reviews that these decisions are about, and they are no longer at {address}. "
            f"Give them as --input, and the decisions as --labels {arguments.input}."
        ) from None


def train_risk(arguments: Namespace, cleanup: ExitStack, settings: Settings) -> tuple[Model, str]:
    rules = read_rules(arguments.rules)
    data = labelled_corpus(arguments, cleanup)
    own_columns = [find_field(data.corpus.columns, name) for name in arguments.feature_column]
    if labels := [
        name for name in own_columns if simplified(name) in {*USUAL_LABEL, simplified(arguments.label_column or "")}
    ]:
        raise RsbeError(f"{labels[0]!r} holds the labels, so it cannot be a --feature-column.")
    from rsbe.training.risk import train_risk_model  # After the checks, as its imports are slow.

    roles = roles_of(data.job)
    model, fitted = train_risk_model(data.corpus, data.labels, roles, own_columns, rules, settings, data.from_queue)
    return model, (
        f"On {len(data.labels):,} labelled reviews, by reviewers that it did not see, its risk has a ROC-AUC of "
        f"{fitted.roc_auc:.3f}, and the rule without labels {fitted.rule_roc_auc:.3f}. "
        "Give it to `rsbe report --model`."
    )
