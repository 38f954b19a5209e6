"""The Python interface."""

import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from rsbe.config import make_settings
from rsbe.console import showing_log
from rsbe.errors import RsbeError
from rsbe.scoring.model import Model
from rsbe.tracking import log_run, open_model

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

    from rsbe.scoring.scorer import Scorer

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
        if isinstance(texts, str | bytes | pd.DataFrame | dict) or not isinstance(texts, Iterable):
            raise RsbeError(f"predict takes a list or Series of texts, not a {type(texts).__name__}.")
        scores = self._scorer.score([text if isinstance(text, str) else _as_text(text) for text in texts])
        if isinstance(texts, pd.Series):
            scores.index = texts.index
        return scores.add_prefix(prefix) if prefix else scores

    def transform(
        self, frame: "DataFrame", text_column: str | Sequence[str] | None = None, prefix: str = ""
    ) -> "DataFrame":
        """A Spark DataFrame with the four columns added. Several text columns are joined by a space."""
        if isinstance(frame, pd.DataFrame):
            raise RsbeError('transform takes a Spark DataFrame. With pandas: df.join(detector.predict(df["text"]))')
        from rsbe.spark.udf import add_scores

        return add_scores(frame, self._model, text_column, prefix)

    def register(self, spark: "SparkSession", name: str = "fake_score") -> None:
        """Add a SQL function from a text to a struct of the four columns."""
        from rsbe.spark.udf import scoring_udf

        spark.udf.register(name, scoring_udf(self._model))

    def save(self, folder: str | os.PathLike[str], overwrite: bool = False) -> None:
        self._model.save(folder, overwrite)


def _as_text(value: Any) -> str:
    if isinstance(value, bytes) or not pd.api.types.is_scalar(value):
        raise RsbeError(f"predict takes texts, and one of them is a {type(value).__name__}: {value!r:.60}")
    return "" if pd.isna(value) else str(value)


def load(folder: str | os.PathLike[str] | None = None) -> Detector:
    """The model in `folder` or at an MLflow address such as models:/name/1, or the starter model."""
    return Detector(open_model(folder))


def train(
    frame: "pd.DataFrame | DataFrame",
    label_column: str | None = None,
    fake_label: object = None,
    *,
    text_column: str | Sequence[str] | None = None,
    group_column: str | None = None,
    config: str | Path | None = None,
    **settings: Any,
) -> Detector:
    """Train in this process, on a pandas or Spark DataFrame. `settings` override the YAML file `config`."""
    from rsbe.training.labels import LabelledColumns
    from rsbe.training.train import train_model

    recipe = make_settings(config, **settings)
    columns = LabelledColumns.find([str(name) for name in frame.columns], text_column, label_column, group_column)
    if isinstance(frame, pd.DataFrame):
        table = frame.rename(columns=str)
    else:
        from rsbe.spark.read import collect

        table = collect(frame, columns.names)
    with showing_log():
        model = train_model(columns.read(table, fake_label), recipe)
        log_run(model)
    return Detector(model)
