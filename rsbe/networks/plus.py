"""rsbe-plus: RSBE's three parts and attention, on one pooled encoder, beside a linear term."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from rsbe.arrays import Ints, offsets_of
from rsbe.config import NetworkConfig
from rsbe.networks.ngrams import Ngrams
from rsbe.networks.recurrent import Cell, Recurrent
from rsbe.networks.rsbe import PARTS
from rsbe.networks.sequences import Sequences, Words
from rsbe.text.reviews import Reviews


class Pooled(Recurrent):
    """One direction of an LSTM over whole reviews, with its states pooled over each part."""

    def __init__(self, network: NetworkConfig, reverse: bool) -> None:
        sizes = network.embedding_size, network.hidden_size
        super().__init__(Cell.LSTM, *sizes, network.recurrent_dropout, reverse, every_state=True)

    def pool(self, words: Sequences, part_lengths: Ints) -> Tensor:
        """[parts, 2 x hidden]: the sum of a part's states, and their maximum or zero."""
        states = self(words)
        bags = words.indices(np.arange(len(states))), states, words.indices(offsets_of(part_lengths)[:-1])
        sums, highest = (nn.functional.embedding_bag(*bags, mode=mode) for mode in ("sum", "max"))
        return torch.cat([sums, highest.relu()], dim=1)


class RsbePlus(nn.Module):
    centre: Tensor
    scale: Tensor
    short_length: Tensor

    def __init__(self, network: NetworkConfig) -> None:
        super().__init__()
        width = 2 * network.hidden_size
        self.words = Words(network.vocabulary_size, network.embedding_size)
        self.directions = nn.ModuleList(Pooled(network, reverse) for reverse in (False, True))
        # Pooled states differ little between reviews, so they are standardised as they were before training.
        self.register_buffer("centre", torch.zeros(PARTS + 2, width))
        self.register_buffer("scale", torch.ones(PARTS + 2, width))
        # Models of format 2 shrink the score of a review with fewer tokens than this. Later ones leave it at 1.
        self.register_buffer("short_length", torch.ones(1))
        self.dropout = nn.Dropout(network.dropout)
        self.query = nn.Linear(width, PARTS)
        self.key = nn.Linear(width, 1, bias=False)
        self.output = nn.Linear((PARTS + 2) * width, 1)
        self.ngrams = Ngrams(network.vocabulary_size)

    def summaries(self, reviews: Reviews) -> Tensor:
        """[batch, 5, width]: the mean state of each part, then the whole review's mean and maximum."""
        words = self.words(reviews.ids, reviews.lengths)
        directions: Any = self.directions
        pooled = [direction.pool(words, reviews.spans.ravel()).chunk(2, dim=1) for direction in directions]
        sums, highest = (torch.cat(pair, dim=1).unflatten(0, (-1, PARTS)) for pair in zip(*pooled, strict=True))
        lengths = words.indices(reviews.spans)[:, :, None]
        whole = sums.sum(dim=1, keepdim=True) / lengths.sum(dim=1, keepdim=True).clamp(min=1)
        parts = torch.where(lengths > 0, sums / lengths.clamp(min=1), whole)  # A missing part is like the whole.
        return torch.cat([parts, whole, highest.amax(dim=1, keepdim=True)], dim=1)

    def _attend(self, reviews: Reviews) -> tuple[Tensor, Tensor, Tensor]:
        parts, whole = self.dropout((self.summaries(reviews) - self.centre) * self.scale).split(PARTS, dim=1)
        attention = (self.query(whole[:, 0]) + self.key(parts).squeeze(2)).tanh().softmax(dim=1)  # RSBE's (15)-(17)
        return parts, whole, attention

    def attention(self, reviews: Reviews) -> Tensor:
        """[batch, 3]"""
        return self._attend(reviews)[2]

    def forward(self, reviews: Reviews) -> Tensor:
        """[batch]: the log-odds of a fake."""
        parts, whole, attention = self._attend(reviews)
        pooled = torch.cat([attention[:, :, None] * parts, whole], dim=1).flatten(1)
        scores: Tensor = self.output(pooled).squeeze(1).float() + self.ngrams(reviews).to(pooled.device)
        if self.training:
            return scores
        return scores * (torch.from_numpy(reviews.lengths).to(scores) / self.short_length).clamp(max=1)
