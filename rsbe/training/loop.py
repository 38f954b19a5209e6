"""The one training loop."""

import copy
import logging
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn
from tqdm import tqdm

from rsbe.config import Settings
from rsbe.errors import RsbeError
from rsbe.models.recurrent import Recurrent
from rsbe.scoring.run import log_odds
from rsbe.scoring.simd import FEATURES
from rsbe.training.backward import fused_scan
from rsbe.training.batches import Examples

log = logging.getLogger(__name__)

_LARGEST_GRADIENT = 1.0
_STEPS_PER_AVERAGE = 4
# On a small corpus, an epoch is too few steps to tell a slow start from the end of learning.
_LEAST_PATIENCE_IN_STEPS = 150


@dataclass(frozen=True)
class Feed:
    """What a worker trains on."""

    batches: Callable[[np.random.Generator], Iterable[Examples]]  # one epoch
    steps_per_epoch: int
    stopping: Examples


class Learner:
    """A network, its optimisers and the running average of its weights."""

    def __init__(self, network: nn.Module, settings: Settings, steps_per_epoch: int) -> None:
        for layer in network.modules():
            if isinstance(layer, Recurrent):
                layer.scan = fused_scan
        self.network, self.steps = network.train(), 0
        self._mixed = settings.bfloat16 and "+avx512bf16" in FEATURES  # Other CPUs emulate it, slowly.
        self._smoothing = settings.label_smoothing
        self.average = copy.deepcopy(network).eval()
        self._horizon = settings.averaged_epochs * steps_per_epoch / _STEPS_PER_AVERAGE
        words = network.get_parameter("words.weight").requires_grad_(settings.embedding_learning_rate > 0)
        self._dense = [weight for weight in network.parameters() if weight is not words]
        self.optimisers: list[torch.optim.Optimizer] = [
            torch.optim.Adam(self._dense, settings.learning_rate, eps=1e-7, fused=True)
        ]
        if words.requires_grad:
            # A batch touches few words, so only their rows are updated.
            self.optimisers.append(torch.optim.SparseAdam([words], settings.embedding_learning_rate, eps=1e-7))

    def step(self, batch: Examples) -> None:
        self.network.zero_grad()
        with torch.autocast("cpu", torch.bfloat16, self._mixed):
            scores = self.network(batch.reviews).float()
        targets = torch.tensor(batch.fake).to(scores) * (1 - self._smoothing) + self._smoothing / 2
        nn.functional.binary_cross_entropy_with_logits(scores, targets).backward()
        nn.utils.clip_grad_norm_(self._dense, _LARGEST_GRADIENT)
        for optimiser in self.optimisers:
            optimiser.step()
        self.steps += 1
        if self.steps % _STEPS_PER_AVERAGE == 0:
            self.update_average()

    @torch.no_grad()
    def update_average(self) -> None:
        # A young average looks back less far, or it would be mostly first weights.
        horizon = min(self._horizon, self.steps / _STEPS_PER_AVERAGE / 3)
        for average, weight in zip(self.average.parameters(), self.network.parameters(), strict=True):
            if weight.requires_grad:
                average.lerp_(weight, 1 / (1 + horizon))


def fit(network: nn.Module, feed: Feed, settings: Settings) -> int:
    """Train `network`, leave in it the averaged weights of its best epoch, and return that epoch's number."""
    learner = Learner(network, settings, feed.steps_per_epoch)
    best_loss, best_epoch, best_weights = math.inf, 0, {}
    for epoch in range(1, settings.epochs + 1):
        rng = np.random.default_rng([settings.seed, epoch])
        torch.manual_seed(rng.integers(2**62))
        quiet = not log.isEnabledFor(logging.INFO)
        for batch in tqdm(feed.batches(rng), f"Epoch {epoch}", feed.steps_per_epoch, leave=False, disable=quiet):
            learner.step(batch)
        learner.update_average()
        loss = _loss(learner.average, feed.stopping)
        log.info("Epoch %d: held-out loss %.4f", epoch, loss)
        if loss < best_loss:
            best_loss, best_epoch, best_weights = loss, epoch, copy.deepcopy(learner.average.state_dict())
        elif epoch - best_epoch >= max(settings.patience, _LEAST_PATIENCE_IN_STEPS / feed.steps_per_epoch):
            break
    if not best_weights:
        raise RsbeError("Training diverged: the held-out loss is not a number. Lower learning_rate.")
    network.eval().load_state_dict(best_weights)
    return best_epoch


def _loss(network: nn.Module, examples: Examples) -> float:
    scores = log_odds(network, examples.reviews)
    return float(np.logaddexp(0, np.where(examples.fake, -scores, scores)).mean())
