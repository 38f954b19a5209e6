"""A linear term on TF-IDF of words, word pairs and the words of the first sentence."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from rsbe.arrays import Ids, Ints, offsets_of
from rsbe.text.reviews import Reviews

_PAIR_BITS = 19
# The two blocks of features, each scaled to this length.
BLOCK_LENGTHS = (1.0, 0.33)


def frequencies(reviews: Reviews, words: int) -> list[sparse.csr_matrix]:
    """For each block, [reviews, features]: 1 + log(count). Model folders depend on the features' numbers."""
    ids = reviews.ids.view(np.uint32)
    before = np.roll(ids, 1)
    before[offsets_of(reviews.lengths)[:-1][reviews.lengths > 0]] = words  # The first word pairs with the start.
    pairs = (before * np.uint32(0x85EBCA6B) + ids) * np.uint32(0x9E3779B1) >> np.uint32(32 - _PAIR_BITS)
    both = np.stack([reviews.ids, pairs.view(np.int32) + 2 * words], axis=1).ravel()
    first, first_lengths = reviews.part(0)

    def counted(features: Ids, lengths: Ints) -> sparse.csr_matrix:
        entries = np.ones(len(features), np.float32), features, offsets_of(lengths)
        matrix = sparse.csr_matrix(entries, (len(reviews), 2 * words + 2**_PAIR_BITS))
        matrix.sum_duplicates()
        matrix.data = 1 + np.log(matrix.data)
        return matrix

    return [counted(both, 2 * reviews.lengths), counted(first + words, first_lengths)]


def lengths_of(block: sparse.csr_matrix, squared_idf: np.ndarray) -> np.ndarray:
    """[reviews]: the length of each TF-IDF vector."""
    return np.sqrt(np.maximum(block.power(2) @ squared_idf, 1e-12))  # type: ignore[no-any-return]


class Ngrams(nn.Module):
    """Gradient descent leaves it at zero. `training.ngrams` fits it afterwards, exactly."""

    weight: Tensor  # times the idf
    squared_idf: Tensor
    bias: Tensor

    def __init__(self, words: int) -> None:
        super().__init__()
        self.words = words
        for name in ("weight", "squared_idf"):
            self.register_buffer(name, torch.zeros(2 * words + 2**_PAIR_BITS))
        self.register_buffer("bias", torch.zeros(1))

    def forward(self, reviews: Reviews) -> Tensor:
        if self.training or not self.squared_idf.max():  # A term that was left out costs no time.
            return self.bias
        weight, squared_idf = self.weight.cpu().numpy(), self.squared_idf.cpu().numpy()
        blocks = zip(BLOCK_LENGTHS, frequencies(reviews, self.words), strict=True)
        total = sum(length * (block @ weight) / lengths_of(block, squared_idf) for length, block in blocks)
        return torch.from_numpy(total).to(self.bias) + self.bias
