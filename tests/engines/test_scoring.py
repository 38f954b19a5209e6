"""A small file is scored without Spark, and must come out as it would with it."""

import datetime
import json
import os
import subprocess
import sys

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest


@pytest.fixture
def folder(tmp_path, synthetic):
    table = synthetic(300).assign(title=["=A perfect stay", None, ""] * 100, stars=[1, 2.5, None] * 100)
    table.loc[5, "text"] = None
    (tmp_path / "in.csv").write_text(table.to_csv(index=False) + "one,field,too,many,here\n")
    table.assign(tags=[["a"], {"b": 1}, 7] * 100).to_json(tmp_path / "in.jsonl", orient="records", lines=True)
    table.assign(day=pd.Timestamp("2024-02-29").date(), votes=range(300)).to_parquet(tmp_path / "in.parquet")
    return tmp_path


def read(path):
    if path.suffix:
        return pd.read_csv(path) if path.suffix == ".csv" else pd.read_json(path, lines=True)
    return pd.read_parquet(path).sort_values(["text", "title"], ignore_index=True)


@pytest.mark.parametrize(
    ("source", "suffix"), [("in.csv", ".csv"), ("in.jsonl", ".jsonl"), ("in.csv", ""), ("in.parquet", "")]
)
def test_the_result_is_that_of_spark(folder, model_folder, spark, command, source, suffix):
    options = "--input", folder / source, "--model", model_folder, "--text-column", "title", "text", "--explain"
    on_spark, alone = folder / f"spark{suffix}", folder / f"alone{suffix}"
    command("score", *options, "--output", on_spark, "--engine", "spark")
    command("score", *options, "--output", alone)
    theirs, ours = read(on_spark), read(alone)
    assert ours.pop("evidence").isna().equals(theirs.pop("evidence").isna())
    pd.testing.assert_frame_equal(ours, theirs, atol=1e-5)
    if not suffix:
        assert (alone / "_SUCCESS").exists()
        assert spark.read.parquet(str(alone)).dtypes == spark.read.parquet(str(on_spark)).dtypes
        assert json.loads((alone / "_rsbe.json").read_text()) == json.loads((on_spark / "_rsbe.json").read_text())


def test_it_needs_no_java(folder, model_folder):
    arguments = "score", "--input", folder / "in.csv", "--output", folder / "out", "--model", model_folder
    no_java = {**os.environ, "JAVA_HOME": str(folder)}
    assert "Wrote 301 rows" in subprocess.check_output(
        [sys.executable, "-m", "rsbe", *arguments], env=no_java, text=True
    )


@pytest.mark.parametrize("engine", ["local", "spark"])
def test_parquet_types_that_spark_lacks_come_back_readable(tmp_path, model_folder, spark, command, engine):
    columns = {
        "text": ["a"],
        "at": pa.array([datetime.datetime(2024, 1, 2, 3, 4)], pa.timestamp("ns")),
        "opens": [datetime.time(9, 30)],
        "took": [datetime.timedelta(seconds=90)],
    }
    pq.write_table(pa.table(columns), tmp_path / "a.pq")
    command(
        "score",
        "--input",
        tmp_path / "a.pq",
        "--output",
        tmp_path / "a.csv",
        "--model",
        model_folder,
        "--engine",
        engine,
    )
    assert list(pd.read_csv(tmp_path / "a.csv").iloc[0, 1:4]) == ["2024-01-02 03:04:00", "09:30:00", "PT0H1M30S"]


@pytest.mark.parametrize("engine", ["local", "spark"])
def test_rows_that_were_added_after_scoring_are_scored(folder, model_folder, spark, command, engine):
    options = "--model", model_folder, "--text-column", "text"
    command("score", "--input", folder / "in.csv", "--output", folder / "scores.csv", *options)
    scores = pd.read_csv(folder / "scores.csv")[:300]
    pd.concat([scores[:200], scores[200:][["text", "title"]]]).to_csv(folder / "grown.csv", index=False)
    command(
        "investigate", "--input", folder / "grown.csv", "--output", folder / "out.csv", *options, "--engine", engine
    )
    found = pd.read_csv(folder / "out.csv")
    assert list(found.columns) == [*scores.columns, "risk", "reasons", "case_id"]
    pd.testing.assert_series_equal(found.fake_probability, scores.fake_probability, atol=1e-5)
