"""A network's first weights. docs/models.md says what each choice is for."""

import torch
from torch import nn

from rsbe.models.recurrent import Cell, Recurrent
from rsbe.models.rsbe import Rsbe
from rsbe.text.vectors import Matrix

_MEMORY_IN_TOKENS = 100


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


def _start_recurrence(layer: Recurrent) -> None:
    if layer.cell == Cell.RNN:
        nn.init.orthogonal_(layer.state.weight, 0.3)  # At full strength, the state is noise after a few words.
        return
    # Chrono initialisation: each unit starts as a running mean over a span of its own. Without it the last state
    # has forgotten most of a review, and a few hundred labels do not teach it to remember.
    nn.init.orthogonal_(layer.state.weight, 0.1)
    input_gate, forget_gate, _, _ = layer.input.bias.chunk(4)
    forget_gate.uniform_(1, _MEMORY_IN_TOKENS).log_()
    if layer.cell == Cell.HARD_LSTM:  # The same openings, on a sigmoid that is a straight line.
        forget_gate.sigmoid_().sub_(0.5).mul_(5)
    input_gate.copy_(-forget_gate)
