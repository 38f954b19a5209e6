"""Whole spark-submit processes on two cores: our job, and predict_batch_udf on the reference torch module."""

import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

# Imports are inside the functions, so that the peer loads only what it needs.
_ROWS = 200_000
_BATCH_SIZE = 1_024


def _load(folder: str) -> Callable[[Any], Any]:
    import torch

    from rsbe.model.folder import Model
    from rsbe.scoring.scorer import reference_network
    from rsbe.text.tokenise import tokenise
    from rsbe.text.vocabulary import Vocabulary

    model = Model.load(folder)
    network, vocabulary = reference_network(model), Vocabulary(model.words)
    return torch.no_grad()(lambda texts: network(vocabulary.encode(tokenise(texts.tolist()))).sigmoid().numpy())


def peer(source: str, target: str, folder: str) -> None:
    from pyspark.ml.functions import predict_batch_udf
    from pyspark.sql import SparkSession
    from pyspark.sql.types import FloatType

    spark = SparkSession.builder.config("spark.ui.enabled", "false").getOrCreate()
    load = partial(_load, folder)
    score = predict_batch_udf(load, return_type=FloatType(), batch_size=_BATCH_SIZE)
    spark.read.parquet(source).repartition(2).withColumn("score", score("text")).write.parquet(target, "overwrite")


def main() -> None:
    import pandas as pd

    from benchmarks.inputs import many_reviews, untrained_model
    from benchmarks.measure import seconds, show
    from benchmarks.start import quietly

    root = Path(__file__).parents[1]
    with tempfile.TemporaryDirectory() as name:
        source, target, model = (Path(name, each) for each in ("reviews.parquet", "scores", "model"))
        pd.DataFrame({"id": range(_ROWS), "text": many_reviews(_ROWS)}).to_parquet(source)
        untrained_model("rsbe").save(model)
        submit = partial(quietly, "spark-submit", "--master", "local[2]")
        jobs = {
            "jobs/score.py": partial(
                submit, root / "jobs" / "score.py", "--input", source, "--output", target, "--model", model
            ),
            "predict_batch_udf, the reference module": partial(submit, __file__, source, target, model),
        }
        show(
            f"RSBE, whole spark-submit processes, {_ROWS:,} reviews",
            {what: _ROWS / seconds(job) for what, job in jobs.items()},
        )


if __name__ == "__main__":
    peer(*sys.argv[1:]) if sys.argv[1:] else main()
