"""The workers that train together. Adding up a tensor is all that the loop asks of a launcher."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from rsbe.arrays import Ids
from rsbe.datasets.batches import Examples


@dataclass(frozen=True)
class WorkerGroup:
    rank: int = 0
    size: int = 1
    add_in_place: Callable[[Tensor], object] | None = None  # None for a process that no launcher started
    device: str = "cpu"

    def own_share(self, examples: Examples) -> Examples:
        """Batches are sorted by length, so dealing them out evens the work."""
        return examples.take(np.arange(self.rank, len(examples), self.size))

    def total(self, value: float) -> float:
        tensor = torch.tensor([value], dtype=torch.float64, device=self.device)
        if self.add_in_place:
            self.add_in_place(tensor)
        return tensor.item()

    def read_in_turns(self, shards: Iterable[Iterable[Examples]]) -> Iterator[Examples]:
        """The pieces of every shard, in order. One worker reads each shard, and sends its pieces to the others.

        So all take the same batches as one worker would, and none runs out first.
        """
        for number, shard in enumerate(shards):
            yield from shard if self.size == 1 else self._broadcast(shard if number % self.size == self.rank else ())

    def _broadcast(self, pieces: Iterable[Examples]) -> Iterator[Examples]:
        """All but one of the workers have no pieces, and add zeros."""
        assert self.add_in_place
        own = map(pickle.dumps, pieces)
        while size := int(self.total(len(sent := next(own, b"")))):
            padded = bytearray(sent.ljust(size + -size % 4, b"\0"))  # Horovod adds up int32, but not bytes.
            message = torch.frombuffer(padded, dtype=torch.int32).to(self.device)
            self.add_in_place(message)
            yield pickle.loads(message.cpu().numpy().tobytes())

    def add_gradients(self, dense: Sequence[Tensor], words: Tensor, batch_ids: Ids) -> None:
        """Sum every worker's gradients in one message.

        Each worker knows the whole batch, so all agree on which words it holds, and send those rows alone.
        """
        if self.size == 1 or not self.add_in_place:
            return
        used = torch.tensor(np.unique(batch_ids) if words.requires_grad else [], dtype=torch.int64, device=self.device)
        sizes = [weight.numel() for weight in dense]
        message = torch.zeros(sum(sizes) + len(used) * words.shape[1], device=self.device)
        *pieces, rows = message.split([*sizes, len(message) - sum(sizes)])
        rows = rows.view(-1, words.shape[1])
        for piece, weight in zip(pieces, dense, strict=True):
            if weight.grad is not None:
                piece.copy_(weight.grad.flatten())
            weight.grad = piece.view_as(weight)
        if words.grad is not None:
            own = words.grad.coalesce()
            rows[torch.searchsorted(used, own.indices()[0])] = own.values()
        self.add_in_place(message)
        if words.requires_grad:
            words.grad = torch.sparse_coo_tensor(
                used[None], rows, words.shape, check_invariants=False, is_coalesced=True
            )


ALONE = WorkerGroup()
