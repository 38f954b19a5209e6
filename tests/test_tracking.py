import logging
from importlib.metadata import version
from pathlib import Path

import mlflow
import pandas as pd
import pytest

import rsbe
from rsbe.tracking import log_run
from tests.model.test_folder import EXPECTED, STORED


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mlflow.set_tracking_uri(f"sqlite:///{tmp_path}/mlflow.db")
    yield
    mlflow.set_tracking_uri(None)


def test_a_run_is_logged_and_its_model_loads_from_the_registry(store, synthetic, small):
    table = synthetic(200)
    detector = rsbe.train(table, **small | {"epochs": 2})
    run = mlflow.last_active_run()
    assert run.data.params["epochs"] == "2"
    assert run.data.metrics["threshold"] == detector.threshold
    mlflow.register_model(f"runs:/{run.info.run_id}/model", "reviews")
    assert rsbe.load("models:/reviews/1").model_id == detector.model_id
    assert mlflow.pyfunc.load_model("models:/reviews/1").predict(table[["text"]]).equals(detector.predict(table.text))
    with pytest.raises(rsbe.RsbeError, match="cannot find models:/other/1"):
        rsbe.load("models:/other/1")


def test_a_model_that_an_earlier_release_logged_still_scores():
    expected = EXPECTED["v2-rsbe-plus"]
    scores = mlflow.pyfunc.load_model(str(STORED / "v2-mlflow")).predict(
        pd.DataFrame({"text": list(expected["scores"])})
    )
    assert set(scores.model_id) == {expected["model_id"]}
    assert list(scores.fake_probability) == pytest.approx(list(expected["scores"].values()), abs=0.01)


@pytest.fixture
def logged(store, detector):
    """The address of a model that training logged."""
    log_run(detector._model)
    return f"runs:/{mlflow.last_active_run().info.run_id}/model"


def test_predict_takes_a_dict_of_one_text_or_of_many(logged, detector, synthetic):
    texts, model = list(synthetic(3).text), mlflow.pyfunc.load_model(logged)
    assert model.predict({"text": texts}).equals(detector.predict(texts))
    assert model.predict({"text": texts[0]}).equals(detector.predict(texts[:1]))
    assert model.predict({"text": []}).empty


def test_spark_udf_takes_reviews_that_are_not_scored(spark, synthetic):
    texts = [synthetic(1).text[0], "Too short", None]
    score = mlflow.pyfunc.spark_udf(spark, str(STORED / "v2-mlflow"))
    frame = spark.createDataFrame([(text,) for text in texts], "text string").coalesce(1)
    scored, *others = frame.select(score("text").alias("scores")).select("scores.*").collect()
    assert scored.status == "ok" and 0 < scored.fake_probability < 1
    assert [row[:3] for row in others] == [(None, False, "too_short"), (None, False, "empty")]


def test_a_logged_model_brings_what_it_needs(logged):
    folder = Path(mlflow.artifacts.download_artifacts(logged))
    pinned = dict(line.split("==") for line in (folder / "requirements.txt").read_text().split())
    assert pinned["polars"] == version("polars") and "rsbe" not in pinned and "pyspark" not in pinned
    assert "+" not in pinned["torch"]
    assert (folder / "code" / "rsbe" / "tracking.py").is_file()


def test_logging_uses_nothing_deprecated(store, detector, caplog):
    logger = logging.getLogger("mlflow")
    logger.addHandler(caplog.handler)
    try:
        log_run(detector._model)
    finally:
        logger.removeHandler(caplog.handler)
    assert mlflow.last_logged_model().name == "model" and "artifact_path" not in caplog.text
