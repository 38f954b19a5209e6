"""Whole processes, as users start them."""

import os
import subprocess
import sys
import sysconfig
import time

import pandas as pd
import pytest

from tests.processes import ROOT, kill_with_children, processes_of, submit


def wait_for_a_part_file(job, folder):
    while not list(folder.glob(".rsbe-*/parts/_temporary/**/part-*")):
        assert job.poll() is None, job.stdout.read()
        time.sleep(0.02)


@pytest.fixture
def arguments(tmp_path, synthetic, model_folder):
    pd.concat([synthetic(100)] * 600).assign(id=range(60_000)).to_parquet(tmp_path / "in.parquet")
    return "--input", tmp_path / "in.parquet", "--output", tmp_path / "out", "--model", model_folder, "--overwrite"


def test_a_killed_executor_loses_and_repeats_nothing(arguments, tmp_path):
    job = submit("local-cluster[2,1,1024]", "score", *arguments)
    wait_for_a_part_file(job, tmp_path)
    worker = processes_of(job, "pyspark.daemon")[0]
    kill_with_children(next(parent for parent in worker.parents() if parent.name() == "java"))
    printed = job.communicate()[0]
    assert job.returncode == 0, printed
    assert "Lost executor" in printed
    assert "Wrote 60,000 rows" in printed
    assert sorted(pd.read_parquet(tmp_path / "out").id) == list(range(60_000))


def test_a_killed_driver_leaves_the_earlier_result(arguments, tmp_path, spark, command):
    command("score", *arguments[2:], "--input", ROOT / "demo" / "reviews.csv")
    earlier = {file.name: file.read_bytes() for file in (tmp_path / "out").iterdir()}
    job = submit("local[2]", "score", *arguments)
    wait_for_a_part_file(job, tmp_path)
    kill_with_children(job)
    job.communicate()
    assert {file.name: file.read_bytes() for file in (tmp_path / "out").iterdir()} == earlier
    command("score", *arguments)
    assert sorted(pd.read_parquet(tmp_path / "out").id) == list(range(60_000))


def run_in(folder, environment, *arguments):
    command = [sys.executable, "-m", "rsbe", *map(str, arguments), "--output", "out"]
    return subprocess.run(command, cwd=folder, env=os.environ | environment, capture_output=True, text=True)


def test_in_yarn_s_cluster_mode_spark_starts_before_the_input_is_looked_at(tmp_path):
    events = "--conf", "spark.eventLog.enabled=true", "--conf", f"spark.eventLog.dir={tmp_path}"
    ended = run_in(tmp_path, {"SPARK_YARN_STAGING_DIR": str(tmp_path)}, "train", "--input", "missing.csv", *events)
    assert "no file or folder" in ended.stderr
    assert list(tmp_path.glob("*local-*"))


def test_executors_without_rsbe_are_named_as_the_cause(tmp_path, model_folder):
    # Without `site`, Python finds the libraries but not an editable install.
    (python := tmp_path / "python").write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "$@"\n')
    python.chmod(0o755)
    environment = {"PYSPARK_PYTHON": str(python), "PYTHONPATH": sysconfig.get_path("purelib")}
    source = "--input", ROOT / "demo" / "reviews.csv", "--model", model_folder
    ended = run_in(tmp_path, environment, "score", *source, "--master", "local[1]")
    assert ended.returncode == 1
    assert "The executors' Python has no module 'rsbe'. Install rsbe" in ended.stderr
