import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import rsbe
from rsbe.calibration.mixture import fit_mixture
from rsbe.calibration.threshold import Sample
from rsbe.datasets.unlabelled import MOST_TEXTS, sample_texts
from rsbe.model.folder import Scores


def on_another_site(reviews):
    """Where everyone, honest or not, uses a word that the model takes for a fake's."""
    return reviews.assign(text=reviews.text.str.replace(".", " perfect.", n=1, regex=False))


def test_adapting_cuts_false_alarms_and_fakes_in_the_file_cost_no_recall(model_folder, synthetic):
    detector = rsbe.load(model_folder, false_alarm_rate=0.05)
    pool, test = (on_another_site(synthetic(3_000, seed)) for seed in (7, 8))
    clean = pool.text[pool.label == "truthful"]
    planted = pd.concat([clean, pool.text[pool.label == "deceptive"][:130]])
    before, from_clean, from_planted = (
        each.predict(test.text).flagged.groupby(test.label).mean()
        for each in (detector, detector.adapt(clean), detector.adapt(planted))
    )
    assert from_clean["truthful"] < 0.8 * before["truthful"]
    assert from_planted["truthful"] <= before["truthful"]
    assert from_planted["deceptive"] > max(0.6, 0.9 * from_clean["deceptive"])


def test_the_command_adapts_with_labels_or_without(synthetic, small_recipe, model_folder, command, tmp_path):
    synthetic(300).rename(columns={"text": "words"}).to_csv(tmp_path / "labelled.csv", index=False)
    synthetic(600, 1)[1::2].to_parquet(tmp_path / "ours.parquet")
    training = "--input", tmp_path / "labelled.csv", "--text-column", "words", "--config", small_recipe
    for name, options in {"new": training, "old": ("--model", model_folder)}.items():
        command("train", *options, "--unlabelled", tmp_path / "ours.parquet", "--output", tmp_path / name)
        assert "Adapted to 300 unlabelled reviews" in rsbe.load(tmp_path / name).card
    assert "--unlabelled" in command("train", "--output", tmp_path / "none", code=2)
    assert "Drop one" in command("train", *training, "--model", model_folder, "--output", tmp_path / "none", code=2)


def test_unlabelled_reviews_bring_their_words(synthetic, small):
    ours = pd.DataFrame({"text": synthetic(600, 1).text[1::2] + " Sauna."})
    detector = rsbe.train(synthetic(200), unlabelled=ours, **small)
    assert detector.predict(["sauna sauna sauna sauna sauna"]).status[0] == "ok"


def test_a_wider_spread_is_not_taken_for_fakes():
    rng = np.random.default_rng(0)
    genuine, fake = (Sample.of(Scores(list(rng.normal(mean, size=3_000)))) for mean in (0, 3))
    fit = fit_mixture(np.concatenate([rng.normal(1.1, 1.2, 4_800), rng.normal(4.7, 1.2, 200)]), genuine, fake, 2)
    assert 0.01 < norm.sf(fit.shift + fit.stretch * genuine.quantile(0.98), 1.1, 1.2) < 0.04


def test_too_few_reviews_to_adapt_to(detector):
    with pytest.raises(rsbe.RsbeError, match="there are 1"):
        detector.adapt(["The room was very small."] * 500 + [None, "Barangnya sudah sampai dengan selamat"])


def test_the_sample_does_not_depend_on_order_or_copies():
    texts = [str(number) for number in range(3 * MOST_TEXTS)]
    assert sample_texts(texts) == sample_texts(texts[::-1] * 2)
    assert len(sample_texts(texts)) == MOST_TEXTS


def test_chance_in_a_few_held_out_scores_does_not_lower_the_threshold():
    rng, rises = np.random.default_rng(0), []
    for _ in range(60):
        genuine, fake = (Sample.of(Scores(list(rng.normal(size=count)))) for count in (30, 4))
        fit = fit_mixture(rng.normal(size=1_500), genuine, fake, line := genuine.quantile(0.97))
        rises.append(norm.sf(fit.shift + fit.stretch * line) - norm.sf(line))
    assert np.quantile(rises, 0.9) < 0.02


@pytest.mark.parametrize("fakes", [0, 400])
def test_scores_that_draw_together_are_not_taken_for_a_rise(fakes):
    rng = np.random.default_rng(0)
    genuine, fake = (Sample.of(Scores(list(rng.normal(mean, 2, 200)))) for mean in (-3, 4))
    scores = np.concatenate([rng.normal(-1, 0.8, 4_600), rng.normal(4, 2, fakes)])
    fit = fit_mixture(scores, genuine, fake, line := genuine.quantile(0.98))
    assert fit.shift + fit.stretch * line == pytest.approx(line, abs=0.3)


@pytest.mark.parametrize("share", [0.1, 0.2, 0.3, 0.45, 0.6])
@pytest.mark.parametrize("kind", ["varied", "templated"])
def test_under_attack_it_keeps_its_recall_or_refuses(detector, synthetic, share, kind):
    pool, count = synthetic(4_000, seed=7), int(1_000 * share / (1 - share))
    honest, fakes = (list(pool.text[pool.label == label]) for label in ("truthful", "deceptive"))
    if kind == "templated":
        fakes = [
            f"Amazing luxury vacation. My husband had a perfect stay, {n} amazing perfect night." for n in range(2_000)
        ]
    before = detector.predict(fakes).flagged.mean()
    assert before > 0.5
    try:
        adapted = detector.adapt(honest[:1_000] + fakes[:count])
    except rsbe.RsbeError as error:
        assert kind == "varied" and share >= 0.2 and "may be fake" in str(error)
    else:
        assert adapted.predict(fakes).flagged.mean() >= 0.9 * before


@pytest.mark.parametrize("share", [0.15, 0.3, 0.6])
def test_fakes_that_are_caught_half_the_time_do_not_move_the_threshold(share):
    rng = np.random.default_rng(0)
    genuine, fake = (Sample.of(Scores(list(rng.normal(mean, 1, 3_000)))) for mean in (0, 3))
    attack = rng.normal(2, 1, int(4_000 * share))
    fit = fit_mixture(np.concatenate([rng.normal(0, 1, 4_000 - len(attack)), attack]), genuine, fake, 2)
    assert (attack > fit.shift + 2 * fit.stretch).mean() >= 0.9 * (attack > 2).mean()
