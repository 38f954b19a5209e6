"""The Python interface."""

import os
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from rsbe.calibration.threshold import adjusted
from rsbe.columns import Roles, text_columns
from rsbe.config import make_settings
from rsbe.console import showing_log
from rsbe.datasets.unlabelled import MOST_TEXTS, sample_texts
from rsbe.errors import RsbeError
from rsbe.model.folder import Model
from rsbe.tracking import log_run, open_model

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

    from rsbe.scoring.scorer import Scorer
    from rsbe.spark.campaigns import Campaigns

# torch and pyspark are imported where they are used: a driver needs no torch, and a laptop no pyspark.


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
        text_column: str | Sequence[str] | None = None,
        prefix: str = "",
        explain: bool = False,
    ) -> "DataFrame":
        """A Spark DataFrame with the four columns added. Several text columns are joined by a space."""
        if isinstance(frame, pd.DataFrame):
            raise RsbeError('transform takes a Spark DataFrame. With pandas: df.join(detector.predict(df["text"]))')
        from rsbe.spark.udf import add_scores

        return add_scores(frame, self._model, text_column, prefix, explain=explain)

    def roll_up(
        self,
        scores: "DataFrame",
        by: str = "product",
        *,
        text_column: str | Sequence[str] | None = None,
        product_column: str | None = None,
        reviewer_column: str | None = None,
        rating_column: str | None = None,
        date_column: str | None = None,
        date_order: str | None = None,
        prefix: str | None = None,
    ) -> "DataFrame":
        """One row for each `product` or `reviewer` in a Spark DataFrame of this model's scores, most suspect first."""
        _check_spark(scores, "roll_up")
        from rsbe.spark.rollup import roll_up
        from rsbe.spark.scored import Scored

        roles = Roles(product_column, reviewer_column, rating_column, date_column, date_order).found_in(scores.columns)
        scored = Scored.of(scores, text_columns(scores.columns, text_column), prefix, self._model)
        return roll_up(scored.facts(roles), by, roles, self._model.calibration.false_alarm_rate)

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


def _check_spark(frame: object, taker: str) -> None:
    if not hasattr(type(frame), "sparkSession"):
        raise RsbeError(f"{taker} takes a Spark DataFrame. From pandas: spark.createDataFrame(df)")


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
    text_column: str | Sequence[str] | None = None,
    group_column: str | None = None,
    unlabelled: "Iterable[str | None] | pd.DataFrame | DataFrame | None" = None,
    config: str | Path | None = None,
    **settings: Any,
) -> Detector:
    """Train in this process, on a pandas or Spark DataFrame. `settings` override the YAML file `config`."""
    from rsbe.datasets.labels import LabelledColumns
    from rsbe.training.train import train_model

    recipe = make_settings(config, **settings)
    columns = LabelledColumns.find([str(name) for name in frame.columns], text_column, label_column, group_column)
    if isinstance(frame, pd.DataFrame):
        table = frame.rename(columns=str)
    else:
        from rsbe.spark.read import collect

        table = collect(frame, columns.names)
    with showing_log():
        model = train_model(columns.read(table, fake_label), recipe, unlabelled=_sampled(unlabelled, columns.text))
        log_run(model)
    return Detector(model)


def _sampled(reviews: Any, labelled_text_columns: list[str]) -> list[str] | None:
    if reviews is None:
        return None
    if not hasattr(type(reviews), "sparkSession") and not isinstance(reviews, pd.DataFrame):
        return sample_texts(_as_texts(reviews, "unlabelled"))
    columns = list(map(str, reviews.columns))
    names = text_columns(columns, labelled_text_columns if set(labelled_text_columns) <= set(columns) else None)
    if isinstance(reviews, pd.DataFrame):
        cells = (_as_texts(reviews.rename(columns=str)[name], "unlabelled") for name in names)
        return sample_texts(map(" ".join, zip(*cells, strict=True)))
    from rsbe.spark.read import some_texts

    return sample_texts(some_texts(reviews, names, MOST_TEXTS))


def _finding(
    frame: "DataFrame", text: str | Sequence[str] | None, reviewer: str | None, sentences: bool
) -> "AbstractContextManager[Campaigns]":
    _check_spark(frame, "Finding campaigns")
    from rsbe.spark.campaigns import find_campaigns

    reviewer = Roles(reviewer=reviewer).found_in(frame.columns, ["reviewer"]).reviewer
    return find_campaigns(frame, text_columns(frame.columns, text), reviewer, sentences=sentences)


def campaigns(
    frame: "DataFrame",
    text_column: str | Sequence[str] | None = None,
    reviewer_column: str | None = None,
    prefix: str = "",
) -> "DataFrame":
    """A Spark DataFrame with `campaign_id` and `campaign_size` added to its near-duplicate reviews."""
    with _finding(frame, text_column, reviewer_column, sentences=False) as found:
        return found.added_to(frame, prefix)


def shared_sentences(
    frame: "DataFrame", text_column: str | Sequence[str] | None = None, reviewer_column: str | None = None
) -> "DataFrame":
    """The long opening and closing sentences that otherwise different reviews share, most shared first."""
    with _finding(frame, text_column, reviewer_column, sentences=True) as found:
        return found.shared_sentences()
