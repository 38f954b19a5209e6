import mlflow
import pandas as pd
import pytest

import rsbe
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
