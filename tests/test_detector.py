import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import rsbe

ORDINARY = "The room was very small and we had our bed in the hotel elevator."


def test_every_text_gets_a_status():
    statuses = {
        ORDINARY: "ok",
        ORDINARY * 16_000: "truncated",
        None: "empty",
        np.nan: "empty",
        " \n\u200b<br />": "empty",
        "👍" * 50: "too_short",
        "x" * 1_000_000: "too_short",
        42: "too_short",
        "这家酒店的房间非常干净": "unknown_language",
        "Barangnya sudah sampai dengan selamat dan kualitasnya bagus": "unknown_language",
    }
    scores = rsbe.load().predict(list(statuses))
    assert list(scores) == ["fake_probability", "flagged", "status", "model_id"]
    assert list(scores.status) == list(statuses.values())
    assert scores.fake_probability[:2].between(0, 1).all()
    assert list(scores.fake_probability.isna()) == list(scores.flagged.isna()) == [False] * 2 + [True] * 8


def test_predict_keeps_the_index_and_flags_above_the_threshold(detector, synthetic):
    texts = synthetic(50).text.set_axis(range(100, 50, -1))
    scores = detector.predict(texts, prefix="a_")
    assert scores.index.equals(texts.index)
    assert scores.a_flagged.equals(scores.a_fake_probability > detector.threshold)
    assert detector.predict([]).dtypes.equals(detector.predict(texts).dtypes)
    assert pickle.loads(pickle.dumps(detector)).predict(texts, prefix="a_").equals(scores)


@pytest.mark.parametrize("texts", [ORDINARY, pd.DataFrame({"text": [ORDINARY]}), [b"bytes"], [["nested"]], None])
def test_predict_refuses_what_is_not_texts(detector, texts):
    with pytest.raises(rsbe.RsbeError, match="predict takes"):
        detector.predict(texts)


def test_predict_needs_no_pyspark():
    script = (
        f"import sys; sys.modules['pyspark'] = None; import rsbe; print(rsbe.load().predict([{ORDINARY!r}]).status[0])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "ok\n"


@pytest.mark.parametrize("setting", [{"epoch": 3}, {"epochs": 0}, {"hidden_size": 20}, {"architecture": "cnn-gru"}])
def test_bad_settings_are_named(synthetic, setting):
    with pytest.raises(rsbe.RsbeError, match=f"Bad setting: [^.]*.{{0,3}}{next(iter(setting))}"):
        rsbe.train(synthetic(10), **setting)
