"""Spread a kernel's sequences over as many threads as torch is allowed."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch

from rsbe.arrays import Ints

_TOKENS_WORTH_A_THREAD = 1_500


def share_out(run: Callable[[Ints], None], lengths: Ints) -> None:
    """Call `run` on equal shares of the sequences that have tokens, longest first so that lanes end together."""
    queue = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
    threads = min(torch.get_num_threads(), int(lengths.sum()) // _TOKENS_WORTH_A_THREAD)
    if threads < 2:
        run(queue)
        return
    with ThreadPoolExecutor(threads - 1) as pool:
        others = pool.map(run, [queue[start::threads].copy() for start in range(1, threads)])
        run(queue[::threads].copy())
        list(others)
