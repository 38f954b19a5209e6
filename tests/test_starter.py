import itertools

import msgspec
import numpy as np
import pandas as pd
import pytest
import torch

import rsbe
from rsbe.calibration.threshold import sigmoid
from rsbe.datasets.batches import Examples
from rsbe.scoring.scorer import Scorer
from rsbe.text.reviews import Reviews
from starter.build import assemble
from starter.check import disguises
from starter.generate import as_review, make_prompts
from starter.lessons import Taught, lessons
from starter.mimicry import Mimic, fit_mimic
from starter.precision import DEVICE
from starter.recipe import Fold, Recipe
from starter.sources import model_written
from starter.student import make_reader, train_student
from starter.trials import left_out, try_out
from starter.variants import Pool, draw, pick, vary
from starter.work import kept
from tests.conftest import HINTS

RECIPE = Recipe.read()
VARIATION = RECIPE.variation
PLAIN = msgspec.structs.replace(
    VARIATION, excerpt_share=0, joined_share=0, resubject_share=0, typo_share=0, unpunctuated_share=0
)


@pytest.fixture(scope="module")
def pool(synthetic):
    """Two sites, with subjects of their own. Its fakes are the longer, and only they mention an app."""
    table = synthetic(900).assign(fake=lambda table: table.label == "deceptive", source="salminen", writer="any")
    table["site"] = np.where(table.index % 4 < 2, "a", "b")
    table["subject"] = table.site.mask(table.fake, "apps")
    opening = table.subject.map(
        {"a": "The zoo was very small. ", "b": "The cafe was very small. ", "apps": "The app was very small. " * 3}
    )
    table["text"] = opening + table.text
    return Pool.of(table, make_reader(table))


def having(examples, pool, words):
    return examples.reviews.count(np.isin(examples.reviews.ids, pool.reader.vocabulary.ids_of(words)))


def test_length_does_not_give_the_label_away(pool):
    examples = draw(pool, 20_000, VARIATION, seed=0)
    for rows in (examples.reviews.lengths < 25, examples.reviews.lengths > 50):
        assert np.average(examples.fake[rows], weights=examples.weights[rows]) == pytest.approx(0.5, abs=0.05)


def test_a_subject_that_has_only_fakes_is_lent_to_genuine_reviews(pool):
    plain, varied = (draw(pool, 3_000, each, seed=0) for each in (PLAIN, VARIATION))
    assert having(plain, pool, ["app"])[~plain.fake].sum() == 0
    assert having(varied, pool, ["app"])[~varied.fake].sum() > 10


def test_a_fake_with_a_genuine_review_joined_to_it_is_a_fake(pool):
    examples = draw(pool, 500, msgspec.structs.replace(PLAIN, joined_share=1), seed=0)
    assert (having(examples, pool, ["zoo", "cafe"]) == np.where(examples.fake, 1, 2)).all()


def test_a_student_learns_its_teacher_s_scores_and_is_calibrated_on_a_site_left_out(pool, synthetic):
    out = left_out(pool.table, [Fold(["b"])], 0)
    assert set(pool.table.site[out]) == {"b"} and set(pool.table.site[~out]) == {"a"}
    examples = draw(pool.take(~out), 2_000, VARIATION, seed=0)
    teacher = 2.0 * (having(examples, pool, HINTS[True]) - having(examples, pool, HINTS[False]))
    settings = RECIPE.make_settings(batch_size=32, epochs=1, ngram_weight=0, device="cpu")
    trained = train_student(Examples(examples.reviews, sigmoid(teacher)), pool.reader, settings)
    model, tables = assemble(trained, [try_out(trained, pool.take(out))], pool, RECIPE)
    assert model.calibration.genuine_rows == (out & ~pool.table.fake).sum()
    assert "| b |" in tables and "| a |" not in tables
    fresh = synthetic(200, seed=1)
    scores = Scorer(model).score(list(fresh.text)).fake_probability
    assert ((scores > scores.median()) == (fresh.label == "deceptive")).mean() > 0.8


@pytest.mark.parametrize(
    ("answer", "review"),
    [
        (
            'Here is my take:\n\n"**Great** kettle, and it boils fast. I also like the',
            "Great kettle, and it boils fast.",
        ),
        ("The reviewer says that the kettle boils fast.", None),
        ("Well, the lid broke after only two days of use.", None),
    ],
)
def test_an_answer_loses_its_wrapping_and_must_be_a_review_of_its_own(answer, review):
    assert as_review(answer, "the lid broke after only two days") == review


def test_half_of_the_prompts_start_from_a_genuine_review(pool):
    prompts = make_prompts(pool.table, 30)
    assert sum(bool(row.original) and row.original in row.prompt for row in prompts.itertuples()) == 15
    assert not prompts.prompt.str.contains("[{}]").any()


def test_a_site_without_fakes_gets_the_most_prompts(pool):
    table = pool.table[(pool.table.site == "a") | ~pool.table.fake]
    sites = make_prompts(pd.concat([table] * 20, ignore_index=True), 400).site.value_counts()
    assert sites["b"] > 5 * sites["a"]


def test_a_trial_learns_the_teacher_s_scores_of_its_own_sites_alone(pool):
    rng = np.random.default_rng(0)
    rows = pick(pool, 400, PLAIN, rng)
    taught = Taught(vary(pool, rows, PLAIN, rng), np.full(400, 3.0), torch.empty(0), pool.table.iloc[rows])
    recipe = msgspec.structs.replace(RECIPE, variation=PLAIN, labelled_examples=100, teacher_say=0.5, temperature=3)
    examples = lessons(pool.take((pool.table.site == "a").to_numpy()), taught, recipe)
    assert having(examples, pool, ["cafe"]).sum() == 0
    assert len(examples) == 100 + (taught.origins.site == "a").sum()
    assert np.unique(examples.fake) == pytest.approx([0, 0.3655, 0.8655, 1], abs=1e-4)


def test_a_mimic_learns_the_states_of_its_own_rows_alone(pool, small):
    torch.manual_seed(0)
    settings = RECIPE.make_settings(**small | {"learning_rate": 0.02, "epochs": 5, "batch_size": 16, "word_dropout": 0})
    vectors = torch.randn(len(pool.reader.vocabulary), settings.embedding_size)
    reviews = Reviews(pool.reviews.ids, np.vstack([pool.reviews.spans, [0, 0, 0]]))  # A variant can lose every word.
    states, rows = vectors[reviews.ids, :4], np.arange(len(reviews) // 2, len(reviews))
    shown = states.clone()
    shown[: reviews.lengths[: rows[0]].sum()] = torch.nan
    mimic = Mimic(vectors.to(DEVICE).__getitem__, settings, 4)
    fit_mimic(mimic, reviews, rows, shown.to(DEVICE), settings)
    assert (mimic(reviews).cpu() - states).square().mean() < 0.1 * states.var()


def test_a_slow_step_runs_again_only_for_other_inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    inputs = [[np.arange(3), RECIPE], [np.arange(3), RECIPE], [np.arange(4), RECIPE], [np.arange(3), PLAIN]]
    counter = itertools.count()
    assert [kept("step", each, counter.__next__) for each in inputs] == [0, 0, 1, 2]


@pytest.mark.parametrize("name", disguises([]))
def test_the_starter_keeps_its_flags_under_disguise(name):
    """On its own training fakes, which are the only ones in the repository. The card has the outside figures."""
    starter, fakes = rsbe.load(), model_written().text.sample(400, random_state=0)
    flagged = fakes[starter.predict(list(fakes)).flagged.fillna(False).to_numpy(bool)]
    disguise = disguises(["Bought it for my dad last yr. He uses it alot and says its ok, but the strap broke"])[name]
    kept = starter.predict(list(map(disguise, flagged))).flagged.fillna(False).mean()
    assert len(flagged) > 150
    assert kept >= (0.5 if "genuine" in name else 0.9)
