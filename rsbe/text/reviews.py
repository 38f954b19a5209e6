"""Ragged arrays of token ids: the form in which reviews travel."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rsbe.arrays import Flags, Ids, Ints, offsets_of, positions_of


@dataclass(frozen=True)
class Reviews:
    ids: Ids  # [tokens], one review after another
    spans: Ints  # [reviews, 3]: the number of tokens in the first sentence, the middle and the last

    def __len__(self) -> int:
        return len(self.spans)

    @cached_property
    def lengths(self) -> Ints:
        lengths: Ints = self.spans.sum(axis=1)
        return lengths

    @cached_property
    def _starts(self) -> Ints:
        return offsets_of(self.lengths)[:-1]

    def part(self, index: int) -> tuple[Ids, Ints]:
        """The ids and lengths of every review's first sentence (0), middle (1) or last sentence (2)."""
        lengths = self.spans[:, index]
        return self.ids[positions_of(offsets_of(self.spans.ravel())[index:-1:3], lengths)], lengths

    def take(self, rows: Ints) -> "Reviews":
        return Reviews(self.ids[positions_of(self._starts[rows], self.lengths[rows])], self.spans[rows])

    def keep_tokens(self, kept: Flags) -> "Reviews":
        return Reviews(self.ids[kept], _sum_runs(kept, self.spans.ravel()).reshape(-1, 3))

    def count(self, marked: Flags) -> Ints:
        """How many of each review's tokens are marked."""
        return _sum_runs(marked, self.lengths)

    @staticmethod
    def concatenate(pieces: Sequence["Reviews"]) -> "Reviews":
        return Reviews(
            np.concatenate([piece.ids for piece in pieces]), np.concatenate([piece.spans for piece in pieces])
        )


def _sum_runs(marked: Flags, lengths: Ints) -> Ints:
    return np.diff(np.searchsorted(np.flatnonzero(marked), offsets_of(lengths)))
