import json
import os
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

import rsbe
from rsbe.cli import main

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")
os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
# The tests' JVMs end before the optimising compiler pays for itself, and it takes two fifths of their time.
os.environ["JAVA_TOOL_OPTIONS"] = "-XX:TieredStopAtLevel=1"

SMALL = {"embedding_size": 24, "hidden_size": 16, "dense_size": 16, "epochs": 8, "dropout": 0.1, "word_dropout": 0.1}
COMMON = "the a we it was room hotel staff bed stay night and very had our for with in to of".split()
HINTS = {True: "amazing luxury perfect husband vacation".split(), False: "elevator parking block floor small".split()}


def make_reviews(count, seed=0):
    """Strings of random words, in which a few words hint at the label."""
    rng = np.random.default_rng(seed)

    def sentence(fake):
        hints = HINTS[fake if rng.random() < 0.9 else not fake]
        words = [rng.choice(hints if rng.random() < 0.25 else COMMON) for _ in range(rng.integers(5, 12))]
        return " ".join(words).capitalize() + "."

    fakes = [number % 2 == 0 for number in range(count)]
    texts = [" ".join(sentence(fake) for _ in range(rng.integers(1, 6))) for fake in fakes]
    return pd.DataFrame({"text": texts, "label": np.where(fakes, "deceptive", "truthful")})


@pytest.fixture(scope="session")
def synthetic():
    return make_reviews


@pytest.fixture(scope="session")
def small():
    return SMALL


@pytest.fixture(scope="session")
def small_recipe(tmp_path_factory):
    path = tmp_path_factory.mktemp("recipes") / "small.yaml"
    path.write_text(json.dumps(SMALL | {"vocabulary_size": 100}))
    return path


@pytest.fixture(scope="session")
def detector():
    return rsbe.train(make_reviews(1_200), **SMALL)


@pytest.fixture(scope="session")
def model_folder(detector, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models") / "small"
    detector.save(folder)
    return folder


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    from rsbe.spark.session import spark_session

    conf = {"spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")), "spark.sql.shuffle.partitions": "2"}
    with spark_session("local[2]", conf) as session:
        yield session


@pytest.fixture
def command(capsys):
    """Run `rsbe ...` in this process, and give what it printed."""

    def run(*arguments, code=0):
        returned = main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert returned == code, printed.err
        return printed.out + printed.err

    return run
