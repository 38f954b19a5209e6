import numpy as np
import pandas as pd
import pytest

import rsbe
from rsbe.calibration.length import Scored, evened, fit_lengths
from tests.conftest import COMMON, HINTS

BANDS = {(5, 10): 2_000, (11, 20): 2_000, (21, 50): 2_000, (51, 100): 1_000, (101, 200): 1_000}


def reviews(rng, count, least, most, fake):
    """Each word is a faint hint, so that a short review's score swings widely."""
    own, others = HINTS[fake], HINTS[not fake]
    words = [*COMMON, *own * 2, *others]
    sentences = (rng.choice(words, rng.integers(least, most + 1)) for _ in range(count))
    return [
        ". ".join(" ".join(each[start : start + 9]) for start in range(0, len(each), 9)) + "." for each in sentences
    ]


@pytest.mark.parametrize("architecture", ["rsbe-plus", "rsbe", "cnn", "lstm"])
def test_the_false_alarm_rate_holds_at_lengths_that_training_never_saw(small, architecture):
    rng = np.random.default_rng(0)
    texts = reviews(rng, 600, 40, 70, True) + reviews(rng, 600, 40, 70, False)
    table = pd.DataFrame({"text": texts, "label": ["fake"] * 600 + ["real"] * 600})
    settings = small | {"architecture": architecture, "epochs": 4, "vocabulary_size": 100, "learning_rate": 0.01}
    detector = rsbe.train(table, false_alarm_rate=0.05, **settings)
    for (least, most), count in BANDS.items():
        scores = detector.predict(reviews(rng, count, least, most, False))
        assert scores.flagged.mean() <= 1.5 * 0.05, (least, most)
        assert scores.flagged.equals(scores.fake_probability > detector.threshold)
    assert detector.predict(reviews(rng, 300, 40, 70, True)).flagged.mean() > 0.3


def test_long_reviews_get_their_share_of_the_false_alarms_too():
    rng = np.random.default_rng(0)

    def genuine(count):
        lengths = np.exp(rng.uniform(np.log(5), np.log(400), count)).astype(np.int64)
        return Scored(rng.normal(-np.log(lengths), 5 / np.sqrt(lengths)), lengths, np.ones(count))

    lines, fresh = fit_lengths(genuine(20_000), genuine(2_000), 0.02), genuine(100_000)
    scores = evened(fresh.log_odds, fresh.lengths, lines)
    rates = pd.Series(scores > np.quantile(scores, 0.98)).groupby(np.digitize(fresh.lengths, [11, 21, 51, 101])).mean()
    assert list(rates) == pytest.approx([0.02] * 5, abs=0.007)
