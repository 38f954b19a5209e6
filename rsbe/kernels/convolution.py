"""A convolution from a table of taps. It must equal `models.stack.Convolution`.

Why it is fast: with the table folded, a window is three rows added up, and the maximum is taken on the way.
"""

import numpy as np

from rsbe.arrays import Ids, Ints, offsets_of
from rsbe.compiled import kernel
from rsbe.kernels.scan import Array
from rsbe.kernels.simd import WIDTH, load, prefetch, store
from rsbe.kernels.threads import share_out
from rsbe.networks.stack import KERNEL, window_counts

_TOKENS_AHEAD = 6


@kernel
def _convolve(
    table: Array, bias: Array, rows: Ids, offsets: Ints, queue: Ints, targets: Ints, stride: int, out: Array
) -> None:
    width = out.shape[1]
    for sequence in queue:
        start, end = offsets[sequence], offsets[sequence + 1]
        for token in range(start, max(end - KERNEL + 1, start + 1)):
            target = targets[sequence] + (token - start) * stride
            coming = rows[min(token + _TOKENS_AHEAD, end - 1)]
            for column in range(0, table.shape[1], 64 // table.itemsize):
                prefetch(table, coming, column)
            for column in range(0, width, WIDTH):
                total = load(bias, 0, column)
                for tap in range(KERNEL):
                    if token + tap < end:
                        total = total + load(table, rows[token + tap], tap * width + column)
                # `out` starts at zero, so the maximum is also the ReLU.
                store(out, target, column, max(load(out, target, column), total))


def convolve(table: Array, bias: Array, rows: Ids, lengths: Ints, every_window: bool) -> Array:
    """`table` is [words, 3 x filters] and `bias` [1, filters], with the filters padded to whole vectors."""
    targets = offsets_of(window_counts(lengths) if every_window else np.ones_like(lengths))
    out = np.zeros((targets[-1], bias.shape[1]), np.float32)
    out[targets[:-1][lengths == 0]] = np.maximum(bias, 0)
    offsets = offsets_of(lengths)
    share_out(lambda queue: _convolve(table, bias, rows, offsets, queue, targets, int(every_window), out), lengths)
    return out
