"""Distinct texts, and full-size models to time on them."""

from functools import cache

import numpy as np
import pandas as pd
import safetensors.torch
import torch

from baselines.corpora import data_folder, hotels
from rsbe.config import make_settings
from rsbe.model.folder import Calibration, Model
from rsbe.networks.architectures import build
from rsbe.text.tokenise import tokenise
from rsbe.text.vocabulary import Vocabulary
from rsbe.training.initialise import initialise
from rsbe.training.start import shape_of


def _scorable(texts: pd.Series) -> list[str]:
    """Short and repeated texts would flatter us."""
    distinct = texts.dropna().drop_duplicates()
    return list(distinct[~tokenise(distinct).too_short])


@cache
def long_reviews() -> list[str]:
    return _scorable(hotels().text)


@cache
def short_reviews() -> list[str]:
    """Ordinary reviews from RSBE_DATA or, without those, runs of three sentences from the hotel reviews."""
    path = data_folder() / "unlabelled" / "reviews.parquet"
    if path.exists():
        return _scorable(pd.read_parquet(path).text.sample(frac=1, random_state=0))
    sentences = [text.split(". ") for text in long_reviews()]
    return _scorable(pd.Series([". ".join(each[n : n + 3]) for each in sentences for n in range(len(each))]))


def stitched_reviews(count: int, words: int = 60) -> list[str]:
    """Distinct texts that are not near-duplicates either: four words at a time from anywhere in the short reviews."""
    pool = " ".join(short_reviews()).split()
    pieces = np.array([" ".join(pool[start : start + 4]) for start in range(len(pool))], object)
    return list(map(" ".join, pieces[np.random.default_rng(0).integers(len(pool), size=(count, words // 4))]))


def marketplace(size: int) -> pd.DataFrame:
    """Reviews with an id, a label, a product, a reviewer, a rating and a date. One product has 90% of them."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"id": range(size), "text": stitched_reviews(size), "label": ["fake", "real"] * (size // 2)})
    return table.assign(
        product_id=rng.integers(size // 20, size=size) * (rng.random(size) > 0.9),
        reviewer_id=rng.integers(size // 2, size=size),
        rating=rng.integers(1, 6, size),
        date=pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(10**8, size=size), "s"),
    )


def many_reviews(count: int) -> list[str]:
    """Distinct texts, each a pair of short reviews."""
    pool = short_reviews()
    pairs = np.random.default_rng(0).choice(len(pool) ** 2, count, replace=False)
    return [f"{pool[pair // len(pool)]} {pool[pair % len(pool)]}" for pair in pairs.tolist()]


@cache
def _words() -> list[str]:
    return Vocabulary.build(tokenise(long_reviews() + short_reviews()), 30_000).words


def vocabulary(size: int = 20_000) -> Vocabulary:
    return Vocabulary.of([*_words(), *(f"spare{number}" for number in range(size))], size)


def untrained_model(architecture: str) -> Model:
    """At the default sizes. The time that scoring takes does not depend on the values of the weights."""
    settings = make_settings(architecture=architecture)
    torch.manual_seed(0)
    words = vocabulary(settings.vocabulary_size).words
    shape = shape_of(settings, len(words))
    network = build(shape)
    initialise(network, 0.3 * torch.randn(shape.vocabulary_size, shape.embedding_size).numpy())
    score_everything = Calibration(slope=1, intercept=0, threshold=1, least_known_share=0, genuine_rows=1, fake_rows=1)
    return Model(shape, score_everything, words, safetensors.torch.save(network.state_dict()), {})
