"""The reference network on a GPU, with cuDNN running the recurrences that it has."""

import warnings

import torch
from torch import Tensor, nn

from rsbe.networks.recurrent import Cell, Recurrent, by_time, last_states, reference_scan
from rsbe.networks.sequences import Sequences

# cuDNN copies our two small matrices into one block at every call, and says so.
warnings.filterwarnings("ignore", "RNN module weights are not part of single contiguous chunk")


def library_scan(layer: Recurrent, inputs: Sequences, mask: Tensor) -> Tensor:
    """It must equal `reference_scan`, gradients too. The inputs are projected already, so W^x is the identity."""
    drops = layer.training and layer.recurrent_dropout.p > 0
    if drops or layer.cell == Cell.HARD_LSTM or not len(inputs.rows):  # cuDNN has neither a mask nor a hard sigmoid.
        return reference_scan(layer, inputs, mask)
    _, positions, live = by_time(inputs, layer.reverse)
    steps = inputs.vectors.float().index_select(0, inputs.indices(inputs.rows[positions]))
    weights = [torch.eye(layer.state.out_features, device=steps.device), layer.state.weight]
    first = steps.new_zeros(1, live[0], layer.hidden_size)
    # No biases, one layer, no dropout, whether to keep what a backward pass needs, and one direction.
    options = False, 1, 0.0, torch.is_grad_enabled(), False
    with torch.autocast(steps.device.type, enabled=False):
        if layer.cell == Cell.RNN:
            by_step = torch.rnn_tanh(steps, torch.tensor(live), first, weights, *options)[0]
        else:
            by_step = torch.lstm(steps, torch.tensor(live), (first, first), weights, *options)[0]
    states = torch.empty_like(by_step).index_copy(0, inputs.indices(positions), by_step)
    return states if layer.every_state else last_states(layer, inputs, states)


def on_gpu(network: nn.Module, device: str) -> nn.Module:
    for layer in network.modules():
        if isinstance(layer, Recurrent):
            layer.scan = library_scan
    return network.to(device)
