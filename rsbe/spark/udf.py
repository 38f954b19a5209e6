"""Score a Spark DataFrame, through the DataFrame API alone."""

import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd
from pyspark import TaskContext
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.functions import pandas_udf
from pyspark.sql.pandas.types import from_arrow_schema

from rsbe.columns import SCORE_COLUMNS, added_columns, score_names, text_columns
from rsbe.model.folder import Model
from rsbe.scoring.job import score_schema
from rsbe.spark.expressions import columns_of, joined_text

if TYPE_CHECKING:
    from rsbe.scoring.scorer import Scorer

_SCORES = "_rsbe_scores"
_MODELS_PER_WORKER = 2
_scorers: dict[tuple[str, str | None], "Scorer"] = {}


def gpu_device(address: str) -> str:
    """torch's name for the GPU that Spark assigned. torch counts only the visible ones."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",")
    return f"cuda:{visible.index(address) if address in visible else address}"


def _worker_scorer(model: Model) -> "Scorer":
    task = TaskContext.get()
    cpus, gpu = (task.cpus(), task.resources().get("gpu")) if task else (1, None)
    os.environ.setdefault("POLARS_MAX_THREADS", str(cpus))  # Read once, when polars is imported.
    import torch  # Here, so that the driver never imports it.

    from rsbe.scoring.scorer import Scorer

    torch.set_num_threads(cpus)
    device = gpu_device(gpu.addresses[0]) if gpu and torch.cuda.is_available() else None
    key = model.id, device
    if key not in _scorers:
        if len(_scorers) == _MODELS_PER_WORKER:
            del _scorers[next(iter(_scorers))]
        _scorers[key] = Scorer(model, device)
    return _scorers[key]


def scoring_udf(model: Model, explain: bool = False) -> Any:
    """The model travels inside the function, which Spark sends to each executor once."""

    def score(batches: Iterator[pd.Series]) -> Iterator[pd.DataFrame]:
        for batch in batches:
            yield _worker_scorer(model).score(batch.fillna("").tolist(), explain)

    model.id  # noqa: B018  Worked out here, and cached, so that no task hashes the weights.
    # Spark copies a deterministic function into any filter that follows, and so would run it twice.
    return pandas_udf(score, from_arrow_schema(score_schema(explain))).asNondeterministic()  # type: ignore[call-overload]


def with_scores(
    frame: DataFrame, text: Column, model: Model, names: list[str], malformed: Column | None = None
) -> DataFrame:
    """The frame with the score columns under these names, and the evidence if there is a name for it."""
    explain = len(names) > len(SCORE_COLUMNS)
    scores = {name: F.col(_SCORES)[name] for name in score_names(explain)}
    if malformed is not None:
        scores["status"] = F.when(malformed, "malformed").otherwise(scores["status"])
    scored = frame.select("*", scoring_udf(model, explain)(text).alias(_SCORES))
    added = (score.alias(name) for score, name in zip(scores.values(), names, strict=True))
    return scored.select("*", *added).drop(_SCORES)


def transform(
    frame: DataFrame, model: Model, text_column: str | Sequence[str] | None, prefix: str, explain: bool
) -> DataFrame:
    """Score a caller's frame, which may be a stream, as it is partitioned."""
    text = joined_text(columns_of(frame), text_columns(frame.columns, text_column, model.text_columns))
    return with_scores(frame, text, model, added_columns(frame.columns, score_names(explain), prefix))
