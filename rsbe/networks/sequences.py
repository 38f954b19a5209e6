"""Sequences of vectors without padding."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn

from rsbe.arrays import Ids, Ints


@dataclass(frozen=True)
class Sequences:
    """Token t is `vectors[rows[t]]`. A word that recurs is stored, and so multiplied, once."""

    vectors: Tensor  # [distinct, width]
    rows: Ids  # [tokens], one sequence after another
    lengths: Ints  # [sequences]

    @staticmethod
    def of(tokens: Tensor, lengths: Ints) -> "Sequences":
        return Sequences(tokens, np.arange(len(tokens), dtype=np.int32), lengths)

    def map(self, function: Callable[[Tensor], Tensor]) -> "Sequences":
        return replace(self, vectors=function(self.vectors))

    def indices(self, positions: Ints | Ids) -> Tensor:
        return torch.tensor(positions, dtype=torch.int64, device=self.vectors.device)

    def tokens(self) -> Tensor:
        """[tokens, width]"""
        return self.vectors.index_select(0, self.indices(self.rows))


class Words(nn.Module):
    """The embedding layer."""

    def __init__(self, vocabulary_size: int, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(vocabulary_size, width).uniform_(-0.05, 0.05))

    def forward(self, ids: Ids, lengths: Ints) -> Sequences:
        distinct, rows = np.unique(ids, return_inverse=True)
        indices = torch.tensor(distinct, dtype=torch.int64, device=self.weight.device)
        return Sequences(nn.functional.embedding(indices, self.weight, sparse=True), rows.astype(np.int32), lengths)
