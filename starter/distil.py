"""python -m starter.distil: teach rsbe-plus's word vectors and encoder to predict RoBERTa's states, without labels.

The result ships as the first weights of every user's model, so its teacher and texts allow commercial use.
"""

import json
import sys
from itertools import compress
from pathlib import Path

import joblib
import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from tqdm import tqdm

from rsbe.arrays import Ints, offsets_of, positions_of
from rsbe.config import Settings, make_settings
from rsbe.datasets.batches import Examples, shuffled_batches
from rsbe.errors import RsbeError
from rsbe.kernels.backward import fused_scan
from rsbe.networks.recurrent import Cell, Recurrent
from rsbe.networks.sequences import Sequences
from rsbe.text.reviews import Reviews
from rsbe.text.tokenise import Tokenised, is_token, tokenise
from rsbe.text.vocabulary import UNKNOWN, Vocabulary
from rsbe.training.distilled import FOLDER, VOCABULARY, WEIGHTS
from starter import sources
from starter.teacher import STATE_SIZE, Teacher

_KEPT = Path("results/distil")  # The teacher's states are half an hour's work.
_STEPS_PER_DEVIATION = 24
_AXES = 384
_WORDS = 28_000
_LEAST_COUNT = 4
_LONGEST_REVIEW = 400
_EPOCHS = 12
_LEARNING_RATE = 4e-3
_POOLED_WEIGHT = 0.15


def _teacher_states(teacher: Teacher, corpus: Tokenised) -> NDArray[np.int8]:
    """[tokens, STATE_SIZE], standardised."""
    words, reviews = corpus.tokens.to_list(), corpus.reviews
    shape, offsets = (len(reviews.ids), STATE_SIZE), offsets_of(reviews.lengths)
    path = _KEPT / f"{joblib.hash((words, reviews.ids, reviews.lengths))}.i8"
    if not path.exists():
        sample = torch.cat(
            [states for _, states in teacher.states(words, reviews.take(np.arange(0, len(reviews), 250)))]
        )
        mean, step = sample.mean(dim=0), sample.std(dim=0) / _STEPS_PER_DEVIATION
        _KEPT.mkdir(parents=True, exist_ok=True)
        stored = np.memmap(partial := path.with_suffix(".partial"), np.int8, "w+", shape=shape)
        for row, states in tqdm(teacher.states(words, reviews), "Teacher", len(reviews)):
            stored[offsets[row] :][: len(states)] = ((states - mean) / step).round().clamp(-127, 127).numpy()
        stored.flush()
        partial.replace(path)
    return np.memmap(path, np.int8, "r", shape=shape)


def _targets(states: NDArray[np.int8]) -> Tensor:
    """The states on the axes along which spans of eight tokens vary most, half whitened."""
    starts = np.random.default_rng(0).integers(len(states) - 8, size=40_000)
    spans = torch.tensor(states[starts[:, None] + np.arange(8)].sum(axis=1, dtype=np.int16)).float()
    variances, axes = torch.linalg.eigh(spans.T.cov())
    projection = (axes[:, -_AXES:] / variances[-_AXES:] ** 0.25).bfloat16()
    targets = torch.empty(len(states), _AXES, dtype=torch.bfloat16)
    for start in range(0, len(states), 8_192):
        targets[start : start + 8_192] = torch.tensor(states[start : start + 8_192]).bfloat16() @ projection
    return targets.div_(targets[::50].float().std())


def _vocabulary(teacher: Teacher, corpus: Tokenised) -> Vocabulary:
    """The rarest words of the texts stay out, so that the student learns what to make of an unknown word."""
    common = int((np.bincount(corpus.reviews.ids) >= _LEAST_COUNT).sum())
    own = teacher.own_words()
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
        for layer in layers:
            layer.scan = fused_scan
        self.directions = nn.ModuleList(layers)
        self.output = nn.Linear(2 * hidden, _AXES)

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
    steps = _EPOCHS * -(-len(rows) // settings.batch_size)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, _LEARNING_RATE, steps, pct_start=0.03, anneal_strategy="linear", cycle_momentum=False
    )
    # Batching token positions, in place of ids, finds each token's id and its target.
    positions = Reviews(positions_of(offsets[rows], reviews.lengths[rows]).astype(np.int32), reviews.spans[rows])
    for epoch in range(1, _EPOCHS + 1):
        losses = []
        for batch in shuffled_batches(Examples(positions, np.zeros(len(rows), bool)), settings, rng):
            places, lengths = batch.reviews.ids, torch.tensor(batch.reviews.lengths)
            with torch.autocast("cpu", torch.bfloat16):
                errors = (student(Reviews(reviews.ids[places], batch.reviews.spans)) - targets[places]).float()
            # A detector reads the mean state, so errors that do not cancel over a review count again.
            sums = errors.new_zeros(len(batch), _AXES).index_add_(0, torch.repeat_interleave(lengths), errors)
            loss = errors.square().mean() + _POOLED_WEIGHT * (sums.square() / lengths[:, None]).mean()
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(student.parameters(), 1)
            optimiser.step()
            schedule.step()
            losses.append(loss.item())
        print(f"Epoch {epoch}: loss {np.mean(losses):.4f}", flush=True)


def main() -> None:
    table = sources.for_distilling()
    corpus = tokenise(table.text)
    table, corpus = table[~corpus.too_short], corpus.take(np.flatnonzero(~corpus.too_short))
    teacher, settings = Teacher(), make_settings(word_dropout=0, balance_classes=False, batch_size=32)
    targets, vocabulary = _targets(_teacher_states(teacher, corpus)), _vocabulary(teacher, corpus)
    torch.manual_seed(0)
    student = _Student(teacher.vectors(vocabulary.words), settings)
    # The few reviews that are not of products come twice in an epoch.
    times = (corpus.reviews.lengths < _LONGEST_REVIEW) * np.where(table.site == "amazon", 1, 2)
    _teach(student, vocabulary.encode(corpus), np.repeat(np.arange(len(table)), times), targets, settings)
    weights = student.directions.state_dict(prefix="directions.") | {"words.weight": student.vectors(student.theirs)}
    safetensors.torch.save_file({name: weight.detach().half() for name, weight in weights.items()}, FOLDER / WEIGHTS)
    (FOLDER / VOCABULARY).write_text(json.dumps(vocabulary.words, separators=(",", ":")), encoding="utf-8")


if __name__ == "__main__":
    try:
        main()
    except RsbeError as error:
        sys.exit(str(error))
