import json
import shutil
from dataclasses import replace
from pathlib import Path

import msgspec
import pytest

import rsbe
from rsbe.calibration.threshold import adjusted
from rsbe.model.folder import FORMAT_VERSION, STARTER, Model
from rsbe.training.adapt import adapt

STORED = Path(__file__).parents[1] / "stored"
EXPECTED = json.loads((STORED / "expected.json").read_text(encoding="utf-8"))


@pytest.fixture
def folder(model_folder, tmp_path):
    return shutil.copytree(model_folder, tmp_path / "model")


def test_a_saved_model_scores_the_same(detector, folder, synthetic):
    texts = synthetic(20).text
    assert rsbe.load(folder).predict(texts).equals(detector.predict(texts))
    assert sorted(file.name for file in folder.iterdir()) == [
        "README.md",
        "held_out.json",
        "model.json",
        "vocabulary.json",
        "weights.safetensors",
    ]


@pytest.mark.parametrize("name", ["model.json", "held_out.json", "vocabulary.json", "weights.safetensors"])
@pytest.mark.parametrize("harm", ["cut", "removed"])
def test_a_damaged_folder_is_refused_by_name(folder, name, harm):
    (folder / name).write_bytes((folder / name).read_bytes()[:-9]) if harm == "cut" else (folder / name).unlink()
    with pytest.raises(rsbe.RsbeError, match=f"{folder} is damaged: {name}"):
        rsbe.load(folder)


def test_a_newer_format_is_refused(folder):
    (folder / "model.json").write_text(json.dumps({"format_version": 99, "new": "things"}))
    with pytest.raises(rsbe.RsbeError, match=r"format version 99.*Upgrade"):
        rsbe.load(folder)


def test_the_id_follows_the_threshold_and_not_the_card(folder):
    model = Model.load(folder)
    assert replace(model, card="other").id == model.id
    assert replace(model, calibration=msgspec.structs.replace(model.calibration, threshold=0.123)).id != model.id


def test_saving_replaces_only_a_model_and_only_when_asked(detector, folder):
    with pytest.raises(rsbe.RsbeError, match="overwrite"):
        detector.save(folder)
    detector.save(folder, overwrite=True)
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(rsbe.RsbeError, match="did not write"):
        detector.save(folder, overwrite=True)
    assert (folder / "notes.txt").read_text() == "mine"
    assert [each.name for each in folder.parent.iterdir()] == ["model"]


def test_the_starter_is_small_and_says_what_it_is_not_for():
    assert sum(file.stat().st_size for file in STARTER.iterdir()) <= 15_000_000
    assert "Not fit for" in rsbe.load().card


@pytest.mark.parametrize("name", EXPECTED)
def test_a_model_of_each_released_format_still_gives_its_scores(name):
    detector, scores = rsbe.load(STORED / name), EXPECTED[name]["scores"]
    assert detector.model_id == EXPECTED[name]["model_id"]
    assert list(detector.predict(list(scores)).fake_probability) == pytest.approx(list(scores.values()), abs=0.01)


def test_a_model_of_format_1_is_saved_in_the_newest_format(tmp_path):
    name = next(name for name in EXPECTED if name.startswith("v1"))
    rsbe.load(STORED / name).save(tmp_path / "copy")
    assert json.loads((tmp_path / "copy" / "model.json").read_bytes())["format_version"] == FORMAT_VERSION
    assert rsbe.load(tmp_path / "copy").model_id == EXPECTED[name]["model_id"]


def test_a_model_remembers_its_text_columns(model_folder):
    assert Model.load(model_folder).text_columns == ["text"]
    assert Model.load(STORED / "v2-rsbe-plus").text_columns == []


def test_a_risk_model_is_kept_and_checked_and_is_no_part_of_the_id(folder, synthetic):
    plain = Model.load(folder)
    replace(plain, risk=b'{"trees": []}').save(folder, overwrite=True)
    model = Model.load(folder)
    assert (plain.risk, model.id) == (None, plain.id)
    assert adapt(adjusted(model, 0.1, 0.07), list(synthetic(600).text[1::2])).risk == b'{"trees": []}'
    (folder / "risk.json").write_text("{}")
    with pytest.raises(rsbe.RsbeError, match=r"damaged: risk\.json"):
        Model.load(folder)


def test_a_site_s_notice_is_not_scored(detector):
    notice = "The host canceled this reservation 3 days before arrival. This is an automated posting."
    scores = detector.predict([notice, "The room was very small and we had a bed.", None])
    assert list(scores.status) == ["boilerplate", "ok", "empty"]
    assert list(scores.flagged.isna()) == [True, False, True]
