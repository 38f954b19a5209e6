"""From the sources to a starter model, with their shortcuts taken away."""

import re
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd
import safetensors.torch

from rsbe.calibration.threshold import held_out_of
from rsbe.config import Settings, make_settings
from rsbe.datasets.labels import Labelled
from rsbe.model.folder import Model
from rsbe.text.sentences import sentence_spans
from rsbe.text.tokenise import tokenise
from rsbe.text.vocabulary import Vocabulary, word_counts
from rsbe.training.train import train_model

DEFAULT = Path(__file__).parents[1] / "conf" / "starter.yaml"


class Recipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    commercial: bool
    most_rows: int  # of one writer in one source
    size_power: float
    excerpt_share: float
    writer_weights: dict[str, float]
    settings: dict[str, object]

    @staticmethod
    def read(path: Path) -> "Recipe":
        return msgspec.yaml.decode(path.read_bytes(), type=Recipe)

    @property
    def checked(self) -> Path:
        """Where starter.check leaves its tables, for the card."""
        return Path(__file__).with_name("checked-commercial.md" if self.commercial else "checked.md")

    def make_settings(self) -> Settings:
        return make_settings(None, **self.settings)


def _without_shortcuts(text: str, writer: str, excerpt_share: float, rng: np.random.Generator) -> str:
    """How long a text is, and how it ends, must not say which class it has."""
    spans = sentence_spans(text)
    if writer == "gpt-2" and len(spans) > 1 and not re.search(r"[.!?]\W*$", text):  # Most stop mid-sentence.
        spans.pop()
        text = text[: spans[-1][1]]
    if len(spans) > 1 and rng.random() < excerpt_share:
        first = rng.integers(len(spans))
        excerpt = text[spans[first][0] : spans[first : first + rng.integers(1, 4)][-1][1]]
        text = excerpt if len(excerpt.split()) > 7 else text
    text = text.rstrip()
    if rng.random() < 0.5:
        return text.rstrip(".") if rng.random() < 0.3 else text + "." * text[-1:].isalnum()
    return text


def _weights(rows: pd.DataFrame, recipe: Recipe) -> pd.Series:
    """A small site counts for more than its size. Its fakes weigh as much as its genuine reviews, or else the
    model would learn that its subject means fake, or genuine."""
    sizes = rows.groupby(["site", "fake"]).text.transform("size")
    weights = sizes.groupby(rows.site).transform("min") ** recipe.size_power / sizes
    weights *= rows.writer.map(recipe.writer_weights).fillna(1)
    return weights / weights.mean()


def train(reviews: pd.DataFrame, recipe: Recipe) -> Model:
    rng = np.random.default_rng(0)
    rows = reviews[reviews.text.str.count(r"\w+") >= 5].sample(frac=1, random_state=0)
    rows = rows.groupby(["source", "writer"]).head(recipe.most_rows)
    weights = _weights(rows, recipe)
    texts = [_without_shortcuts(row.text, row.writer, recipe.excerpt_share, rng) for row in rows.itertuples()]
    model = train_model(Labelled(texts, rows.fake.to_numpy(bool), None, weights.to_numpy()), recipe.make_settings())
    halved = {name: weight.half() for name, weight in safetensors.torch.load(model.weights).items()}
    # A corpus is like the starter's if it is like any one source, or all of them together.
    vocabulary, held_out = Vocabulary(model.words), held_out_of(model, "The starter")
    kinds = [
        word_counts(vocabulary.encode(tokenise(each))).tolist() for _, each in rows[~rows.fake].groupby("source").text
    ]
    held_out = msgspec.structs.replace(held_out, word_counts=held_out.word_counts + kinds)
    return replace(model, weights=safetensors.torch.save(halved), held_out=held_out)
