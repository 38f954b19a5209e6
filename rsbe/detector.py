"""The Python interface."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic

import pandas as pd

from rsbe.calibration.threshold import adjusted
from rsbe.columns import RISK_COLUMNS, added_columns
from rsbe.config import make_settings
from rsbe.console import showing_log
from rsbe.datasets.reading import read_labelled, some_texts
from rsbe.datasets.unlabelled import sample_texts
from rsbe.engines.base import Corpus
from rsbe.engines.local_tables import LocalCorpus
from rsbe.errors import RsbeError
from rsbe.frames import Frame, corpus_of, is_frame, like, with_added
from rsbe.model.folder import Model
from rsbe.tracking import log_run, open_model

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

    from rsbe.analysis.campaigns import Copies
    from rsbe.analysis.search import Search
    from rsbe.scoring.scorer import Scorer

Names = str | Sequence[str] | None

# torch and pyspark are imported where they are used: a driver needs no torch, and a laptop no pyspark.


@dataclass(frozen=True)
class Investigated(Generic[Frame]):
    """What `Detector.investigate` found, as the kind of frame that it was given."""

    reviews: Frame  # every row and column, with the scores, `risk`, `reasons` and `case_id`
    cases: Frame  # the strongest first
    lacking: list[str]  # a sentence for each kind of evidence that the columns do not allow


class Detector:
    """A trained model. Get one from `rsbe.load` or `rsbe.train`."""

    def __init__(self, model: Model) -> None:
        self._model = model

    def __repr__(self) -> str:
        return f"Detector({self._model.network.architecture}, model_id={self.model_id}, threshold={self.threshold:.4f})"

    def __reduce__(self) -> tuple[type["Detector"], tuple[Model]]:
        return Detector, (self._model,)

    @property
    def model_id(self) -> str:
        return self._model.id

    @property
    def threshold(self) -> float:
        """A review is flagged when its `fake_probability` is above this."""
        return self._model.calibration.threshold

    @property
    def card(self) -> str:
        """What the model was trained on and how it did, in Markdown."""
        return self._model.card

    @cached_property
    def _scorer(self) -> "Scorer":
        from rsbe.scoring.scorer import Scorer

        return Scorer(self._model)

    def predict(self, texts: Iterable[str | None], prefix: str = "") -> pd.DataFrame:
        """`fake_probability`, `flagged`, `status` and `model_id` for each text. A Series keeps its index."""
        scores = _indexed_like(texts, self._scorer.score(_as_texts(texts, "predict")))
        return scores.add_prefix(prefix) if prefix else scores

    def explain(self, texts: Iterable[str | None]) -> pd.DataFrame:
        """What `predict` gives, with each `text`, its `evidence` and, for RSBE networks, the attention on its parts."""
        from rsbe.scoring.highlight import Explanations

        plain = _as_texts(texts, "explain")
        scores = self._scorer.score(plain)
        scored = scores.flagged.notna().to_numpy()
        table = scores.assign(text=plain, evidence=self._scorer.evidence(plain, scored))
        if not self._model.network.is_stack:
            attention = pd.DataFrame(self._scorer.attention(plain), columns=["first", "middle", "last"])
            table = table.join(attention[scored].add_prefix("attention_"))
        return Explanations(_indexed_like(texts, table))

    def adapt(self, texts: Iterable[str | None], false_alarm_rate: float | None = None) -> "Detector":
        """The same network, with its threshold set for a corpus of these unlabelled reviews. Some may be fake."""
        from rsbe.training.adapt import adapt

        model = adjusted(self._model, false_alarm_rate)
        with showing_log():
            return Detector(adapt(model, sample_texts(_as_texts(texts, "adapt"))))

    def transform(
        self,
        frame: "DataFrame",
        text_column: Names = None,
        prefix: str = "",
        explain: bool = False,
    ) -> "DataFrame":
        """A Spark DataFrame with the four columns added. Several text columns are joined by a space."""
        if isinstance(frame, pd.DataFrame):
            raise RsbeError('transform takes a Spark DataFrame. With pandas: df.join(detector.predict(df["text"]))')
        from rsbe.spark.udf import transform

        return transform(frame, self._model, text_column, prefix, explain)

    def investigate(
        self,
        frame: Frame,
        *,
        text_column: Names = None,
        prefix: str = "",
        rules: str | os.PathLike[str] | None = None,
        **roles: str | None,
    ) -> Investigated[Frame]:
        """Rings, bursts, copies and policy breaches, and a risk for every review. Text is scored if it has not been.

        `roles` are `product_column`, `reviewer_column`, `rating_column`, `date_column` and `date_order`.
        """
        from rsbe.analysis.investigation import Investigation
        from rsbe.analysis.learnt_risk import RiskModel

        corpus = corpus_of(frame, text_column, self._model.text_columns, text_optional=True)
        added_columns(corpus.columns, RISK_COLUMNS, prefix)
        found = self._search(corpus, prefix or None, prefix, rules, roles, text_is_named=bool(text_column))
        reviews = Investigation(found, RiskModel.of(self._model)).added_to_corpus(prefix)
        return Investigated(with_added(frame, reviews), like(frame, LocalCorpus.of(found.cases.table)), found.lacking)

    def roll_up(
        self,
        scores: Frame,
        by: str = "product",
        *,
        text_column: Names = None,
        prefix: str | None = None,
        rules: str | os.PathLike[str] | None = None,
        **roles: str | None,
    ) -> Frame:
        """One row for each `product`, `reviewer` or value of a column, the most suspect first."""
        from rsbe.analysis.rollup import roll_up

        corpus = corpus_of(scores, text_column, self._model.text_columns, text_optional=True)
        found = self._search(corpus, prefix, None, rules, roles, text_is_named=bool(text_column))
        return like(scores, roll_up(found, by)[0])

    def _search(
        self,
        corpus: Corpus,
        prefix: str | None,
        new_prefix: str | None,
        rules: str | os.PathLike[str] | None,
        roles: dict[str, str | None],
        text_is_named: bool,
    ) -> "Search":
        from rsbe.analysis.policy import read_rules
        from rsbe.analysis.reviews import review_table
        from rsbe.analysis.roles import Roles
        from rsbe.analysis.scores import find_scores
        from rsbe.analysis.search import search

        named, chosen = Roles.of_options(roles).or_as_in(self._model, corpus.columns), read_rules(rules)
        scores = find_scores(
            corpus, self._model, prefix, must_match=True, text_is_known=text_is_named, new_prefix=new_prefix
        )
        return search(review_table(scores, named), chosen)

    def register(self, spark: "SparkSession", name: str = "fake_score") -> None:
        """Add a SQL function from a text to a struct of the four columns."""
        from rsbe.spark.udf import scoring_udf

        spark.udf.register(name, scoring_udf(self._model))

    def save(self, folder: str | os.PathLike[str], overwrite: bool = False) -> None:
        self._model.save(folder, overwrite)


def _as_texts(texts: Any, taker: str) -> list[str]:
    def as_text(value: Any) -> str:
        if isinstance(value, bytes) or not pd.api.types.is_scalar(value):
            raise RsbeError(f"{taker} takes texts, and one of them is a {type(value).__name__}: {value!r:.60}")
        return "" if pd.isna(value) else str(value)

    if isinstance(texts, str | bytes | pd.DataFrame | dict) or not isinstance(texts, Iterable):
        raise RsbeError(f"{taker} takes a list or Series of texts, not a {type(texts).__name__}.")
    return [text if isinstance(text, str) else as_text(text) for text in texts]


def _indexed_like(texts: object, table: pd.DataFrame) -> pd.DataFrame:
    return table.set_axis(texts.index) if isinstance(texts, pd.Series) else table


def load(
    folder: str | os.PathLike[str] | None = None,
    *,
    false_alarm_rate: float | None = None,
    prevalence: float | None = None,
) -> Detector:
    """The model in `folder` or at an MLflow address such as models:/name/1, or the starter model.

    `false_alarm_rate` moves its threshold, and `prevalence` is the share of fakes for its probabilities to assume.
    """
    return Detector(adjusted(open_model(folder), false_alarm_rate, prevalence))


def train(
    frame: "pd.DataFrame | DataFrame",
    label_column: str | None = None,
    fake_label: object = None,
    *,
    text_column: Names = None,
    group_column: str | None = None,
    unlabelled: "Iterable[str | None] | pd.DataFrame | DataFrame | None" = None,
    config: str | Path | None = None,
    **settings: Any,
) -> Detector:
    """Train in this process, on a pandas or Spark DataFrame. `settings` override the YAML file `config`."""
    from rsbe.training.train import train_model

    recipe, corpus = make_settings(config, **settings), corpus_of(frame, text_column)
    with showing_log():
        data = read_labelled(corpus, label_column, fake_label, group_column)
        model = train_model(data, recipe, unlabelled=_sampled(unlabelled, corpus.text_columns))
        log_run(model)
    return Detector(model)


def _sampled(reviews: Any, labelled_text_columns: list[str]) -> list[str] | None:
    if is_frame(reviews):
        return some_texts(corpus_of(reviews, None, labelled_text_columns))
    return None if reviews is None else sample_texts(_as_texts(reviews, "unlabelled"))


def _copies(frame: Frame, text_column: Names, reviewer_column: str | None, sentences: bool) -> "Copies":
    from rsbe.analysis.campaigns import copies_in

    return copies_in(corpus_of(frame, text_column), reviewer_column, sentences)


def campaigns(frame: Frame, text_column: Names = None, reviewer_column: str | None = None, prefix: str = "") -> Frame:
    """A pandas or Spark DataFrame with `campaign_id` and `campaign_size` added to its near-duplicate reviews."""
    copies = _copies(frame, text_column, reviewer_column, sentences=False)
    return with_added(frame, copies.added_to_corpus(copies.members().staged(), prefix))


def shared_sentences(frame: Frame, text_column: Names = None, reviewer_column: str | None = None) -> Frame:
    """The long opening and closing sentences that otherwise different reviews share, most shared first."""
    return like(frame, _copies(frame, text_column, reviewer_column, sentences=True).shared_sentences())
