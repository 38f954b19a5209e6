"""Scoring on a GPU: the reference network, with cuDNN running the recurrences that it has."""

import torch
from torch import Tensor, nn

from rsbe.networks.recurrent import Cell, Recurrent, by_time, last_states
from rsbe.networks.sequences import Sequences


def library_scan(layer: Recurrent, inputs: Sequences, mask: Tensor) -> Tensor:
    """It must equal `reference_scan` without dropout. The inputs are projected already, so W^x is the identity."""
    _, positions, live = by_time(inputs, layer.reverse)
    states = inputs.vectors.new_zeros(len(positions), layer.hidden_size)
    if len(positions):
        width = layer.state.out_features
        library = (nn.RNN if layer.cell == Cell.RNN else nn.LSTM)(
            width, layer.hidden_size, bias=False, device=states.device
        )
        library.load_state_dict({"weight_ih_l0": torch.eye(width), "weight_hh_l0": layer.state.weight})
        packed = nn.utils.rnn.PackedSequence(inputs.vectors[inputs.indices(inputs.rows[positions])], torch.tensor(live))
        states[inputs.indices(positions)] = library(packed)[0].data
    return states if layer.every_state else last_states(layer, inputs, states)


def on_gpu(network: nn.Module, device: str) -> nn.Module:
    for layer in network.modules():
        if isinstance(layer, Recurrent) and layer.cell != Cell.HARD_LSTM:  # cuDNN has no hard sigmoid.
            layer.scan = library_scan
    return network.to(device)
