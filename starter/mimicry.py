"""Teach rsbe-plus's encoder to predict a transformer's state at every token."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from rsbe.arrays import Ids, Ints, offsets_of, positions_of
from rsbe.config import Settings
from rsbe.datasets.batches import Examples, shuffled_batches
from rsbe.networks.recurrent import Cell, Recurrent
from rsbe.networks.sequences import Sequences
from rsbe.text.reviews import Reviews
from rsbe.training.learner import use_fast_scans
from starter.precision import DEVICE, mixed_precision

_POOLED_WEIGHT = 0.15


class Axes:
    """The axes along which the states of eight tokens in a row vary most, half whitened."""

    def __init__(self, sample: Tensor, count: int) -> None:
        self._deviation, self._mean = torch.std_mean(sample, dim=0)
        variances, axes = torch.linalg.eigh(self._standardised(sample).unfold(0, 8, 8).sum(dim=2).T.cov())
        self._projection = axes[:, -count:] / variances[-count:].clamp(min=1e-3) ** 0.25
        self._projection /= (self._standardised(sample) @ self._projection).std()

    def _standardised(self, states: Tensor) -> Tensor:
        return ((states - self._mean) / self._deviation).clamp(-5, 5)

    def of(self, states: Tensor) -> Tensor:
        """[tokens, count]"""
        projected: Tensor = self._standardised(states) @ self._projection
        return projected.half()


class Mimic(nn.Module):
    """An encoder with a linear head, which is thrown away afterwards. `words` gives the vectors of some ids."""

    def __init__(self, words: Callable[[Ids], Tensor], settings: Settings, axes: int) -> None:
        super().__init__()
        sizes = settings.embedding_size, settings.hidden_size
        layers = [Recurrent(Cell.LSTM, *sizes, 0, reverse, every_state=True) for reverse in (False, True)]
        self.words, self.directions = words, nn.ModuleList(layers)
        self.output = nn.Linear(2 * settings.hidden_size, axes)
        use_fast_scans(self.to(DEVICE), DEVICE)

    def forward(self, reviews: Reviews) -> Tensor:
        distinct, rows = np.unique(reviews.ids, return_inverse=True)
        words = Sequences(self.words(distinct), rows.astype(np.int32), reviews.lengths)
        predicted: Tensor = self.output(torch.cat([direction(words) for direction in self.directions], dim=1))
        return predicted

    def encoder(self) -> dict[str, Tensor]:
        """Its weights, as rsbe-plus names them."""
        return {name: each.cpu() for name, each in self.directions.state_dict(prefix="directions.").items()}


def fit_mimic(mimic: Mimic, reviews: Reviews, rows: Ints, targets: Tensor, settings: Settings) -> None:
    """Learn from these rows. `targets` has a row for each token of all the reviews."""
    offsets, rng = offsets_of(reviews.lengths), np.random.default_rng(0)
    optimiser = torch.optim.AdamW(mimic.parameters(), weight_decay=0.02, fused=True)
    steps = settings.epochs * -(-len(rows) // settings.batch_size)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, settings.learning_rate, steps, pct_start=0.03, anneal_strategy="linear", cycle_momentum=False
    )
    # Batching token positions, in place of ids, finds each token's id and its target.
    positions = Reviews(positions_of(offsets[rows], reviews.lengths[rows]).astype(np.int32), reviews.spans[rows])
    for epoch in range(1, settings.epochs + 1):
        losses = []
        for batch in shuffled_batches(Examples(positions, np.zeros(len(rows), bool)), settings, rng):
            places, lengths = batch.reviews.ids, torch.tensor(batch.reviews.lengths, device=DEVICE)
            with mixed_precision():
                errors = (mimic(Reviews(reviews.ids[places], batch.reviews.spans)) - targets[places]).float()
            # A detector reads the mean state, so errors that do not cancel over a review count again.
            sums = errors.new_zeros(len(batch), errors.shape[1]).index_add_(0, torch.repeat_interleave(lengths), errors)
            loss = errors.square().mean() + _POOLED_WEIGHT * (sums.square() / lengths.clamp(min=1)[:, None]).mean()
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(mimic.parameters(), 1)
            optimiser.step()
            schedule.step()
            losses.append(loss.detach())
        print(f"Epoch {epoch}: loss {torch.stack(losses).mean():.4f}", flush=True)
