"""A network's first weights."""

import torch
from torch import nn

from rsbe.config import Settings
from rsbe.models.recurrent import Cell, Recurrent
from rsbe.text.vectors import Matrix


@torch.no_grad()
def initialise(network: nn.Module, vectors: Matrix | None, settings: Settings) -> None:
    """Keras's defaults, which both papers used, then the word vectors and the LSTM's memory span."""
    for layer in network.modules():
        if isinstance(layer, nn.Linear):
            nn.init.xavier_uniform_(layer.weight)
            if layer.bias is not None:
                layer.bias.zero_()
    for layer in network.modules():
        if isinstance(layer, Recurrent):
            nn.init.orthogonal_(layer.state.weight, settings.recurrent_gain)
            if layer.cell != Cell.RNN:
                _set_memory(layer, settings.memory_span)
    if vectors is not None:
        network.get_parameter("words.weight")[: len(vectors)] = torch.from_numpy(vectors)


def _set_memory(layer: Recurrent, span: int) -> None:
    input_gate, forget_gate, _, _ = layer.input.bias.chunk(4)
    if span:
        # Chrono initialisation: each unit starts as a running mean over up to `span` tokens. Without it the last
        # state has forgotten most of a review, and a few hundred labels do not teach it to remember.
        forget_gate.uniform_(1, span).log_()
        input_gate.copy_(-forget_gate * settings_hack[0])
    else:
        forget_gate.fill_(1)
settings_hack=[1.0]
