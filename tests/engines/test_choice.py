import subprocess
import sys
from contextlib import ExitStack
from threading import Thread

import pytest

from rsbe.cli import engine
from rsbe.cli.arguments import parser
from rsbe.cli.job import input_of


@pytest.fixture
def source(tmp_path, synthetic):
    synthetic(50).to_csv(tmp_path / "in.csv", index=False)
    return "--input", str(tmp_path / "in.csv")


def chosen(*words):
    arguments = parser().parse_args(["score", "--output", "out", *words])
    return type(engine.choose_engine(arguments, [input_of(arguments)], ExitStack())).__name__


def test_a_small_file_stays_in_this_process_even_beside_a_session(source, spark):
    assert chosen(*source) == "LocalEngine"
    assert chosen(*source, "--output", "report.html") == "LocalEngine"
    assert chosen(*source, "--master", "local[2]") == chosen("--input", "a_table") == "SparkEngine"


@pytest.mark.parametrize(("limit", "value"), [("_MOST_BYTES", 1_000), ("_MOST_ROWS", 40)])
def test_a_large_one_goes_to_spark(source, monkeypatch, limit, value):
    monkeypatch.setattr(engine, limit, value)
    assert (chosen(*source), chosen(*source, "--engine", "local")) == ("SparkEngine", "LocalEngine")


def test_the_caller_s_session_survives_another_thread_with_its_settings(source, spark, command, model_folder, tmp_path):
    from rsbe.spark.session import spark_session, sql_settings

    batch, seen = "spark.sql.execution.arrow.maxRecordsPerBatch", {}

    def look():
        with spark_session(conf={"spark.sql.shuffle.partitions": "7"}) as inner:
            seen.update({key: inner.conf.get(key) for key in (batch, "spark.sql.shuffle.partitions")})

    with sql_settings(spark, {batch: "123"}):
        (thread := Thread(target=look)).start()
        thread.join()
    assert list(seen.values()) == ["123", "7"]
    assert (spark.range(3).count(), spark.conf.get("spark.sql.shuffle.partitions")) == (3, "2")
    fixed = "--conf", "spark.executor.memory=9g"
    assert "cannot change spark.executor.memory" in command(
        "score", *source, "--output", tmp_path / "out", *fixed, code=2
    )


def test_the_version():
    assert subprocess.check_output([sys.executable, "-m", "rsbe", "--version"], text=True).startswith("rsbe 0.")
