"""Run a network over any number of reviews."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from rsbe.arrays import Floats, runs_within
from rsbe.text.reviews import Reviews

_TOKENS_AT_ONCE = {"cpu": 40_000, "cuda": 400_000}


@torch.no_grad()
def _in_runs(network: nn.Module, output: Callable[[Reviews], Tensor], reviews: Reviews) -> Floats:
    # A review's own vectors weigh about as much as a few tokens'.
    runs = runs_within(reviews.lengths + 4, _TOKENS_AT_ONCE[next(network.parameters()).device.type])
    return torch.cat([output(reviews.take(rows)) for rows in runs]).double().cpu().numpy()


def log_odds(network: nn.Module, reviews: Reviews) -> Floats:
    return _in_runs(network, network, reviews) if len(reviews) else np.zeros(0)


def attention(network: Any, reviews: Reviews) -> Floats:
    return _in_runs(network, network.attention, reviews) if len(reviews) else np.zeros((0, 3))
