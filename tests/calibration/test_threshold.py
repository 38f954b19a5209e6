import numpy as np
import pandas as pd
import pytest

import rsbe
from rsbe.model.folder import Model
from tests.model.test_folder import STORED


@pytest.fixture(scope="module")
def fresh(synthetic):
    return synthetic(3_000, seed=5)


def test_another_false_alarm_rate_moves_the_threshold_alone(detector, model_folder, fresh):
    loose = rsbe.load(model_folder, false_alarm_rate=0.2)
    before, after = detector.predict(fresh.text), loose.predict(fresh.text)
    assert after.fake_probability.equals(before.fake_probability)
    assert after.flagged[fresh.label == "truthful"].mean() == pytest.approx(0.2, abs=0.08)
    assert loose.model_id != detector.model_id == rsbe.load(model_folder, false_alarm_rate=0.02).model_id


@pytest.mark.parametrize("folder", [None, STORED / "v1-rsbe"])
def test_a_prevalence_follows_bayes_and_changes_no_flag(model_folder, fresh, folder, tmp_path):
    folder = folder or model_folder
    rare, base_rate = rsbe.load(folder, prevalence=0.07), Model.load(folder).calibration.base_rate
    before, after = rsbe.load(folder).predict(fresh.text).dropna(), rare.predict(fresh.text).dropna()
    fake, genuine = before.fake_probability * 0.07 / base_rate, (1 - before.fake_probability) * 0.93 / (1 - base_rate)
    np.testing.assert_allclose(after.fake_probability.astype(float), (fake / (fake + genuine)).astype(float), atol=1e-9)
    assert after.flagged.equals(before.flagged)
    rare.save(tmp_path / "rare")
    assert rsbe.load(tmp_path / "rare").model_id == rare.model_id != before.model_id.iloc[0]


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"prevalence": 7}, "such as 0.05 for 5%"),
        ({"false_alarm_rate": 0}, "above 0"),
        ({"false_alarm_rate": float("nan")}, "above 0"),
        ({"false_alarm_rate": 0.001}, r"cannot promise a false-alarm rate under 0\.006"),
    ],
)
def test_a_rate_that_cannot_be_kept_is_refused(model_folder, option, message):
    with pytest.raises(rsbe.RsbeError, match=message):
        rsbe.load(model_folder, **option)


def test_a_model_without_held_out_scores_says_so():
    with pytest.raises(rsbe.RsbeError, match="format 1"):
        rsbe.load(STORED / "v1-rsbe", false_alarm_rate=0.05)


def test_the_command_takes_both(model_folder, fresh, spark, command, tmp_path):
    fresh[:50].to_csv(tmp_path / "in.csv", index=False)
    options = "--model", model_folder, "--false-alarm-rate", 0.1, "--prevalence", 0.07
    command("score", "--input", tmp_path / "in.csv", "--output", tmp_path / "out.csv", *options)
    expected = rsbe.load(model_folder, false_alarm_rate=0.1, prevalence=0.07).predict(fresh.text[:50])
    found = pd.read_csv(tmp_path / "out.csv", dtype={"model_id": str})
    assert list(found.model_id) == list(expected.model_id)
    assert list(found.flagged) == list(expected.flagged)


@pytest.mark.parametrize("own", [True, False])
def test_a_saved_card_gives_the_id_and_threshold_that_were_saved(model_folder, tmp_path, own):
    before = rsbe.load(folder := model_folder if own else None)
    rsbe.load(folder, false_alarm_rate=0.1, prevalence=0.2).save(tmp_path / "m")
    after = rsbe.load(tmp_path / "m")
    assert after.card.startswith(f"# Fake-review detector {after.model_id}")
    assert f"| {after.threshold:.4f} |" in after.card
    assert before.model_id not in after.card
    assert [line for line in after.card.splitlines() if line.startswith("## ")] == [
        line for line in before.card.splitlines() if line.startswith("## ")
    ]


def test_the_starter_assumes_a_real_site_s_share_of_fakes():
    assert Model.load().calibration.base_rate == 0.07
    assert rsbe.load().predict(["Would not pair with my phone at all"]).fake_probability[0] < 0.3
