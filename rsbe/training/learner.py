"""A network while it learns: its optimisers, the running average of its weights, and how far it has come."""

import copy
import math
from dataclasses import asdict, dataclass, field
from typing import Any

import torch
from torch import Tensor, nn

from rsbe.config import Settings
from rsbe.datasets.batches import Examples
from rsbe.kernels.backward import fused_scan
from rsbe.kernels.gpu import library_scan
from rsbe.kernels.simd import FEATURES
from rsbe.networks.recurrent import with_scan
from rsbe.training.workers import ALONE, WorkerGroup

_LARGEST_GRADIENT = 1.0
_STEPS_PER_AVERAGE = 4
_EPSILON = 1e-7  # Keras's


def use_fast_scans(network: nn.Module, device: str) -> None:
    """Give the network's recurrent layers the fastest scan with gradients that `device` has."""
    with_scan(network, fused_scan if device == "cpu" else library_scan)


@dataclass
class Progress:
    epoch: int = 0
    steps: int = 0
    best_epoch: int = 0
    best_loss: float = math.inf
    losses: list[float] = field(default_factory=list)
    last_epoch_seconds: float = 0


class Learner:
    def __init__(
        self, network: nn.Module, settings: Settings, steps_per_epoch: int, workers: WorkerGroup = ALONE
    ) -> None:
        on_cpu = workers.device == "cpu"
        use_fast_scans(network, workers.device)
        self.network = network.to(workers.device).train()
        self.average = copy.deepcopy(network).eval()
        self.best_weights: dict[str, Tensor] = {}
        self.progress = Progress()
        self._workers, self._smoothing = workers, settings.label_smoothing
        self._horizon = settings.averaged_epochs * steps_per_epoch / _STEPS_PER_AVERAGE
        # Older CPUs and GPUs only emulate bfloat16, slowly.
        native = "+avx512bf16" in FEATURES if on_cpu else torch.cuda.get_device_capability(workers.device) >= (8, 0)
        self._mixed = native and (not on_cpu if settings.bfloat16 is None else settings.bfloat16)

        self._words = network.get_parameter("words.weight").requires_grad_(settings.embedding_learning_rate > 0)
        self._dense = [weight for weight in network.parameters() if weight is not self._words]
        fused = not on_cpu or torch.__version__ >= "2.4"
        self._optimisers: list[torch.optim.Optimizer] = [
            torch.optim.Adam(self._dense, settings.learning_rate, eps=_EPSILON, fused=fused)
        ]
        if self._words.requires_grad:  # A batch touches few words, so only their rows are updated.
            self._optimisers.append(
                torch.optim.SparseAdam([self._words], settings.embedding_learning_rate, eps=_EPSILON)
            )

    def step(self, batch: Examples) -> None:
        """One update from a global batch, of which this worker computes its own share."""
        self.network.zero_grad()
        if own := self._workers.own_share(batch):
            with torch.autocast(torch.device(self._workers.device).type, torch.bfloat16, self._mixed):
                scores = self.network(own.reviews).float()
            targets = torch.tensor(own.fake).to(scores) * (1 - self._smoothing) + self._smoothing / 2
            weights = torch.tensor(own.weights / len(batch)).to(scores)
            nn.functional.binary_cross_entropy_with_logits(scores, targets, weights, reduction="sum").backward()
        self._workers.add_gradients(self._dense, self._words, batch.reviews.ids)
        nn.utils.clip_grad_norm_(self._dense, _LARGEST_GRADIENT)
        for optimiser in self._optimisers:
            optimiser.step()
        self.progress.steps += 1
        if self.progress.steps % _STEPS_PER_AVERAGE == 0:
            self.update_average()

    @torch.no_grad()
    def update_average(self) -> None:
        # A young average looks back less far, or it would be mostly first weights.
        horizon = min(self._horizon, self.progress.steps / _STEPS_PER_AVERAGE / 3)
        for average, weight in zip(self.average.parameters(), self.network.parameters(), strict=True):
            if weight.requires_grad:
                average.lerp_(weight, 1 / (1 + horizon))

    @property
    def _parts(self) -> list[nn.Module | torch.optim.Optimizer]:
        return [self.network, self.average, *self._optimisers]

    def state(self) -> dict[str, Any]:
        parts = [part.state_dict() for part in self._parts]
        return {"parts": parts, "best_weights": self.best_weights, "progress": asdict(self.progress)}

    def restore(self, state: dict[str, Any]) -> None:
        for part, saved in zip(self._parts, state["parts"], strict=True):
            part.load_state_dict(saved)
        self.best_weights, self.progress = state["best_weights"], Progress(**state["progress"])
