"""Score a Spark DataFrame, through the DataFrame API alone."""

import logging
import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd
from pyspark import TaskContext
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType, MapType, StructType

from rsbe.columns import SCORE_COLUMNS, score_columns, text_columns
from rsbe.errors import RsbeError
from rsbe.scoring.model import Model

if TYPE_CHECKING:
    from rsbe.scoring.scorer import Scorer

log = logging.getLogger(__name__)

_SCHEMA = "fake_probability double, flagged boolean, status string, model_id string"
_SCORES = "_rsbe_scores"
_MODELS_PER_WORKER = 2
_scorers: dict[str, "Scorer"] = {}


def column(name: str) -> Column:
    """A column whose name may hold dots or backticks."""
    return F.col("`" + name.replace("`", "``") + "`")


def joined_text(frame: DataFrame, names: Sequence[str]) -> Column:
    for name in names:
        if isinstance(kind := frame.schema[name].dataType, ArrayType | MapType | StructType):
            raise RsbeError(f"The column {name!r} holds {kind.simpleString()}, not text. Select the text out of it.")
    return F.concat_ws(" ", *(column(name).cast("string") for name in names))


def follow_task_cpus() -> None:
    """Keep to the cores that Spark gave this task. polars reads its limit once, when it is imported."""
    task = TaskContext.get()
    cpus = task.cpus() if task else 1
    os.environ.setdefault("POLARS_MAX_THREADS", str(cpus))
    import torch

    torch.set_num_threads(cpus)


def _worker_scorer(model: Model) -> "Scorer":
    follow_task_cpus()
    from rsbe.scoring.scorer import Scorer  # Here, so that the driver never imports torch.

    if model.id not in _scorers:
        if len(_scorers) == _MODELS_PER_WORKER:
            del _scorers[next(iter(_scorers))]
        _scorers[model.id] = Scorer(model)
    return _scorers[model.id]


def scoring_udf(model: Model) -> Any:
    """The model travels inside the function, which Spark sends to each executor once."""

    def score(batches: Iterator[pd.Series]) -> Iterator[pd.DataFrame]:
        for texts in batches:
            yield _worker_scorer(model).score(texts.fillna("").tolist())

    model.id  # noqa: B018  Worked out here, and cached, so that no task hashes the weights.
    # Spark copies a deterministic function into any filter that follows, and so would run it twice.
    return F.pandas_udf(score, _SCHEMA).asNondeterministic()  # type: ignore[call-overload]


def add_scores(
    frame: DataFrame,
    model: Model,
    text_column: str | Sequence[str] | None,
    prefix: str = "",
    malformed: Column | None = None,
) -> DataFrame:
    text = joined_text(frame, text_columns(frame.columns, text_column))
    names = score_columns(frame.columns, prefix)
    scores = {name: F.col(_SCORES)[name] for name in SCORE_COLUMNS}
    if malformed is not None:
        text = F.when(malformed, "").otherwise(text)
        scores["status"] = F.when(malformed, "malformed").otherwise(scores["status"])
    scored = frame.select("*", scoring_udf(model)(text).alias(_SCORES))
    return scored.select("*", *map(Column.alias, scores.values(), names)).drop(_SCORES)
