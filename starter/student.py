"""The starter's own network: rsbe-plus, from the distilled first weights."""

from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import safetensors.torch
import torch
from torch import Tensor

from rsbe.arrays import Ints
from rsbe.config import Settings
from rsbe.datasets.batches import Examples
from rsbe.datasets.corpus import InMemory, LabelledTokens, SplitCorpus
from rsbe.networks.architectures import build
from rsbe.text.reading import Reader
from rsbe.text.reviews import Reviews
from rsbe.text.tokenise import Tokenised, tokenise
from rsbe.text.vocabulary import UNKNOWN, Vocabulary
from rsbe.training.distilled import load_distilled
from rsbe.training.learner import use_fast_scans
from rsbe.training.start import shape_of
from rsbe.training.train import Trained, train_network
from starter.mimicry import Mimic, fit_mimic
from starter.precision import DEVICE

_STOPPING_ROWS = 2_000


def make_reader(table: pd.DataFrame) -> Reader:
    """The words that have distilled vectors, with the commonest in these reviews first."""
    english, _ = load_distilled()
    own = Vocabulary.build(tokenise(table.text[~table.fake]), len(english)).words
    known = (word for word, number in zip(own, english.ids_of(own), strict=True) if number != UNKNOWN)
    return Reader(Vocabulary.of([*known, *english.words], len(english)))


def mimicking_encoder(
    reviews: Reviews, rows: Ints, states: Tensor, reader: Reader, settings: Settings
) -> dict[str, Tensor]:
    """The distilled encoder, trained on to predict a teacher's states in these rows. Its word vectors stay."""
    english, weights = load_distilled()
    vectors = weights["words.weight"].float()[english.ids_of(reader.vocabulary.words)].to(DEVICE)

    torch.manual_seed(0)
    mimic = Mimic(vectors.__getitem__, settings, states.shape[1])
    mimic.load_state_dict(weights, strict=False)
    fit_mimic(mimic, reviews, rows, states.to(DEVICE), settings)
    return mimic.encoder()


def train_student(
    examples: Examples, reader: Reader, settings: Settings, encoder: dict[str, Tensor] | None = None
) -> Trained:
    """The ordinary pipeline, on reviews that are read already. Their labels may be probabilities."""
    rows = np.arange(len(examples))
    count = min(_STOPPING_ROWS, len(rows) // 10)
    held_out, training = examples.take(rows[:count]), InMemory(examples.take(rows[count:]))
    texts = Tokenised.of(pl.Series(reader.vocabulary.words), held_out.reviews)
    stopping = LabelledTokens(texts, held_out.fake > 0.5, held_out.weights)
    return train_network(
        SplitCorpus(reader, training, stopping, stopping, may_add_words=False), settings, encoder=encoder
    )


def weights_of(trained: Trained) -> bytes:
    """In half precision, which halves the package."""
    return safetensors.torch.save({name: each.half() for name, each in trained.network.state_dict().items()})


def restored(weights: bytes, record: dict[str, Any], reader: Reader, settings: Settings) -> Trained:
    shape = shape_of(settings, len(reader.vocabulary))
    network = build(shape).eval()
    network.load_state_dict(safetensors.torch.load(weights))
    use_fast_scans(network, "cpu")
    return Trained(shape, network, reader, record)
