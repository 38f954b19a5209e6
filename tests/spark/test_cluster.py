"""prepare, train and score by spark-submit on a standalone cluster: a master and two workers, on loopback."""

import json
import socket
import time

import pandas as pd
import pytest
from safetensors.numpy import load_file

from tests.processes import BIN, kill_with_children, processes_of, start, submit

LAUNCHERS = ["torch", pytest.param("horovod", marks=pytest.mark.horovod)]
NO_DROPOUT = {"dropout": 0, "recurrent_dropout": 0, "epochs": 2, "batch_size": 31, "vocabulary_size": 100}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address, folder = f"spark://127.0.0.1:{port}", tmp_path_factory.mktemp("cluster")
    daemon, everywhere = (BIN / "spark-class",), ("--host", "127.0.0.1", "--webui-port", 0)
    with (folder / "log").open("w") as log:
        daemons = [start(*daemon, "org.apache.spark.deploy.master.Master", *everywhere, "--port", port, stdout=log)]
        try:
            while "ALIVE" not in (folder / "log").read_text():
                assert daemons[0].poll() is None, (folder / "log").read_text()
                time.sleep(0.2)
            for name in "ab":
                size = "--cores", 1, "--memory", "2g", "--work-dir", folder / name
                daemons += [
                    start(*daemon, "org.apache.spark.deploy.worker.Worker", *everywhere, *size, address, stdout=log)
                ]
            yield address, daemons[1:]
        finally:
            for each in daemons:
                kill_with_children(each)


def finish(job):
    printed = job.communicate()[0]
    assert job.returncode == 0, printed
    return printed


@pytest.fixture(scope="module")
def prepared(cluster, synthetic, tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    synthetic(500).to_csv(folder / "labelled.csv", index=False)
    finish(submit(cluster[0], "prepare", "--input", folder / "labelled.csv", "--output", folder / "prepared"))
    return folder / "prepared"


def largest_gap(*folders):
    first, second = (load_file(folder / "weights.safetensors") for folder in folders)
    return max(abs(first[name] - second[name]).max() for name in first)


@pytest.mark.parametrize("amount", ["0.25", "2"])
def test_a_share_of_a_gpu_or_several_are_refused_before_any_work(spark, command, synthetic, tmp_path, request, amount):
    synthetic(20).to_csv(tmp_path / "in.csv")
    conf, key = spark.sparkContext._conf._jconf, "spark.task.resource.gpu.amount"
    conf.set(key, amount)
    request.addfinalizer(lambda: conf.remove(key))
    printed = command("train", "--input", tmp_path / "in.csv", "--output", tmp_path / "out", "--workers", 2, code=2)
    assert f"{key} is {amount}. Set it to 1." in printed


@pytest.mark.parametrize("launcher", LAUNCHERS)
@pytest.mark.parametrize("architecture", ["rsbe", "cnn-rnn-lstm"])
def test_two_workers_give_one_workers_weights(spark, command, synthetic, small, tmp_path, launcher, architecture):
    synthetic(300).to_csv(tmp_path / "in.csv")
    (tmp_path / "recipe.yaml").write_text(json.dumps(small | NO_DROPOUT | {"architecture": architecture}))
    recipe = "--config", tmp_path / "recipe.yaml"
    command("prepare", "--input", tmp_path / "in.csv", "--output", tmp_path / "prepared", *recipe)
    command("train", "--input", tmp_path / "prepared", "--output", tmp_path / "one", *recipe)
    command(
        "train",
        "--input",
        tmp_path / "in.csv",
        "--output",
        tmp_path / "two",
        *recipe,
        "--workers",
        2,
        "--launcher",
        launcher,
    )
    assert largest_gap(tmp_path / "one", tmp_path / "two") < 1e-4
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_a_killed_worker_ends_the_job_and_the_rerun_gives_one_workers_rsbe(
    cluster, prepared, command, small, tmp_path, launcher
):
    master, workers = cluster
    (tmp_path / "recipe.yaml").write_text(json.dumps(small | NO_DROPOUT | {"epochs": 12}))
    arguments = "--input", prepared, "--config", tmp_path / "recipe.yaml"
    command("train", *arguments, "--output", tmp_path / "one")
    arguments += "--output", tmp_path / "two", "--workers", 2, "--launcher", launcher

    job, checkpoint, sizes = submit(master, "train", *arguments), tmp_path / ".two.checkpoint", set()
    while len(sizes) < 2:  # The driver writes the first checkpoint, and a worker the second.
        assert job.poll() is None, job.stdout.read()
        sizes |= {checkpoint.stat().st_size} if checkpoint.exists() else set()
        time.sleep(0.005)
    processes_of(workers[1], "gloo_exec_fn" if launcher == "horovod" else "train.py")[-1].kill()
    assert "A worker failed" in job.communicate(timeout=240)[0]
    assert job.returncode == 1
    assert not (tmp_path / "two").exists()

    printed = finish(submit(master, "train", *arguments))
    assert f"Training on 2 CPU workers, with the {launcher} launcher" in printed
    assert "Resuming after epoch" in printed
    assert largest_gap(tmp_path / "one", tmp_path / "two") < 1e-4

    scoring = (
        "--input",
        prepared.with_name("labelled.csv"),
        "--model",
        tmp_path / "two",
        "--output",
        tmp_path / "scores",
    )
    assert "Wrote 500 rows" in finish(submit(master, "score", *scoring))
    assert set(pd.read_parquet(tmp_path / "scores").status) == {"ok"}
