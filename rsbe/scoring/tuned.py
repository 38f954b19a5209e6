"""Turn a reference network into its tuned twin, by swapping the layers that read sequences."""

import copy

import numpy as np
import torch
from torch import Tensor, nn

from rsbe.models.recurrent import Recurrent
from rsbe.models.sequences import Sequences, Words
from rsbe.scoring.product import aligned, pack
from rsbe.scoring.scan import Array, scan
from rsbe.text.reviews import Ids, Ints

_WORDS_AT_ONCE = 1_024


def tune(network: nn.Module, int8: bool) -> nn.Module:
    """A network for scoring on the CPU. It shares the weights of `network`, and computes the same function."""
    vectors = network.get_parameter("words.weight").detach()
    twins: dict[int, object] = {id(weight): weight for weight in network.parameters()}
    for layer in network.modules():
        if isinstance(layer, Words):
            twins[id(layer)] = _WholeVocabulary(vectors)
        elif isinstance(layer, Recurrent):
            twins[id(layer)] = _FoldedRecurrent(layer, vectors, int8)
    return copy.deepcopy(network, twins).eval()


class _WholeVocabulary(nn.Module):
    """Leaves ids as they are, for a folded table to look up."""

    def __init__(self, vectors: Tensor) -> None:
        super().__init__()
        self.vectors = vectors

    def forward(self, ids: Ids, lengths: Ints) -> Sequences:
        return Sequences(self.vectors, ids, lengths)


@torch.no_grad()
def _fold(linear: nn.Linear, vectors: Tensor, half: bool) -> Array:
    """A first layer only ever reads rows of the embedding, so its x W + b is worked out once a word."""
    table = aligned((len(vectors), linear.out_features), np.float16 if half else np.float32)
    for block, words in zip(torch.from_numpy(table).split(_WORDS_AT_ONCE), vectors.split(_WORDS_AT_ONCE), strict=True):
        block.copy_(linear(words))
    return table.view(np.int16) if half else table


class _FoldedRecurrent(nn.Module):
    def __init__(self, layer: Recurrent, vectors: Tensor, int8: bool) -> None:
        super().__init__()
        self.layer = layer
        self.table = _fold(layer.input, vectors, half=int8)
        self.weights = pack(layer.state.weight.detach().numpy().T, int8)

    def forward(self, inputs: Sequences) -> Tensor:
        return torch.from_numpy(scan(self.layer, self.table, inputs.rows, inputs.lengths, self.weights))
