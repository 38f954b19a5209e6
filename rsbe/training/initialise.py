"""A network's first weights. docs/models.md says what each choice is for."""

import numpy as np
import torch
from torch import nn

from rsbe.arrays import positions_of
from rsbe.networks.plus import Pooled, RsbePlus
from rsbe.networks.recurrent import Cell, Recurrent
from rsbe.networks.rsbe import Rsbe
from rsbe.text.reviews import Reviews
from rsbe.text.vectors import Matrix

_MEMORY_IN_TOKENS = 100
_REVIEWS_TO_STANDARDISE = 256
_TOKENS_TO_STANDARDISE = 400  # of each
# The deviation of each part's mean state, the whole review's mean and its maximum, as the head first sees them.
_DEVIATIONS = (3.0, 1.5, 1.5, 2.0, 1.0)


@torch.no_grad()
def initialise(network: nn.Module, vectors: Matrix | None) -> None:
    for layer in network.modules():
        if isinstance(layer, nn.Linear):
            nn.init.xavier_uniform_(layer.weight)
            if layer.bias is not None:
                layer.bias.zero_()
    for layer in network.modules():
        if isinstance(layer, Recurrent):
            _start_recurrence(layer)
    if isinstance(network, Rsbe):
        # Alike at first, the encoders push a word's vector the same way, in whichever part they meet it.
        for encoder in network.part_encoders:
            encoder.load_state_dict(network.whole_encoder.state_dict())
    if vectors is not None:
        network.get_parameter("words.weight")[: len(vectors)] = torch.from_numpy(vectors)


@torch.no_grad()
def start_head(network: RsbePlus, reviews: Reviews) -> None:
    """It starts at zero, so that its first gradients do not undo what the encoder knows."""
    for layer in (network.query, network.key, network.output):
        layer.weight.zero_()
    sample = reviews.take(torch.randperm(len(reviews))[:_REVIEWS_TO_STANDARDISE].numpy())
    sample = sample.keep_tokens(positions_of(np.zeros(len(sample), np.int64), sample.lengths) < _TOKENS_TO_STANDARDISE)
    deviation, mean = torch.std_mean(network.eval().summaries(sample), dim=0, correction=0)
    network.centre.copy_(mean)
    network.scale.copy_(torch.tensor(_DEVIATIONS)[:, None] / (deviation + 0.1 * deviation.mean() + 1e-3))


def _start_recurrence(layer: Recurrent) -> None:
    if layer.cell == Cell.RNN:
        nn.init.orthogonal_(layer.state.weight, 0.3)  # At full strength, the state is noise after a few words.
        return
    if isinstance(layer, Pooled):  # Pooling does the remembering.
        nn.init.orthogonal_(layer.state.weight, 0.5)
        return
    # Chrono initialisation: each unit starts as a running mean over a span of its own. Without it the last state
    # has forgotten most of a review, and a few hundred labels do not teach it to remember.
    nn.init.orthogonal_(layer.state.weight, 0.1)
    input_gate, forget_gate, _, _ = layer.input.bias.chunk(4)
    forget_gate.uniform_(1, _MEMORY_IN_TOKENS).log_()
    if layer.cell == Cell.HARD_LSTM:  # The same openings, on a sigmoid that is a straight line.
        forget_gate.sigmoid_().sub_(0.5).mul_(5)
    input_gate.copy_(-forget_gate)
