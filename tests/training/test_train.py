import numpy as np
import pandas as pd
import pytest

import rsbe
from rsbe.calibration.probability import calibrate
from rsbe.config import make_settings
from rsbe.datasets.batches import Examples, shuffled_batches
from rsbe.datasets.labels import LabelledColumns
from rsbe.datasets.splits import folds, inseparable
from rsbe.evaluation.metrics import measure
from rsbe.model.folder import HeldOut, Model, Scores
from rsbe.text.tokenise import tokenise


def test_training_learns_and_keeps_its_false_alarm_promise(detector, model_folder, synthetic):
    fresh, model = synthetic(2_000, seed=5), Model.load(model_folder)
    flagged = detector.predict(fresh.text).flagged.groupby(fresh.label).mean()
    low, high = model.calibration.false_alarm_interval
    assert low < flagged["truthful"] < high
    assert flagged["deceptive"] == pytest.approx(model.calibration.recall, abs=0.1)
    assert ((detector.predict(fresh.text).fake_probability > 0.5) == (fresh.label == "deceptive")).mean() > 0.85
    held_out = model.calibration.fake_rows + model.calibration.genuine_rows
    assert model.training["training_rows"] + model.training["stopping_rows"] + held_out == 1_200
    assert f"95% interval {low:.1%} to {high:.1%}" in detector.card


@pytest.mark.parametrize("architecture", ["rsbe-plus", "rsbe", "cnn-rnn-lstm"])
def test_the_seed_decides_the_model(synthetic, small, architecture):
    settings = small | {"epochs": 1, "architecture": architecture, "vocabulary_size": 100}
    first, again, other = (rsbe.train(synthetic(100), seed=seed, **settings).model_id for seed in (1, 1, 2))
    assert first == again != other


def test_groups_and_copies_stay_in_one_fold():
    texts = [f"text number {n}" for n in range(100)] + ["TEXT  number 0", "text number 50"]
    groups = [f"g{n // 5}" for n in range(100)] + ["g7", None]
    units, fake = inseparable(tokenise(texts).reviews, groups), np.arange(102) % 2 == 0
    tests = [set(test) for _, test in folds(fake, units, 5, seed=0)]
    assert sorted(row for test in tests for row in test) == list(range(102))
    for together in ({0, 4, 100, 35, 39}, {50, 54, 101}):
        assert any(together <= test for test in tests)


def test_folds_are_stratified():
    fake = np.arange(500) < 100
    assert [(len(test), fake[test].sum()) for _, test in folds(fake, np.arange(500), 5, seed=0)] == [(100, 20)] * 5


def test_an_epoch_holds_each_review_once(synthetic):
    examples = Examples(tokenise(synthetic(333).text).reviews, fake=np.arange(333))
    batches = shuffled_batches(examples, make_settings(balance_classes=False), np.random.default_rng(0))
    assert sorted(np.concatenate([batch.fake for batch in batches])) == list(range(333))


def test_a_balanced_epoch_draws_both_classes_equally(synthetic):
    examples = Examples(tokenise(synthetic(100).text).reviews, np.arange(100) < 10)
    epoch = Examples.concatenate(
        list(shuffled_batches(examples, make_settings(balance_classes=True), np.random.default_rng(0)))
    )
    assert (len(epoch), epoch.fake.sum()) == (100, 50)


def test_the_interval_covers_the_true_false_alarm_rate():
    from scipy.stats import norm

    rng, covered, rates = np.random.default_rng(0), 0, []
    for _ in range(200):
        held_out = HeldOut(*(Scores(rng.normal(mean, size=200).tolist()) for mean in (0, 2)))
        rule = calibrate(held_out, np.ones(400), 0.02)
        rates.append(norm.sf((np.log(rule.threshold / (1 - rule.threshold)) - rule.intercept) / rule.slope))
        covered += rule.false_alarm_interval[0] < rates[-1] < rule.false_alarm_interval[1]
    assert covered >= 182
    assert np.mean(rates) == pytest.approx(0.02, abs=0.002)


def test_measures():
    fake = np.array([True, True, True, False, False])
    found = measure(fake, np.array([0.95, 0.35, np.nan, 0.65, 0.05]))
    expected = {"accuracy": 40, "balanced_accuracy": 125 / 3, "precision": 50, "recall": 100 / 3, "f1": 40}
    expected |= {"false_alarm_rate": 50, "roc_auc": 75, "pr_auc": 250 / 3, "calibration_error": 35}
    assert found == pytest.approx(expected)


def read_labels(labels, fake_label, column="label"):
    table = pd.DataFrame({"text": "some text", column: labels})
    return LabelledColumns.find(list(table), None, None, None).read(table, fake_label).fake.tolist()


@pytest.mark.parametrize(
    ("labels", "fake_label"),
    [
        (["Deceptive", " deceptive ", "TRUTHFUL"], None),
        (["TRUE", "true", "False"], True),
        (["1.0", "1", "0"], 1),
        ([1.0, 1.0, 0.0], "1"),
        ([True, True, False], "TRUE"),
        (["CG", "cg", "OR"], "CG"),
    ],
)
def test_labels_as_people_spell_them(labels, fake_label):
    assert read_labels(labels, fake_label) == [True, True, False]


@pytest.mark.parametrize(
    ("labels", "fake_label", "message"),
    [
        (["a", "a"], "a", "only one class"),
        (["a", "b", "c"], "a", r"more than two values: .*'c' \(1\)"),
        (["a", "b", None, " "], "a", "empty in 2 rows"),
        (["a", "b"], "x", "No row has the label 'x'"),
        ([0, 1], None, "Which label marks a fake"),
    ],
)
def test_bad_labels(labels, fake_label, message):
    with pytest.raises(rsbe.RsbeError, match=message):
        read_labels(labels, fake_label)


@pytest.mark.parametrize("texts", [None, "short"])
def test_too_few_examples(synthetic, texts):
    table = synthetic(6)
    with pytest.raises(rsbe.RsbeError, match="Too few examples"):
        rsbe.train(table.assign(text=texts or table.text))
