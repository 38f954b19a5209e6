import logging

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.feature_extraction.text import TfidfVectorizer

import rsbe
from rsbe.model.folder import Model
from rsbe.networks.ngrams import BLOCK_LENGTHS, Ngrams, frequencies
from rsbe.scoring.forward import log_odds
from rsbe.scoring.scorer import reference_network
from rsbe.text.reviews import Reviews
from rsbe.text.tokenise import tokenise
from rsbe.text.vocabulary import Vocabulary


def test_the_linear_term_equals_scikit_learn_s_tf_idf():
    rng = np.random.default_rng(0)
    spans = rng.integers(1, 20, (30, 3))
    reviews = Reviews(rng.integers(0, 9, spans.sum(), np.int32), spans)
    texts = [reviews.take(np.array([row])).ids.tolist() for row in range(30)]
    documents = (
        [[*map(str, ids), *map(str, zip([None, *ids], ids, strict=False))] for ids in texts],
        [ids[:first] for ids, first in zip(texts, spans[:, 0], strict=True)],
    )
    theirs = (
        TfidfVectorizer(analyzer=list, sublinear_tf=True).fit_transform(each).sum(axis=1).A1 for each in documents
    )
    term = Ngrams(9).eval()
    found = sum(np.bincount(block.indices, minlength=block.shape[1]) for block in frequencies(reviews, 9))
    term.weight.copy_(torch.from_numpy(1 + np.log(31 / (1 + found))))
    term.squared_idf.copy_(term.weight**2)
    np.testing.assert_allclose(term(reviews), sum(map(np.multiply, BLOCK_LENGTHS, theirs)), rtol=1e-5)


def test_the_distilled_weights_carry_over_to_words_that_training_never_saw():
    def reviews(things):
        return [
            f"The {thing} was {verdict} and we {verb} it."
            for thing in things
            for verdict in ("fine", "okay", "good")
            for verb in ("liked", "saw", "got")
        ]

    food, clothes = "pizza pasta soup salad burger steak cake bread", "shirt dress jacket skirt coat hat scarf shoe"
    table = pd.DataFrame(
        {"text": reviews(food.split()) + reviews(clothes.split()), "label": ["fake"] * 72 + ["real"] * 72}
    )
    scores = rsbe.train(table).predict(reviews(["sandwich", "rice"]) + reviews(["sweater", "jeans"])).fake_probability
    assert scores[:18].min() > scores[18:].max()


def test_another_language_starts_afresh_and_does_not_score_english(synthetic, caplog):
    caplog.set_level(logging.INFO, "rsbe")
    table = synthetic(200)
    greek = table.text.str.lower().str.translate({97 + letter: 945 + letter for letter in range(24)})
    detector = rsbe.train(table.assign(text=greek), epochs=2)
    assert "are for English" in caplog.text
    assert list(detector.predict([greek[0], table.text[0]]).status) == ["ok", "unknown_language"]


@pytest.mark.parametrize("setting", [{"hidden_size": 32}, {"architecture": "rsbe", "vectors": "distilled"}])
def test_other_sizes_start_afresh(synthetic, caplog, setting):
    caplog.set_level(logging.INFO, "rsbe")
    rsbe.train(synthetic(100), epochs=1, **setting)
    assert "learnt from the training texts" in caplog.text


def test_a_few_words_do_not_outscore_the_long_fakes_that_it_learnt_from(synthetic, small):
    table = synthetic(3_000)
    table = table[table.text.str.count(" ") >= 35]
    detector = rsbe.train(table, **small)
    fakes = detector.predict(table.text[table.label == "deceptive"]).fake_probability
    assert detector.predict(["An amazing luxury vacation, perfect."]).fake_probability[0] < fakes.quantile(0.75)


def test_the_linear_term_is_fitted_and_adds_to_the_score(model_folder, synthetic):
    model, fresh = Model.load(model_folder), synthetic(400, seed=1)
    network, reviews = reference_network(model), Vocabulary(model.words).encode(tokenise(fresh.text))
    linear, whole = network.ngrams(reviews).numpy(), log_odds(network, reviews)
    assert ((linear > 0) == (fresh.label == "deceptive")).mean() > 0.8
    network.ngrams = Ngrams(len(model.words)).eval()
    np.testing.assert_allclose(whole - log_odds(network, reviews), linear, atol=1e-4)
