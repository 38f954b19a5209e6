import numpy as np
import pandas as pd
import pytest

import rsbe
from rsbe.analysis.sample import allocate
from rsbe.calibration.probability import calibrate
from rsbe.calibration.threshold import logit
from rsbe.datasets.labels import LabelledColumns
from rsbe.evaluation.intervals import intervals
from rsbe.model.folder import HeldOut, Model, Scores


def test_from_a_sample_to_estimates_and_a_model(scores, model_folder, small_recipe, command, tmp_path):
    command("sample", "--input", scores, "--output", tmp_path / "sample.csv", "--size", 300)
    sample, corpus = pd.read_csv(tmp_path / "sample.csv"), pd.read_parquet(scores)
    assert list(sample) == [
        "text",
        "earlier_label",
        "product_id",
        "user_id",
        "stars",
        "date",
        "label",
        "sampling_weight",
        "model_id",
        "sample_id",
    ]
    assert len(sample) == 300
    assert sample.label.isna().all()
    assert sample.sampling_weight.sum() == pytest.approx(corpus.flagged.notna().sum(), abs=0.1)
    assert abs(sample.sampling_weight.corr(pd.Series(range(300)))) < 0.2

    # As a spreadsheet in Europe saves it.
    sample.assign(label=sample.earlier_label).to_csv(tmp_path / "done.csv", index=False, sep=";", decimal=",")
    assert "drawn by the scores of model" in command("evaluate", "--input", tmp_path / "done.csv", code=2)
    printed = command("evaluate", "--input", tmp_path / "done.csv", "--model", model_folder, "--prevalence", 0.07)
    [line] = [line.split() for line in printed.splitlines() if line.startswith("false_alarm_rate")]
    truth = 100 * corpus.flagged[corpus.label == "truthful"].astype(float).mean()
    assert float(line[2]) == pytest.approx(truth, abs=0.1)
    assert float(line[3]) < truth < float(line[4])
    options = "--input", tmp_path / "done.csv", "--output", tmp_path / "model", "--config", small_recipe
    assert "without --workers" in command("train", *options, "--workers", 1, "--launcher", "torch", code=2)


def test_a_csv_result_is_read_back_as_it_was_scored(synthetic, model_folder, command, tmp_path):
    synthetic(60).assign(title="- A perfect stay", product="-x").to_csv(tmp_path / "in.csv", index=False)
    options = "--model", model_folder, "--text-column", "title", "text"
    command("score", "--input", tmp_path / "in.csv", "--output", tmp_path / "scores.csv", *options)
    command("rollup", "--input", tmp_path / "scores.csv", "--output", tmp_path / "products.jsonl", *options)
    assert list(pd.read_json(tmp_path / "products.jsonl", lines=True)["product"]) == ["-x"]
    command("sample", "--input", tmp_path / "scores.csv", "--output", tmp_path / "sample.csv", *options)
    sample = pd.read_csv(tmp_path / "sample.csv").assign(label="genuine")
    assert sample.scored_text.str.startswith("'- A perfect").all()
    assert LabelledColumns.find(list(sample), None, None, None).read(sample, None).texts == list(
        "- A perfect stay " + sample.text
    )
    sample.to_csv(tmp_path / "done.csv", index=False)
    assert "0 of them fake" in command("evaluate", "--input", tmp_path / "done.csv", "--model", model_folder)


def test_the_threshold_of_a_weighted_sample_rests_on_its_dense_tail():
    rng, edges = np.random.default_rng(0), np.array([0, 0.72, 0.91, 0.96, 0.98, 1])
    levels, weights = rng.uniform(edges[:-1], edges[1:], (10, 5)), np.tile(np.diff(edges), 10)
    rule = calibrate(HeldOut(Scores(list(levels.ravel()), list(weights)), Scores([2.0, 3.0])), np.ones(9), 0.02)
    true_rate = 1 - (logit(rule.threshold) - rule.intercept) / rule.slope
    assert rule.false_alarm_interval[0] < true_rate < rule.false_alarm_interval[1] < 0.04


def test_training_takes_its_base_rate_from_the_weights(synthetic, small, tmp_path):
    table = synthetic(600)
    rsbe.train(table.assign(sampling_weight=np.where(table.label == "truthful", 19, 1)), **small).save(tmp_path / "m")
    assert Model.load(tmp_path / "m").calibration.base_rate == pytest.approx(0.05, abs=0.01)


def test_training_follows_the_heavier_rows(synthetic, small):
    true, swapped = synthetic(400), synthetic(800, seed=1)
    swapped["label"] = swapped.label.map({"truthful": "deceptive", "deceptive": "truthful"})
    detector = rsbe.train(pd.concat([true.assign(sampling_weight=50), swapped.assign(sampling_weight=1)]), **small)
    fresh = synthetic(400, seed=2)
    assert ((detector.predict(fresh.text).fake_probability > 0.5) == (fresh.label == "deceptive")).mean() > 0.7


def test_an_unfinished_sample_still_stands_for_the_corpus():
    table = pd.DataFrame({"text": "t", "label": ["fake", "", "real", None, "real"], "sampling_weight": [2, 2, 9, 9, 9]})
    columns = LabelledColumns.find(list(table), None, None, None)
    assert list(columns.read(table, None).weights) == [4, 13.5, 13.5]
    with pytest.raises(rsbe.RsbeError, match="is 2 has a label"):
        columns.read(table[1:], None)
    with pytest.raises(rsbe.RsbeError, match="numbers above 0"):
        columns.read(table.assign(sampling_weight="-1"), None)


def test_small_strata_give_their_share_to_the_others():
    assert list(allocate(np.array([1_000, 3, 500, 40]), 200)) == [79, 3, 78, 40]


def test_the_intervals_cover_the_corpus_s_precision_and_recall():
    rng, sizes, rates = np.random.default_rng(0), np.array([75, 20, 5, 2.1, 2]), np.array([0.005, 0.05, 0.25, 0.5, 0.9])
    fakes, stratum = sizes * rates, np.arange(5).repeat(80)
    truth = 100 * fakes[3:].sum() / np.array([sizes[3:].sum(), fakes.sum()])
    found = [intervals(rng.random(400) < rates[stratum], stratum >= 3, sizes[stratum]).values[:2] for _ in range(100)]
    assert (
        np.sum([(low < truth) & (truth < high) for low, high in np.transpose(found, (0, 2, 1))], axis=0) >= 90
    ).all()


def test_a_second_sample_leaves_out_what_is_labelled_but_not_what_is_unsure(scores, command, tmp_path):
    command("sample", "--input", scores, "--output", tmp_path / "one.csv", "--size", 300)
    first = pd.read_csv(tmp_path / "one.csv").drop_duplicates("text")
    first.assign(label=np.where(first.index < 200, "genuine", "Unsure")).to_csv(tmp_path / "one.csv", index=False)
    assert "labels filled in" in command(
        "sample", "--input", scores, "--output", tmp_path / "one.csv", "--overwrite", code=2
    )
    command(
        "sample", "--input", scores, "--output", tmp_path / "two.csv", "--size", 300, "--exclude", tmp_path / "one.csv"
    )
    second = pd.read_csv(tmp_path / "two.csv")
    again = first.text.isin(second.text)
    assert (again[first.index < 200].sum(), len(second)) == (0, 300)
    assert again.any()
    assert second.sample_id[0] != first.sample_id[0]
