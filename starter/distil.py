"""python -m starter.distil: teach rsbe-plus's word vectors and encoder to predict RoBERTa's states, without labels.

The result ships as the first weights of every user's model, so its teacher and texts allow commercial use.
"""

import argparse
import json
from itertools import compress
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from rsbe.arrays import Ids, offsets_of, positions_of
from rsbe.config import make_settings
from rsbe.text.reviews import Reviews
from rsbe.text.tokenise import Tokenised, is_token, tokenise
from rsbe.text.vocabulary import UNKNOWN, Vocabulary
from rsbe.training.distilled import FOLDER, VOCABULARY, WEIGHTS
from starter import sources
from starter.mimicry import Axes, Mimic, fit_mimic
from starter.precision import DEVICE
from starter.teacher import Encoder, Speller, own_words

_AXES = 384
_REVIEWS_FOR_AXES = 4_000
_WORDS = 28_000
_LEAST_COUNT = 4
_MOST_PIECES = 500
_LEARNING_RATE = 4e-3


def _targets(encoder: Encoder, speller: Speller, reviews: Reviews) -> Tensor:
    """[tokens, _AXES]"""
    some = reviews.take(np.random.default_rng(0).permutation(len(reviews))[:_REVIEWS_FOR_AXES])
    axes = Axes(torch.cat([states for _, states in encoder.states(speller, some)]), _AXES)
    offsets = offsets_of(reviews.lengths)
    targets = torch.empty(len(reviews.ids), _AXES, dtype=torch.half, device=DEVICE)
    for rows, states in encoder.states(speller, reviews):
        targets[positions_of(offsets[rows], reviews.lengths[rows])] = axes.of(states)
    return targets


def _vocabulary(corpus: Tokenised) -> Vocabulary:
    """The rarest words of the texts stay out, so that the student learns what to make of an unknown word."""
    common, own = int((np.bincount(corpus.reviews.ids) >= _LEAST_COUNT).sum()), own_words()
    return Vocabulary.of([*Vocabulary.build(corpus, common).words, *compress(own, is_token(own))], _WORDS)


class _Words(nn.Module):
    """A word's vector is a function of the teacher's, so words that the texts lack get a good one too."""

    def __init__(self, theirs: Tensor, width: int) -> None:
        super().__init__()
        theirs = theirs - theirs.mean(dim=0)
        self.theirs = theirs / theirs.square().mean(dim=1, keepdim=True).sqrt()
        self.theirs[UNKNOWN] = 0
        self.straight = nn.Linear(theirs.shape[1], width)
        self.bent = nn.Sequential(nn.Linear(theirs.shape[1], 3 * width), nn.GELU(), nn.Linear(3 * width, width))

    def forward(self, ids: Ids | slice) -> Tensor:
        theirs = self.theirs[ids]
        return 0.5 * nn.functional.layer_norm(self.straight(theirs) + self.bent(theirs), [self.straight.out_features])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=12)
    parser.add_argument("--output", type=Path, default=FOLDER)
    arguments = parser.parse_args()
    table = sources.for_distilling()
    corpus = tokenise(table.text)
    speller = Speller(corpus.tokens.to_list())
    pieces = np.diff(offsets_of(speller.piece_counts(corpus.reviews))[offsets_of(corpus.reviews.lengths)])
    usable = np.flatnonzero(~corpus.too_short & (pieces < _MOST_PIECES))
    table, corpus = table.iloc[usable], corpus.take(usable)
    encoder, vocabulary = Encoder(), _vocabulary(corpus)
    targets = _targets(encoder, speller, corpus.reviews)
    settings = make_settings(
        word_dropout=0, balance_classes=False, batch_size=32, epochs=arguments.epochs, learning_rate=_LEARNING_RATE
    )
    torch.manual_seed(0)
    words = _Words(encoder.vectors(vocabulary.words), settings.embedding_size)
    mimic = Mimic(words, settings, _AXES)
    # Most of the reviews are of products, so the others come twice in an epoch.
    rows = np.repeat(np.arange(len(table)), np.where(table.site.str.startswith("amazon"), 1, 2))
    fit_mimic(mimic, vocabulary.encode(corpus), rows, targets, settings)
    weights = mimic.encoder() | {"words.weight": words(slice(None))}
    arguments.output.mkdir(parents=True, exist_ok=True)
    safetensors.torch.save_file(
        {name: each.detach().half().cpu() for name, each in weights.items()}, arguments.output / WEIGHTS
    )
    (arguments.output / VOCABULARY).write_text(json.dumps(vocabulary.words, separators=(",", ":")), encoding="utf-8")


if __name__ == "__main__":
    sources.run(main)
