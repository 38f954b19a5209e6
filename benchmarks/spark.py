"""Each way to score on a warm local[2], Parquet to Parquet, beside MLlib and twice the rate of one core."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import psutil
from pyspark.ml import Pipeline, PipelineModel
from pyspark.ml.classification import LogisticRegression
from pyspark.ml.feature import IDF, HashingTF, RegexTokenizer
from pyspark.sql import DataFrame, SparkSession

from baselines.corpora import hotels, three_domains
from baselines.experiments import Protocol
from benchmarks.inputs import many_reviews, untrained_model
from benchmarks.measure import best_seconds, show
from rsbe.cli import run
from rsbe.detector import Detector, load
from rsbe.spark.session import spark_session

_ROWS = 200_000
_SHARE_ON_ONE_CORE = 5
_STARTER, _MLLIB = "the starter's transform", "MLlib TF-IDF"


def _worker_peak_megabytes() -> float:
    workers = [child for child in psutil.Process().children(recursive=True) if "pyspark.daemon" in child.cmdline()]
    statuses = [Path(f"/proc/{worker.pid}/status").read_text() for worker in workers]
    return max(int(status.split("VmHWM:")[1].split()[0]) for status in statuses) / 1_000


def _mllib(spark: SparkSession, reviews: pd.DataFrame) -> PipelineModel:
    stages: list[Any] = [
        RegexTokenizer(inputCol="text", outputCol="words", pattern=r"\W+"),
        HashingTF(numFeatures=1 << 16, inputCol="words", outputCol="counts"),
        IDF(inputCol="counts", outputCol="features"),
        LogisticRegression(maxIter=20, regParam=0.3, standardization=False),
    ]
    return Pipeline(stages=stages).fit(_labelled(spark, reviews))


def _labelled(spark: SparkSession, reviews: pd.DataFrame) -> DataFrame:
    return spark.createDataFrame(pd.DataFrame({"text": reviews.text, "label": reviews.fake.astype(float)}))


def _accuracy(spark: SparkSession) -> float:
    folds = Protocol(three_domains(), hotels()).splits["mix"]
    decided = (_mllib(spark, training).transform(_labelled(spark, test)) for training, test in folds)
    return sum(each.where("prediction = label").count() for each in decided) / sum(len(test) for _, test in folds)


def main() -> None:
    model, texts = untrained_model("rsbe"), many_reviews(_ROWS)
    with tempfile.TemporaryDirectory() as folder, spark_session("local[2]") as spark:
        pd.DataFrame({"id": range(_ROWS), "text": texts}).to_parquet(f"{folder}/reviews.parquet")
        source, paths = f"{folder}/reviews.parquet", ["--output", f"{folder}/scores", "--model", f"{folder}/model"]
        model.save(f"{folder}/model")
        job = partial(run, ["score", "--input", source, *paths, "--overwrite", "--engine", "spark"])
        alone = partial(Detector(model).predict, texts[: _ROWS // _SHARE_ON_ONE_CORE])
        detector, frame = Detector(model), spark.read.parquet(source).repartition(2)
        detector.register(spark)
        linear = _mllib(spark, hotels())
        frames = {
            "Detector.transform": detector.transform(frame),
            "the SQL function": frame.selectExpr("*", "fake_score(text) as scores"),
            _STARTER: load().transform(frame),
            _MLLIB: linear.transform(frame).select(*frame.columns, "prediction"),
        }
        writes = {name: partial(each.write.parquet, f"{folder}/other", "overwrite") for name, each in frames.items()}
        times = best_seconds({"rsbe score": job, **writes, "twice one core": alone}, rounds=2)
        times["twice one core"] *= _SHARE_ON_ONE_CORE / 2
        rates = {name: _ROWS / time for name, time in times.items()}
        show(f"RSBE on a warm local[2], {_ROWS:,} reviews in one Parquet row group", rates)
        show("The starter beside MLlib", {name: rates[name] for name in (_STARTER, _MLLIB)})
        print(f"\nMLlib TF-IDF is {_accuracy(spark):.1%} accurate on the RSBE paper's mixed domains, in five folds.")
        if psutil.LINUX:
            print(f"\nThe largest Python worker peaked at {_worker_peak_megabytes():,.0f} MB.")


if __name__ == "__main__":
    main()
