"""x W + b for every token of a stack's inner layer. It must equal `torch.nn.functional.linear`.

Why it is fast: it is the scan's own product, in integers where the CPU gains by that, with a scale for each token.
"""

import numpy as np
import torch
from torch import Tensor

from rsbe.arrays import Ints
from rsbe.compiled import kernel
from rsbe.kernels.matmul import LANES, aligned, multiply, pack
from rsbe.kernels.scan import Array, lane_arrays
from rsbe.kernels.simd import WIDTH, load, store
from rsbe.kernels.threads import share_out

_TOKENS_PER_SHARE = 64 * LANES


@kernel
def _project(
    inputs: Array,
    sizes: Array,
    queue: Ints,
    panels: Array,
    scale: Array,
    bias: Array,
    out: Array,
    scaled: Array,
    sums: Array,
) -> None:
    for share in queue:
        for first in range(share * _TOKENS_PER_SHARE, min((share + 1) * _TOKENS_PER_SHARE, len(inputs)), LANES):
            lanes = min(LANES, len(inputs) - first)
            for lane in range(lanes):
                for unit in range(0, inputs.shape[1], WIDTH):
                    store(scaled, lane, unit, load(inputs, first + lane, unit) * (1 / sizes[first + lane]))
            multiply(scaled, panels, scale, sums)
            for lane in range(lanes):
                for column in range(0, out.shape[1], WIDTH):
                    store(
                        out,
                        first + lane,
                        column,
                        load(sums, lane, column) * sizes[first + lane] + load(bias, 0, column),
                    )


class Dense:
    """`weight` is [outputs, inputs], with whole vectors of outputs."""

    def __init__(self, weight: Tensor, bias: Tensor | None, rounded: bool) -> None:
        self._spare = -weight.shape[1] % WIDTH
        self._weights = pack(np.pad(weight.detach().numpy().T, ((0, self._spare), (0, 0))), rounded)
        self._bias = (torch.zeros(len(weight)) if bias is None else bias).detach().numpy()[None]

    def __call__(self, tokens: Tensor) -> Array:
        inputs = torch.nn.functional.pad(tokens, (0, self._spare)) if self._spare else tokens.contiguous()
        sizes = torch.maximum(inputs.amax(dim=1), -inputs.amin(dim=1)).clamp(min=1e-12).numpy()
        out = aligned((len(inputs), self._bias.shape[1]), np.float32)

        def run(queue: Ints) -> None:
            _, scaled, _, sums = lane_arrays(inputs.shape[1], 0, self._weights)
            _project(inputs.numpy(), sizes, queue, *self._weights, self._bias, out, scaled, sums)

        share_out(run, np.full(-(-len(inputs) // _TOKENS_PER_SHARE), _TOKENS_PER_SHARE))
        return out
