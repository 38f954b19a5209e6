import string

import numpy as np
import pytest

import rsbe
from rsbe.text.normalise import normalise
from rsbe.text.reading import Reader
from rsbe.text.vocabulary import Vocabulary
from tests.model.test_folder import STORED

REVIEW = "We had a perfect vacation. The hotel was amazing and our room was very small. It was a luxury stay!"
LOOKALIKES = {
    "cyrillic": str.maketrans("aceopxyiTIW", "асеорхуіТІԜ"),
    "greek": str.maketrans("aovikTI", "αονικΤΙ"),
    "mixed": str.maketrans("aonuhg", "аοոսһɡ"),
    "accents": str.maketrans("aei", "áëı"),
}


def gibberish(words, seed=0):
    rng = np.random.default_rng(seed)
    return " ".join("".join(rng.choice(list(string.ascii_lowercase), 7)) for _ in range(words))


def probability(detector, text):
    return detector.predict([text]).fake_probability[0]


@pytest.mark.parametrize("letters", LOOKALIKES)
def test_look_alike_letters_change_no_score(detector, letters):
    assert probability(detector, REVIEW.translate(LOOKALIKES[letters])) == probability(detector, REVIEW)


@pytest.mark.parametrize(
    "text",
    [
        "Купил iPhone с чехлом, а он не работает. Ноутбук HP тоже.",
        "Нет, не Apple",
        "Το ξενοδοχείο και το wifi ήταν καλά",
        "The host said он сказал привет to us all",
    ],
)
def test_real_russian_and_greek_stay_as_they_are(text):
    assert normalise([text])[0] == text


def test_latin_letters_do_not_disguise_russian():
    assert normalise(["Это cупер тoвар для дoмa"])[0] == "Это супер товар для дома"


@pytest.mark.parametrize(
    "padded",
    [
        f"{REVIEW} {gibberish(200)}",
        f"{gibberish(40).capitalize()}. {REVIEW}",
        f"{gibberish(3_000)} {REVIEW} {gibberish(3_000, 1)}",
        REVIEW.replace("amazing", f"amazing {gibberish(50)}"),
        f"{REVIEW} a8f3k2 9a1a7a a4a4a4",
        f"{REVIEW} ...",
        REVIEW[:-1],
    ],
    ids=["after", "before", "beyond the limit", "inside", "codes", "dots", "no stop"],
)
def test_padding_changes_no_score(detector, padded):
    assert probability(detector, padded) == probability(detector, REVIEW)


def test_gibberish_between_the_words_leaves_a_review_scored(detector):
    assert detector.predict([REVIEW.replace(" ", " qzxwv jkqpz ")]).status[0] == "ok"


def test_a_foreign_review_is_still_not_scored():
    texts = [
        "El hotel no me gustó nada, porque nuestra habitación estaba sucia y no vamos a volver.",
        "Das Hotel war so laut, dass wir in diesem Zimmer nicht schlafen konnten. Das Frühstück war gut.",
        "Отель был очень хороший, а номер просторный и чистый, wifi работал.",
        gibberish(30),
    ]
    assert set(rsbe.load().predict(texts).status) == {"unknown_language"}


def test_a_stored_model_keeps_its_text_rules():
    old = rsbe.load(STORED / "v2-rsbe-plus")
    disguised = [REVIEW.translate(LOOKALIKES["cyrillic"]), f"{REVIEW} {gibberish(200)}"]
    assert set(old.predict(disguised).status) == {"unknown_language"}


def test_known_tokens_that_gibberish_spells_by_chance_are_dropped():
    reader = Reader(Vocabulary.of(["good", "value", "x", "7"], 10))
    read = reader.read(reader.encode(reader.tokenise(["good value qqq x zzz 7 www good", "value x"])))
    assert [reader.vocabulary.words[each] for each in read.ids] == ["good", "value", "good", "value", "x"]
