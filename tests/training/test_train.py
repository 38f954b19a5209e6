from functools import partial

import numpy as np
import pandas as pd
import pytest
import torch
from torch.optim.optimizer import register_optimizer_step_post_hook

import rsbe
from rsbe.calibration.probability import calibrate
from rsbe.config import make_settings
from rsbe.datasets.batches import Examples, shuffled_batches
from rsbe.datasets.corpus import InMemory
from rsbe.datasets.labels import LabelledColumns
from rsbe.datasets.splits import folds, inseparable
from rsbe.evaluation.metrics import measure
from rsbe.model.folder import HeldOut, Model, Scores
from rsbe.networks.architectures import build
from rsbe.text.tokenise import tokenise
from rsbe.training.loop import Feed, fit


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
    texts = [f"this is text number {n}" for n in range(100)] + ["This is TEXT  number 0", "this is text number 50"]
    groups = [f"g{n // 5}" for n in range(100)] + ["g7", None]
    units, fake = inseparable(tokenise(texts).reviews, groups), np.arange(102) % 2 == 0
    tests = [set(test) for _, test in folds(fake, units, 5, seed=0)]
    assert sorted(row for test in tests for row in test) == list(range(102))
    for together in ({0, 4, 100}, {35, 39}, {50, 54, 101}):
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
        held_out = HeldOut(*(Scores(rng.normal(mean, size=1_000).tolist()) for mean in (0, 2)))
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
    expected["precision_in_top_1%"] = 100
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


@pytest.mark.parametrize("stock", ["Great!", "We had a very small room in the hotel."])
def test_a_text_that_every_group_has_joins_no_groups(synthetic, small, stock):
    table = synthetic(400).assign(hotel=np.arange(400) // 10)
    table = pd.concat([table, pd.DataFrame({"text": stock, "label": "truthful", "hotel": range(40)})])
    units = inseparable(tokenise(table.text).reviews, list(table.hotel))
    assert len(set(units)) == 40
    assert len(set(units[400:])) == (40 if stock == "Great!" else 1)
    assert rsbe.train(table, group_column="hotel", **small | {"epochs": 1}).predict(table.text[:1]).status[0] == "ok"


def test_a_small_calibration_set_seldom_gives_half_as_many_false_alarms_again():
    from scipy.stats import norm

    rng, rates = np.random.default_rng(0), []
    for _ in range(200):
        rule = calibrate(HeldOut(*(Scores(rng.normal(mean, size=100).tolist()) for mean in (0, 2))), np.ones(9), 0.02)
        rates.append(norm.sf((np.log(rule.threshold / (1 - rule.threshold)) - rule.intercept) / rule.slope))
    assert np.mean(np.array(rates) > 0.03) < 0.1


def test_the_weights_that_are_kept_are_a_running_average(synthetic, small):
    examples = Examples(tokenise(synthetic(64).text).reviews, np.arange(64) % 2 == 0)
    settings = make_settings(**small | {"architecture": "cnn", "vocabulary_size": 100, "epochs": 1, "batch_size": 1})
    network, seen = build(settings), []
    network.output.register_forward_hook(lambda layer, *_: seen.append(layer.bias.item()) if layer.training else None)
    only_fakes = Examples(examples.reviews, np.ones(64, bool))  # so that the bias only ever rises
    fit(network, Feed(InMemory(only_fakes), examples), settings)
    assert seen[20] < network.output.bias.item() < seen[-5]


@pytest.mark.parametrize("architecture", ["rsbe-plus", "cnn"])
def test_stopping_judges_at_the_base_rate_that_training_draws(synthetic, small, monkeypatch, architecture):
    feeds = []
    monkeypatch.setattr(
        "rsbe.training.train.fit", lambda network, feed, *more: feeds.append(feed) or fit(network, feed, *more)
    )
    table = synthetic(600)
    rare = pd.concat([table[table.label == "truthful"], table[table.label == "deceptive"][:60]])
    rsbe.train(rare, **small | {"architecture": architecture, "balance_classes": True, "epochs": 1})
    assert np.average(feeds[0].stopping.fake, weights=feeds[0].stopping.weights) == pytest.approx(0.5)


def read(table):
    return LabelledColumns.find(list(table), None, None, None).read(table, None)


def test_unsure_is_no_label():
    table = pd.DataFrame({"text": list("abcd"), "label": ["fake", " Unsure", "genuine", "genuine"]})
    assert (read(table).texts, read(table).from_queue) == (["a", "c", "d"], False)
    assert list(read(table.assign(sampling_weight=[2, 2, 9, 9])).weights) == [4, 9, 9]


@pytest.mark.parametrize("label", ["fake", "genuine"])
def test_moderators_decisions_may_hold_one_class(label):
    table = pd.DataFrame({"scored_text": ["'=a b", "c", "d"], "label": [label, "unsure", ""], "label_source": "queue"})
    found = read(table)
    assert (found.texts, list(found.fake), found.from_queue) == (["=a b"], [label == "fake"], True)


def test_moderators_decisions_do_not_set_the_base_rate(synthetic, small, tmp_path):
    table = synthetic(300).rename(columns={"text": "scored_text"}).assign(label_source="queue")
    rsbe.train(table, **small | {"epochs": 1}).save(tmp_path / "m")
    model = Model.load(tmp_path / "m")
    assert model.calibration.base_rate == 0.07
    assert "moderators' decisions" in model.card


def test_two_samples_of_one_site_stand_for_it_once():
    def sample(name, rows, site):
        labels = ["fake", "genuine"] * (rows // 2)
        return pd.DataFrame({"text": "t", "label": labels, "sampling_weight": site / rows, "sample_id": name})

    assert list(read(pd.concat([sample("a", 10, 1_000), sample("b", 40, 1_000)])).weights) == pytest.approx([20] * 50)
    assert read(pd.concat([sample("a", 10, 1_000), sample("b", 10, 3_000)])).weights.sum() == pytest.approx(4_000)


def test_torch_has_one_thread_while_training_and_gets_the_others_back(synthetic, small, request):
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(3)
    seen = set()
    with register_optimizer_step_post_hook(lambda *_: seen.add(torch.get_num_threads())):
        rsbe.train(synthetic(200), **small | {"epochs": 1})
    assert (seen, torch.get_num_threads()) == ({1}, 3)
