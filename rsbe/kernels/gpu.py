"""The reference network on a GPU, with one cuDNN call for each recurrent layer. The same call runs on a CPU."""

import warnings

import torch
from torch import Tensor, nn

from rsbe.kernels.tuned import WholeVocabulary
from rsbe.networks.ngrams import Ngrams
from rsbe.networks.recurrent import Cell, Recurrent, by_time, last_states, reference_scan, with_scan
from rsbe.networks.sequences import Sequences

# cuDNN copies a layer's small matrices into one block at every call, and says so.
warnings.filterwarnings("ignore", "RNN module weights are not part of single contiguous chunk")


def library_scan(layer: Recurrent, inputs: Sequences, mask: Tensor) -> Tensor:
    """It must equal `reference_scan`, gradients too, when every sequence has the first one's dropout mask.

    cuDNN has no recurrent dropout, but one mask for a whole batch is the same as zeroing columns of W^h.
    It has no hard sigmoid either, and the smooth one would be another model, so that cell keeps its loop over time.
    """
    if layer.cell == Cell.HARD_LSTM or not len(inputs.rows):
        return reference_scan(layer, inputs, mask)
    _, positions, live = by_time(inputs, layer.reverse)
    steps = inputs.vectors.float().index_select(0, inputs.indices(inputs.rows[positions]))
    weights = [layer.input.weight, layer.state.weight * mask[0], layer.input.bias, torch.zeros_like(layer.input.bias)]
    first = steps.new_zeros(1, live[0], layer.hidden_size)
    # Biases, one layer, no dropout, whether to keep what a backward pass needs, and one direction.
    options = True, 1, 0.0, torch.is_grad_enabled(), False
    with torch.autocast(steps.device.type, enabled=False):
        if layer.cell == Cell.RNN:
            by_step = torch.rnn_tanh(steps, torch.tensor(live), first, weights, *options)[0]
        else:
            by_step = torch.lstm(steps, torch.tensor(live), (first, first), weights, *options)[0]
    states = torch.empty_like(by_step).index_copy(0, inputs.indices(positions), by_step)
    return states if layer.every_state else last_states(layer, inputs, states)


def for_gpu_scoring(network: nn.Module, device: str) -> nn.Module:
    """The network, changed in place. It reads the whole embedding, so the host need not find the distinct words."""
    network = with_scan(network, library_scan).to(device).eval()
    network.words = WholeVocabulary(network.get_parameter("words.weight").detach())
    for layer in network.modules():
        if isinstance(layer, Ngrams):  # scipy works it out.
            layer.cpu()
    return network
