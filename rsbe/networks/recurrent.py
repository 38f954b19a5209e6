"""Recurrent layers. Equation numbers are the RSBE paper's."""

from collections.abc import Callable
from enum import IntEnum

import numpy as np
import torch
from torch import Tensor, nn

from rsbe.arrays import Ints, offsets_of
from rsbe.networks.sequences import Sequences


class Cell(IntEnum):
    LSTM = 0
    HARD_LSTM = 1  # Keras's hard sigmoid in the gates
    RNN = 2


def step(cell: Cell, total: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
    """The next state h and memory c, [batch, hidden], from `total` = x W^x + h W^h + b."""
    if cell == Cell.RNN:
        return total.tanh(), memory
    sigmoid = torch.sigmoid if cell == Cell.LSTM else _hard_sigmoid
    i, f, z, o = total.chunk(4, dim=1)
    memory = sigmoid(f) * memory + sigmoid(i) * z.tanh()  # (1), (2), (4), (5)
    return sigmoid(o) * memory.tanh(), memory  # (3), (6)


def _hard_sigmoid(x: Tensor) -> Tensor:
    return (0.2 * x + 0.5).clamp(0, 1)


def by_time(inputs: Sequences, reverse: bool) -> tuple[Ints, Ints, list[int]]:
    """The sequences, longest first; the tokens, step by step in that order; and how many there are at each step."""
    lengths, offsets = inputs.lengths, offsets_of(inputs.lengths)
    order = np.argsort(-lengths, kind="stable")
    time, running = np.nonzero(np.arange(lengths.max(initial=0))[:, None] < lengths[order])
    positions = offsets[1:][order][running] - 1 - time if reverse else offsets[order][running] + time
    return order, positions, np.bincount(time, minlength=1).tolist()


def reference_scan(layer: "Recurrent", inputs: Sequences, mask: Tensor) -> Tensor:
    """Run the cell along each sequence. `mask` is the recurrent dropout, [sequences, hidden]."""
    order, positions, running = by_time(inputs, layer.reverse)
    steps = layer.input(inputs.vectors)[inputs.indices(inputs.rows[positions])].float().split(running)
    mask = mask[inputs.indices(order)]
    state = memory = torch.zeros_like(mask)
    states = []
    for x in steps:
        live = len(x)
        state, memory = step(layer.cell, x + layer.state(state[:live] * mask[:live]), memory[:live])
        states.append(state)
    in_order = torch.cat(states)[inputs.indices(np.argsort(positions))]
    return in_order if layer.every_state else last_states(layer, inputs, in_order)


def last_states(layer: "Recurrent", inputs: Sequences, states: Tensor) -> Tensor:
    """[sequences, hidden] from [tokens, hidden]. An empty sequence keeps the initial state, zero."""
    offsets, filled = offsets_of(inputs.lengths), np.flatnonzero(inputs.lengths)
    ends = offsets[:-1] if layer.reverse else offsets[1:] - 1
    last = states.new_zeros(len(inputs.lengths), layer.hidden_size)
    return last.index_copy(0, inputs.indices(filled), states[inputs.indices(ends[filled])])


class Recurrent(nn.Module):
    """One direction. Gives the last state, [sequences, hidden], or every state, [tokens, hidden]."""

    def __init__(
        self,
        cell: Cell,
        input_size: int,
        hidden_size: int,
        recurrent_dropout: float,
        reverse: bool = False,
        every_state: bool = False,
    ) -> None:
        super().__init__()
        self.cell, self.hidden_size, self.reverse, self.every_state = cell, hidden_size, reverse, every_state
        gates = 1 if cell == Cell.RNN else 4
        self.input = nn.Linear(input_size, gates * hidden_size)
        self.state = nn.Linear(hidden_size, gates * hidden_size, bias=False)
        self.recurrent_dropout = nn.Dropout(recurrent_dropout)
        self.scan: Callable[[Recurrent, Sequences, Tensor], Tensor] = reference_scan

    def forward(self, inputs: Sequences) -> Tensor:
        # One mask a sequence, the same at every step (Gal and Ghahramani).
        mask = self.recurrent_dropout(self.state.weight.new_ones(len(inputs.lengths), self.hidden_size))
        return self.scan(self, inputs, mask)


def with_scan(network: nn.Module, scan: Callable[[Recurrent, Sequences, Tensor], Tensor]) -> nn.Module:
    """The network, with this scan in each of its recurrent layers."""
    for layer in network.modules():
        if isinstance(layer, Recurrent):
            layer.scan = scan
    return network
