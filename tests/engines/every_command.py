"""python -m tests.engines.every_command INPUTS OUTPUTS ENGINE: run each command and Python function once.

ENGINE is local, or the address of a Spark Connect server, which needs a process of its own.
"""

import sys
from pathlib import Path

import pandas as pd

import rsbe
from rsbe.cli import run


def run_everything(inputs, outputs, spark=None):
    def command(name, source, output, *more):
        paths = ["--input", source, *(["--output", outputs / output] if output else [])]
        run(list(map(str, [name, *paths, "--engine", "spark" if spark else "local", *more])))

    outputs.mkdir()
    model, scores = ("--model", inputs / "model"), outputs / "scores"
    command("score", inputs / "site.parquet", "scores", *model)
    for part in ("first.csv", "site.csv"):
        command("score", inputs / part, "appended.csv", *model, "--append", "--id-column", "review_id")
    command("investigate", scores, "investigated.csv", "--cases", outputs / "cases.jsonl")
    command("campaigns", inputs / "site.csv", "campaigns.jsonl", "--sentences", outputs / "sentences.csv")
    command("sample", scores, "sample.csv", "--size", 100)
    command("report", scores, "report.html", "--summary", outputs / "summary.json")
    command("train", inputs / "ratings.csv", "behaviour", "--behaviour", "--feature-column", "seller")

    table = pd.read_csv(inputs / "site.csv", dtype=str).astype(object)
    table = table.where(table.notna(), None)
    frame = spark.createDataFrame(table) if spark else table
    detector = rsbe.load(inputs / "model")
    scored = detector.transform(frame) if spark else table.join(detector.predict(table.text))
    results = {
        "by_seller": detector.roll_up(scored, "seller", text_column="text"),
        "learnt": rsbe.load(outputs / "behaviour")
        .investigate(frame.drop("text") if spark else table.drop(columns="text"))
        .reviews,
    }
    for name, result in results.items():
        rows = pd.DataFrame(result.collect(), columns=result.columns) if spark else result
        (rows.sort_values("review_id") if "review_id" in rows else rows).to_csv(outputs / f"{name}.csv", index=False)


def run_on_connect(inputs, outputs, address):
    from pyspark.sql import SparkSession
    from pyspark.sql.connect.conf import RuntimeConf
    from pyspark.sql.connect.dataframe import DataFrame
    from pyspark.sql.types import StringType

    def forbidden(*arguments, **_):
        raise AssertionError(f"Serverless compute forbids this: {arguments}")

    if not hasattr(StringType(), "collation"):  # A 3.5 client pickles its types, and this server's workers are newer.
        StringType().collation = "UTF8_BINARY"  # There is only the one instance.
    spark = SparkSession.builder.remote(address).getOrCreate()
    RuntimeConf.set = DataFrame.cache = DataFrame.persist = DataFrame.localCheckpoint = DataFrame.checkpoint = forbidden
    run_everything(inputs, outputs, spark)

    labelled, model = str(inputs / "labelled.csv"), ["--model", str(inputs / "model")]
    run(["prepare", "--input", labelled, "--output", str(outputs / "prepared")])
    run(["score", "--input", labelled, "--output", "default.connect_scores", *model])
    run(["evaluate", "--input", "default.connect_scores"])
    rsbe.load(inputs / "model").register(spark)
    print(spark.sql("select fake_score('The room was small and we had a bed.').status").first()[0], "in SQL")
    print("exit code", rsbe.cli.main(["train", "--input", labelled, "--output", str(outputs / "m"), "--workers", "2"]))


if __name__ == "__main__":
    inputs, outputs, engine = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3]
    if engine == "local":
        sys.modules["pyspark"] = sys.modules["py4j"] = None
        run_everything(inputs, outputs)
    else:
        run_on_connect(inputs, outputs, engine)
