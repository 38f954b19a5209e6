"""The sequential paper's stacks of CNN, LSTM and RNN layers (its section 3 and Table 4)."""

import numpy as np
import torch
from torch import Tensor, nn

from rsbe.arrays import Ints, offsets_of, positions_of
from rsbe.config import NetworkConfig
from rsbe.networks.recurrent import Cell, Recurrent
from rsbe.networks.sequences import Sequences, Words
from rsbe.text.reviews import Reviews

KERNEL = 3


def window_counts(lengths: Ints) -> Ints:
    """There is no padding, except that a sequence shorter than the kernel is filled with zeros to one window."""
    return np.maximum(lengths - KERNEL + 1, 1)


class Convolution(nn.Module):
    """Conv1D and ReLU. Gives every window, [windows, filters], or their maximum, [sequences, filters]."""

    def __init__(self, input_size: int, filters: int, every_state: bool) -> None:
        super().__init__()
        self.every_state = every_state
        self.input = nn.Linear(input_size, KERNEL * filters, bias=False)  # the kernel's three taps, side by side
        self.bias = nn.Parameter(torch.zeros(filters))

    def forward(self, inputs: Sequences) -> Tensor:
        offsets, counts = offsets_of(inputs.lengths), window_counts(inputs.lengths)
        tokens = positions_of(offsets[:-1], counts)[:, None] + np.arange(KERNEL)  # [windows, 3]
        inside = tokens < np.repeat(offsets[1:], counts)[:, None]
        # A window is the sum, over its tokens, of tap k applied to its k-th token.
        taps = self.input(inputs.vectors).float().view(-1, len(self.bias))
        picked = inputs.rows[tokens[inside]] * KERNEL + np.nonzero(inside)[1]
        starts = offsets_of(inside.sum(axis=1))[:-1]
        sums = nn.functional.embedding_bag(inputs.indices(picked), taps, inputs.indices(starts), mode="sum")
        windows = (sums + self.bias).relu()
        if self.every_state:
            return windows
        every, firsts = inputs.indices(np.arange(len(windows))), inputs.indices(offsets_of(counts)[:-1])
        return nn.functional.embedding_bag(every, windows, firsts, mode="max")


class Stack(nn.Module):
    def __init__(self, network: NetworkConfig) -> None:
        super().__init__()
        self.kinds = network.architecture.split("-")
        self.words = Words(network.vocabulary_size, network.embedding_size)
        self.layers = nn.ModuleList()
        width = network.embedding_size
        for depth, kind in enumerate(self.kinds, 1):
            inner = depth < len(self.kinds)
            if kind == "cnn":
                self.layers.append(Convolution(width, network.dense_size, every_state=inner))
                width = network.dense_size
            else:
                cell = Cell.HARD_LSTM if kind == "lstm" else Cell.RNN
                self.layers.append(
                    Recurrent(cell, width, network.hidden_size, network.recurrent_dropout, every_state=inner)
                )
                width = network.hidden_size
        self.dropout = nn.Dropout(network.dropout)
        dense = (nn.Linear(width, width), self.dropout, nn.ReLU()) if self.kinds[-1] == "cnn" else ()
        self.dense = nn.Sequential(*dense)
        self.output = nn.Linear(width, 1)

    def _drop_channels(self, inputs: Sequences, times: int) -> Sequences:
        """Keras's spatial and input dropout: one mask a sequence, the same for each of its tokens."""
        if not (self.training and self.dropout.p and times):
            return inputs
        mask = inputs.vectors.new_ones(len(inputs.lengths), inputs.vectors.shape[1])
        for _ in range(times):
            mask = self.dropout(mask)
        return Sequences.of(inputs.tokens() * mask.repeat_interleave(inputs.indices(inputs.lengths), 0), inputs.lengths)

    def features(self, reviews: Reviews) -> Tensor:
        """[batch, width]: the penultimate layer."""
        sequences = self.words(reviews.ids, reviews.lengths)
        for depth, (kind, layer) in enumerate(zip(self.kinds, self.layers, strict=True)):
            # One dropout follows the embedding, and each recurrent layer has one of its own.
            states = layer(self._drop_channels(sequences, (depth == 0) + (kind != "cnn")))
            sequences = Sequences.of(states, window_counts(sequences.lengths) if kind == "cnn" else sequences.lengths)
        features: Tensor = self.dense(states)
        return features

    def forward(self, reviews: Reviews) -> Tensor:
        """[batch]: the log-odds of a fake."""
        scores: Tensor = self.output(self.features(reviews))
        return scores.squeeze(1)
