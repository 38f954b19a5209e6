"""One process without pyspark, classic Spark and Spark Connect give the same results."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.conftest import make_reviews
from tests.engines.every_command import run_everything
from tests.processes import ROOT, kill_with_children, start
from tests.site import attacked_site

# pyspark 3.5 ships no Connect server, so its client is tested against this environment's.
SERVER_PYTHON = Path(os.environ.get("RSBE_CONNECT_SERVER_PYTHON", sys.executable)).absolute()
OPENING = "We had a very small room in the hotel for the night with our staff."
TABLES = "appended.csv investigated.csv cases.jsonl campaigns.jsonl sentences.csv sample.csv by_seller.csv learnt.csv"


@pytest.fixture(scope="module")
def inputs(tmp_path_factory, model_folder):
    folder, site = tmp_path_factory.mktemp("inputs"), attacked_site(2_500)
    site.loc[site.index[site.attack.isna()][:4], "text"] = [f"{OPENING} {text * 2}" for text in make_reviews(4).text]
    site.to_csv(folder / "site.csv", index=False)
    site[:2_000].assign(text=lambda rows: rows.text.mask(rows.index < 5, "Edited")).to_csv(
        folder / "first.csv", index=False
    )
    site.assign(date=site.date.dt.date).to_parquet(folder / "site.parquet")
    labels = np.where((site.seller == "3") | site.attack.notna(), "fake", "genuine")
    site.drop(columns="text").assign(label=labels).to_csv(folder / "ratings.csv", index=False)
    make_reviews(300).to_csv(folder / "labelled.csv", index=False)
    shutil.copytree(model_folder, folder / "model")
    return folder


def in_a_process(inputs, name, engine, **environment):
    script = sys.executable, "-m", "tests.engines.every_command", inputs, inputs / name, engine
    done = subprocess.run(script, cwd=ROOT, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-4_000:]
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def local(inputs):
    in_a_process(inputs, "local", "local", JAVA_HOME=str(inputs))
    return inputs / "local"


@pytest.fixture(scope="module")
def classic(inputs, spark):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("rsbe.spark.corpus._MOST_ROWS_PER_PARTITION", 1_000)  # so that keys are spread over tasks
        run_everything(inputs, inputs / "classic", spark)
    return inputs / "classic"


@pytest.fixture(scope="module")
def connect_run(inputs):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    [home] = SERVER_PYTHON.parents[1].glob("lib/*/site-packages/pyspark")
    settings = {
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": port,
        "spark.sql.warehouse.dir": inputs / "warehouse",
        "spark.sql.shuffle.partitions": 2,
        "spark.ui.enabled": "false",
    }
    options = [word for key, value in settings.items() for word in ("--conf", f"{key}={value}")]
    main = "--class", "org.apache.spark.sql.connect.service.SparkConnectServer", "--master", "local[2]"
    environment = "env", f"SPARK_HOME={home}", f"PYSPARK_PYTHON={SERVER_PYTHON}", f"PYTHONPATH={ROOT}"
    with (inputs / "log").open("w") as log:
        server = start(
            *environment, home / "bin" / "spark-submit", *main, *options, "spark-internal", stdout=log, cwd=inputs
        )
        try:
            while "Connect server started" not in (inputs / "log").read_text():
                assert server.poll() is None, (inputs / "log").read_text()
                time.sleep(0.2)
            return in_a_process(inputs, "connect", f"sc://127.0.0.1:{port}")
        finally:
            kill_with_children(server)


@pytest.fixture(scope="module")
def connect(inputs, connect_run):
    return inputs / "connect"


@pytest.fixture(params=["classic", "connect"])
def other(request):
    return request.getfixturevalue(request.param)


def read(path):
    return (
        pd.read_csv(path, dtype={"model_id": str})
        if path.suffix == ".csv"
        else pd.read_json(path, lines=True, dtype=False)
    )


@pytest.mark.timeout(1_200)
@pytest.mark.parametrize("name", TABLES.split())
def test_every_value_agrees(local, other, name):
    ours, theirs = read(local / name), read(other / name)
    assert len(ours)
    if name == "investigated.csv":  # It was read from a Parquet folder, which has no order.
        ours, theirs = (each.sort_values("review_id", ignore_index=True) for each in (ours, theirs))
    pd.testing.assert_frame_equal(theirs, ours, atol=1e-5)


def test_the_findings_agree(local, other):
    ours, theirs = (json.loads((each / "summary.json").read_text()) | {"input": None} for each in (local, other))
    assert theirs == ours
    assert {"ring", "burst", "copies", "text", "policy"} == set(ours["counts"]["cases_by_kind"])


def test_nothing_staged_is_left(other, inputs):
    assert not [*other.glob(".rsbe-*"), *inputs.glob("warehouse/rsbe_*")]


def test_the_other_commands_on_connect(connect_run):
    assert all(words in connect_run for words in ("Prepared 300 reviews", "roc_auc", "ok in SQL", "exit code 2"))
    assert "Spark Connect" in connect_run.rpartition("rsbe: ")[2]
