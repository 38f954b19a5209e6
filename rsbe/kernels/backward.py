"""The scan with a gradient, for training on the CPU. It must equal autograd through `reference_scan`."""

from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor

from rsbe.arrays import Ints, offsets_of
from rsbe.compiled import kernel
from rsbe.kernels.matmul import LANES, aligned, multiply, pack
from rsbe.kernels.scan import (
    CANDIDATE,
    FORGET_GATE,
    HARD_LSTM,
    IDLE,
    INPUT_GATE,
    OLD_MEMORY,
    OUTPUT_GATE,
    RNN,
    SQUASHED_MEMORY,
    TRACE_BLOCKS,
    Array,
    advance,
    lane_arrays,
    scan,
)
from rsbe.kernels.simd import WIDTH, load, store
from rsbe.kernels.threads import share_out
from rsbe.networks.recurrent import Cell, Recurrent, last_states
from rsbe.networks.sequences import Sequences


@numba.njit
def _gate_slope(cell: int, gate: Any) -> Any:
    slope = gate * (1.0 - gate)
    return 0.2 * (slope > 0.0) if cell == HARD_LSTM else slope


@numba.njit
def _flushed(x: Any) -> Any:
    """A gradient that fades over many steps becomes denormal, which is slow; this rounds it to zero first."""
    return (x + 1e-15) - 1e-15


@kernel
def _scan_back(
    cell: int,
    reverse: bool,
    offsets: Ints,
    queue: Ints,
    panels: Array,
    scale: Array,
    mask: Array,
    trace: Array,
    states: Array,
    state_gradient: Array,
    total_gradient: Array,
    previous_states: Array,
    lanes: Array,
    totals: Array,
    memory: Array,
    sums: Array,
) -> None:
    """Fill the gradient of each token's x W^x + h W^h + b, and the masked h that went into it."""
    hidden = states.shape[1]
    taken = 0
    while True:
        busy = False
        for lane in range(LANES):
            before = taken
            taken = advance(lanes, lane, queue, taken, offsets, not reverse)
            if taken > before:
                totals[lane] = 0
                memory[lane] = 0
            busy |= lanes[lane, 0] != IDLE
        if not busy:
            return
        multiply(totals, panels, scale, sums)
        for lane in range(LANES):
            sequence, token, left = lanes[lane, 0], lanes[lane, 1], lanes[lane, 2]
            if sequence == IDLE:
                continue
            for unit in range(0, hidden, WIDTH):
                kept = load(mask, sequence, unit)
                previous = load(states, token + 1 if reverse else token - 1, unit) if left > 1 else 0.0 * kept
                store(previous_states, token, unit, previous * kept)
                d_state = load(state_gradient, token, unit) + load(sums, lane, unit) * kept
                if cell == RNN:
                    state = load(states, token, unit)
                    store(totals, lane, unit, _flushed(d_state * (1.0 - state * state)))
                    continue
                i = load(trace, token, INPUT_GATE * hidden + unit)
                f = load(trace, token, FORGET_GATE * hidden + unit)
                z = load(trace, token, CANDIDATE * hidden + unit)
                o = load(trace, token, OUTPUT_GATE * hidden + unit)
                old = load(trace, token, OLD_MEMORY * hidden + unit)
                squashed = load(trace, token, SQUASHED_MEMORY * hidden + unit)
                d_memory = _flushed(load(memory, lane, unit) + d_state * o * (1.0 - squashed * squashed))
                store(memory, lane, unit, d_memory * f)
                store(totals, lane, unit, d_memory * z * _gate_slope(cell, i))
                store(totals, lane, hidden + unit, d_memory * old * _gate_slope(cell, f))
                store(totals, lane, 2 * hidden + unit, d_memory * i * (1.0 - z * z))
                store(totals, lane, 3 * hidden + unit, _flushed(d_state) * squashed * _gate_slope(cell, o))
            for column in range(0, totals.shape[1], WIDTH):
                store(total_gradient, token, column, load(totals, lane, column))


def _array(tensor: Tensor) -> Array:
    return tensor.detach().float().contiguous().numpy()


class _Scan(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, table: Tensor, weight: Tensor, mask: Tensor, layer: Recurrent, inputs: Sequences) -> Any:
        blocks = 0 if layer.cell == Cell.RNN else TRACE_BLOCKS
        trace = aligned((len(inputs.rows), blocks * layer.hidden_size), np.float32)
        states = scan(layer, _array(table), inputs.rows, inputs.lengths, pack(_array(weight).T), _array(mask), trace)
        context.saved = layer, inputs, _array(mask), trace, states
        return torch.from_numpy(states)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> Any:
        layer, inputs, mask, trace, states = context.saved
        del context.saved
        weights, offsets = pack(_array(layer.state.weight)), offsets_of(inputs.lengths)
        width = layer.state.out_features
        # numpy asks for huge pages, where torch would take a page fault every 4 kB.
        totals, previous = (torch.from_numpy(aligned((len(states), n), np.float32)) for n in (width, layer.hidden_size))
        arrays = mask, trace, states, _array(gradients[0]), totals.numpy(), previous.numpy()

        def run(queue: Ints) -> None:
            work = lane_arrays(width, layer.hidden_size, weights)
            _scan_back(int(layer.cell), layer.reverse, offsets, queue, *weights, *arrays, *work)

        share_out(run, inputs.lengths)
        table = torch.zeros(inputs.vectors.shape).index_add_(0, torch.from_numpy(inputs.rows.astype(np.int64)), totals)
        precision = inputs.vectors.dtype
        return table, totals.T.to(precision) @ previous.to(precision), None, None, None


def fused_scan(layer: Recurrent, inputs: Sequences, mask: Tensor) -> Tensor:
    projected = inputs.map(layer.input)
    states: Tensor = _Scan.apply(projected.vectors, layer.state.weight, mask, layer, projected)
    return states if layer.every_state else last_states(layer, inputs, states)
