"""The starter's own network: rsbe-plus, from the distilled first weights."""

import numpy as np
import pandas as pd
import polars as pl

from rsbe.config import Settings
from rsbe.datasets.batches import Examples
from rsbe.datasets.corpus import InMemory, LabelledTokens, SplitCorpus
from rsbe.text.reading import Reader
from rsbe.text.tokenise import Tokenised, tokenise
from rsbe.text.vocabulary import UNKNOWN, Vocabulary
from rsbe.training.distilled import load_distilled
from rsbe.training.train import Trained, train_network

_STOPPING_ROWS = 2_000


def make_reader(table: pd.DataFrame) -> Reader:
    """The words that have distilled vectors, with the commonest in these reviews first."""
    english, _ = load_distilled()
    own = Vocabulary.build(tokenise(table.text[~table.fake]), len(english)).words
    known = (word for word, number in zip(own, english.ids_of(own), strict=True) if number != UNKNOWN)
    return Reader(Vocabulary.of([*known, *english.words], len(english)))


def train_student(examples: Examples, reader: Reader, settings: Settings) -> Trained:
    """The ordinary pipeline, on reviews that are read already. Their labels may be probabilities."""
    rows = np.arange(len(examples))
    count = min(_STOPPING_ROWS, len(rows) // 10)
    held_out, training = examples.take(rows[:count]), InMemory(examples.take(rows[count:]))
    texts = Tokenised.of(pl.Series(reader.vocabulary.words), held_out.reviews)
    stopping = LabelledTokens(texts, held_out.fake > 0.5, held_out.weights)
    return train_network(SplitCorpus(reader, training, stopping, stopping, may_add_words=False), settings)
