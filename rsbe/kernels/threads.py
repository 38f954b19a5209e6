"""Spread a kernel's sequences over as many threads as torch is allowed."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from rsbe.arrays import Ints

_TOKENS_WORTH_A_THREAD = 1_500
_taken_from_torch = ContextVar("taken_from_torch", default=1)


@contextmanager
def without_spinning_threads() -> Iterator[None]:
    """Leave torch and BLAS one thread, and the kernels all of them.

    Those libraries' threads spin while they wait for each other, so on a busy machine one is many times faster than
    several. The kernels' threads sleep.
    """
    threads = torch.get_num_threads()
    token = _taken_from_torch.set(max(threads, _taken_from_torch.get()))
    try:
        with threadpool_limits(1):
            torch.set_num_threads(1)
            yield
    finally:
        torch.set_num_threads(threads)
        _taken_from_torch.reset(token)


def share_out(run: Callable[[Ints], None], lengths: Ints) -> None:
    """Call `run` on equal shares of the sequences that have tokens, longest first so that lanes end together."""
    queue = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
    allowed = max(torch.get_num_threads(), _taken_from_torch.get())
    threads = min(allowed, int(lengths.sum()) // _TOKENS_WORTH_A_THREAD)
    if threads < 2:
        run(queue)
        return
    with ThreadPoolExecutor(threads - 1) as pool:
        others = pool.map(run, [queue[start::threads].copy() for start in range(1, threads)])
        run(queue[::threads].copy())
        list(others)
