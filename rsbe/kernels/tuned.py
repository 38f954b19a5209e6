"""Turn a reference network into its tuned twin, by swapping the layers that read sequences."""

import copy
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from rsbe.arrays import Ids, Ints
from rsbe.kernels.convolution import convolve
from rsbe.kernels.dense import Dense
from rsbe.kernels.matmul import aligned, pack
from rsbe.kernels.scan import Array, scan
from rsbe.kernels.simd import WIDTH
from rsbe.networks.recurrent import Cell, Recurrent
from rsbe.networks.sequences import Sequences, Words
from rsbe.networks.stack import KERNEL, Convolution

_WORDS_AT_ONCE = 1_024


def tune(network: nn.Module, words: int, rounded: bool) -> nn.Module:
    """A network for scoring ids below `words` on the CPU. It shares the weights of `network`."""
    vectors = network.get_parameter("words.weight").detach()[:words]
    twins: dict[int, object] = {id(weight): weight for weight in [*network.parameters(), *network.buffers()]}
    for layer in network.modules():
        if isinstance(layer, Words):
            twins[id(layer)] = WholeVocabulary(vectors)
        elif isinstance(layer, Recurrent):
            # A plain RNN magnifies a rounding error at every step, where an LSTM's gates damp it.
            twins[id(layer)] = _TunedRecurrent(layer, vectors, rounded and layer.cell != Cell.RNN)
        elif isinstance(layer, Convolution):
            twins[id(layer)] = _TunedConvolution(layer, vectors, rounded)
    return copy.deepcopy(network, twins).eval()


class WholeVocabulary(nn.Module):
    """Leaves ids as they are, for a folded table to look up."""

    def __init__(self, vectors: Tensor) -> None:
        super().__init__()
        self.vectors = vectors

    def forward(self, ids: Ids, lengths: Ints) -> Sequences:
        return Sequences(self.vectors, ids, lengths)


class _Projection:
    """x W + b. A first layer only ever reads rows of the embedding, so there it is worked out once a word."""

    def __init__(self, weight: Tensor, bias: Tensor | None, vectors: Tensor, half: bool) -> None:
        self._weight, self._bias, self._vectors, self._half = weight, bias, vectors, half

    @torch.no_grad()
    def __call__(self, inputs: Sequences) -> Array:
        if inputs.vectors is self._vectors:
            return self._folded
        return self._dense(inputs.vectors)

    @cached_property
    def _dense(self) -> Dense:
        return Dense(self._weight, self._bias, rounded=self._half)

    @cached_property
    def _folded(self) -> Array:
        table = aligned((len(self._vectors), len(self._weight)), np.float16 if self._half else np.float32)
        for block, words in zip(
            *(each.split(_WORDS_AT_ONCE) for each in (torch.from_numpy(table), self._vectors)), strict=True
        ):
            block.copy_(nn.functional.linear(words, self._weight, self._bias))
        return table.view(np.int16) if self._half else table


class _TunedRecurrent(nn.Module):
    def __init__(self, layer: Recurrent, vectors: Tensor, rounded: bool) -> None:
        super().__init__()
        self.layer = layer
        self.project = _Projection(layer.input.weight, layer.input.bias, vectors, half=rounded)
        self.weights = pack(layer.state.weight.detach().numpy().T, rounded)

    def forward(self, inputs: Sequences) -> Tensor:
        return torch.from_numpy(scan(self.layer, self.project(inputs), inputs.rows, inputs.lengths, self.weights))

    def pool(self, words: Sequences, part_lengths: Ints) -> Tensor:
        table = self.project(words)
        return torch.from_numpy(
            scan(self.layer, table, words.rows, words.lengths, self.weights, part_lengths=part_lengths)
        )


class _TunedConvolution(nn.Module):
    def __init__(self, layer: Convolution, vectors: Tensor, half: bool) -> None:
        super().__init__()
        self.every_state, self.filters = layer.every_state, len(layer.bias)
        spare = -self.filters % WIDTH
        taps = nn.functional.pad(layer.input.weight.detach().view(KERNEL, self.filters, -1), (0, 0, 0, spare))
        self.project = _Projection(taps.flatten(0, 1), None, vectors, half)
        self.bias = np.pad(layer.bias.detach().numpy(), (0, spare))[None]

    def forward(self, inputs: Sequences) -> Tensor:
        windows = convolve(self.project(inputs), self.bias, inputs.rows, inputs.lengths, self.every_state)
        return torch.from_numpy(windows)[:, : self.filters]
