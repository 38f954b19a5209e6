"""Run a network over any number of reviews."""

import numpy as np
import torch
from torch import nn

from rsbe.text.reviews import Floats, Reviews, runs_within

_TOKENS_AT_ONCE = {"cpu": 40_000, "cuda": 400_000}


@torch.no_grad()
def log_odds(network: nn.Module, reviews: Reviews) -> Floats:
    if not len(reviews):
        return np.zeros(0)
    # A review's own vectors weigh about as much as a few tokens'.
    runs = runs_within(reviews.lengths + 4, _TOKENS_AT_ONCE[next(network.parameters()).device.type])
    return torch.cat([network(reviews.take(rows)) for rows in runs]).double().cpu().numpy()
