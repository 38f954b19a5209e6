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

from rsbe.arrays import Ints, offsets_of, positions_of
from rsbe.config import Settings, make_settings
from rsbe.datasets.batches import Examples, shuffled_batches
from rsbe.networks.recurrent import Cell, Recurrent
from rsbe.networks.sequences import Sequences
from rsbe.text.reviews import Reviews
from rsbe.text.tokenise import Tokenised, is_token, tokenise
from rsbe.text.vocabulary import UNKNOWN, Vocabulary
from rsbe.training.distilled import FOLDER, VOCABULARY, WEIGHTS
from rsbe.training.learner import use_fast_scans
from starter import sources
from starter.teacher import DEVICE, Encoder, Speller, mixed_precision, own_words

_AXES = 384
_REVIEWS_FOR_AXES = 4_000
_WORDS = 28_000
_LEAST_COUNT = 4
_MOST_PIECES = 500
_LEARNING_RATE = 4e-3
_POOLED_WEIGHT = 0.15


def _targets(encoder: Encoder, speller: Speller, reviews: Reviews) -> Tensor:
    """[tokens, _AXES]: the states on the axes along which spans of eight tokens vary most, half whitened."""
    some = reviews.take(np.random.default_rng(0).permutation(len(reviews))[:_REVIEWS_FOR_AXES])
    sample = torch.cat([states for _, states in encoder.states(speller, some)])
    deviation, mean = torch.std_mean(sample, dim=0)

    def standardised(states: Tensor) -> Tensor:
        return ((states - mean) / deviation).clamp(-5, 5)

    variances, axes = torch.linalg.eigh(standardised(sample).unfold(0, 8, 8).sum(dim=2).T.cov())
    projection = axes[:, -_AXES:] / variances[-_AXES:].clamp(min=1e-3) ** 0.25
    projection /= (standardised(sample) @ projection).std()
    offsets = offsets_of(reviews.lengths)
    targets = torch.empty(len(reviews.ids), _AXES, dtype=torch.bfloat16, device=DEVICE)
    for rows, states in encoder.states(speller, reviews):
        targets[positions_of(offsets[rows], reviews.lengths[rows])] = (standardised(states) @ projection).bfloat16()
    return targets


def _vocabulary(corpus: Tokenised) -> Vocabulary:
    """The rarest words of the texts stay out, so that the student learns what to make of an unknown word."""
    common, own = int((np.bincount(corpus.reviews.ids) >= _LEAST_COUNT).sum()), own_words()
    return Vocabulary.of([*Vocabulary.build(corpus, common).words, *compress(own, is_token(own))], _WORDS)


class _Student(nn.Module):
    """A word's vector is a function of the teacher's, so words that the texts lack get a good one too."""

    def __init__(self, theirs: Tensor, settings: Settings) -> None:
        super().__init__()
        theirs = theirs - theirs.mean(dim=0)
        self.theirs = theirs / theirs.square().mean(dim=1, keepdim=True).sqrt()
        self.theirs[UNKNOWN] = 0
        width, hidden = settings.embedding_size, settings.hidden_size
        self.straight = nn.Linear(theirs.shape[1], width)
        self.bent = nn.Sequential(nn.Linear(theirs.shape[1], 3 * width), nn.GELU(), nn.Linear(3 * width, width))
        layers = [Recurrent(Cell.LSTM, width, hidden, 0, reverse, every_state=True) for reverse in (False, True)]
        self.directions = nn.ModuleList(layers)
        self.output = nn.Linear(2 * hidden, _AXES)
        use_fast_scans(self, DEVICE)

    def vectors(self, theirs: Tensor) -> Tensor:
        return 0.5 * nn.functional.layer_norm(self.straight(theirs) + self.bent(theirs), [self.straight.out_features])

    def forward(self, reviews: Reviews) -> Tensor:
        distinct, rows = np.unique(reviews.ids, return_inverse=True)
        words = Sequences(self.vectors(self.theirs[distinct]), rows.astype(np.int32), reviews.lengths)
        predicted: Tensor = self.output(torch.cat([direction(words) for direction in self.directions], dim=1))
        return predicted


def _teach(student: _Student, reviews: Reviews, rows: Ints, targets: Tensor, settings: Settings) -> None:
    offsets, rng = offsets_of(reviews.lengths), np.random.default_rng(0)
    optimiser = torch.optim.AdamW(student.parameters(), weight_decay=0.02, fused=True)
    steps = settings.epochs * -(-len(rows) // settings.batch_size)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, _LEARNING_RATE, steps, pct_start=0.03, anneal_strategy="linear", cycle_momentum=False
    )
    # Batching token positions, in place of ids, finds each token's id and its target.
    positions = Reviews(positions_of(offsets[rows], reviews.lengths[rows]).astype(np.int32), reviews.spans[rows])
    for epoch in range(1, settings.epochs + 1):
        losses = []
        for batch in shuffled_batches(Examples(positions, np.zeros(len(rows), bool)), settings, rng):
            places, lengths = batch.reviews.ids, torch.tensor(batch.reviews.lengths, device=DEVICE)
            with mixed_precision():
                errors = (student(Reviews(reviews.ids[places], batch.reviews.spans)) - targets[places]).float()
            # A detector reads the mean state, so errors that do not cancel over a review count again.
            sums = errors.new_zeros(len(batch), _AXES).index_add_(0, torch.repeat_interleave(lengths), errors)
            loss = errors.square().mean() + _POOLED_WEIGHT * (sums.square() / lengths[:, None]).mean()
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(student.parameters(), 1)
            optimiser.step()
            schedule.step()
            losses.append(loss.detach())
        print(f"Epoch {epoch}: loss {torch.stack(losses).mean():.4f}", flush=True)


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
    settings = make_settings(word_dropout=0, balance_classes=False, batch_size=32, epochs=arguments.epochs)
    torch.manual_seed(0)
    student = _Student(encoder.vectors(vocabulary.words), settings).to(DEVICE)
    # Most of the reviews are of products, so the others come twice in an epoch.
    rows = np.repeat(np.arange(len(table)), np.where(table.site.str.startswith("amazon"), 1, 2))
    _teach(student, vocabulary.encode(corpus), rows, targets, settings)
    weights = student.directions.state_dict(prefix="directions.") | {"words.weight": student.vectors(student.theirs)}
    arguments.output.mkdir(parents=True, exist_ok=True)
    safetensors.torch.save_file(
        {name: each.detach().half().cpu() for name, each in weights.items()}, arguments.output / WEIGHTS
    )
    (arguments.output / VOCABULARY).write_text(json.dumps(vocabulary.words, separators=(",", ":")), encoding="utf-8")


if __name__ == "__main__":
    sources.run(main)
