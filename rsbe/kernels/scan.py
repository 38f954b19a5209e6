"""The one recurrent scan, for scoring and training. It must equal `networks.recurrent.reference_scan`.

Why it is fast: a few sequences run side by side in lanes, and a lane that finishes takes the next sequence, so
there is no padding. The weights and states never leave the cache, and Python is not entered between steps.
Lanes never mix, so a sequence's result does not depend on its neighbours.
"""

from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from rsbe.arrays import Ids, Ints, offsets_of
from rsbe.compiled import kernel
from rsbe.kernels.matmul import LANES, Packed, aligned, multiply
from rsbe.kernels.simd import ROUNDED, WIDTH, ZERO, load, prefetch, store
from rsbe.kernels.threads import share_out
from rsbe.networks.recurrent import Cell, Recurrent

Array = NDArray[Any]

HARD_LSTM, RNN = int(Cell.HARD_LSTM), int(Cell.RNN)
IDLE = -1
# A trace row holds what the backward pass needs, in blocks of `hidden` columns.
INPUT_GATE, FORGET_GATE, CANDIDATE, OUTPUT_GATE, OLD_MEMORY, SQUASHED_MEMORY, TRACE_BLOCKS = range(7)

inlined = numba.njit(inline="always")


@numba.njit
def _squash(x: Any, k: float, exact: bool | None) -> Any:
    """k tanh(k x), by a minimax rational fit. The powers of k fold into the constants.

    It is within 2e-6, or without `exact` within 5e-5, which is still under the rounding of a state to an integer.
    numba drops the branch that `None` rules out.
    """
    if exact is None:
        x = max(min(x, 5.0 / k), -5.0 / k)
        s = x * x
        above = (s + 155.284962 / k**2) * s + 1526.148813 / k**4
        return x * above / ((19.295915 / k**2 * s + 663.256871 / k**4) * s + 1526.437376 / k**6)
    x = max(min(x, 7.0 / k), -7.0 / k)
    s = x * x
    above = ((s + 579.391560 / k**2) * s + 31303.7054 / k**4) * s + 254455.761 / k**6
    below = ((36.2217224 / k**2 * s + 5361.94274 / k**4) * s + 116118.880 / k**6) * s + 254456.859 / k**8
    return x * above / below


@numba.njit
def _tanh(x: Any, exact: bool | None) -> Any:
    return _squash(x, 1.0, exact)


@numba.njit
def _sigmoid(x: Any, exact: bool | None) -> Any:
    return _squash(x, 0.5, exact) + 0.5


@numba.njit
def _hard_sigmoid(x: Any, _: bool | None) -> Any:
    return max(min(0.2 * x + 0.5, 1.0), 0.0)


@inlined
def _open_gates(sigmoid: Any, exact: bool | None, table: Array, row: int, sums: Array, lane: int, hidden: int) -> None:
    """Turn a lane's h W^h into its four gates, in place."""
    for i in range(0, hidden, WIDTH):
        f, z, o = i + hidden, i + 2 * hidden, i + 3 * hidden
        store(sums, lane, i, sigmoid(load(table, row, i) + load(sums, lane, i), exact))
        store(sums, lane, f, sigmoid(load(table, row, f) + load(sums, lane, f), exact))
        store(sums, lane, z, _tanh(load(table, row, z) + load(sums, lane, z), exact))
        store(sums, lane, o, sigmoid(load(table, row, o) + load(sums, lane, o), exact))


@inlined
def _fetch(table: Array, row: int) -> None:
    for column in range(0, table.shape[1], 64 // table.itemsize):
        prefetch(table, row, column)


@inlined
def advance(lanes: Array, lane: int, queue: Ints, taken: int, offsets: Ints, reverse: bool) -> int:
    """Move a lane, which is (sequence, token, tokens left), on by a token or to the next sequence of the queue."""
    if lanes[lane, 2] > 1:
        lanes[lane, 1] += -1 if reverse else 1
        lanes[lane, 2] -= 1
    elif taken < len(queue):
        sequence = queue[taken]
        lanes[lane, 0] = sequence
        lanes[lane, 1] = offsets[sequence + 1] - 1 if reverse else offsets[sequence]
        lanes[lane, 2] = offsets[sequence + 1] - offsets[sequence]
        taken += 1
    else:
        lanes[lane, 0] = IDLE
    return taken


@kernel
def _scan(
    cell: int,
    reverse: bool,
    every_state: bool,
    exact: bool | None,
    table: Array,
    rows: Ids,
    offsets: Ints,
    queue: Ints,
    panels: Array,
    scale: Array,
    mask: Array | None,
    trace: Array | None,
    parts: Ids | None,
    out: Array,
    lanes: Array,
    states: Array,
    memory: Array,
    sums: Array,
) -> None:
    hidden = memory.shape[1]
    taken = 0
    while True:
        busy = False
        for lane in range(LANES):
            before = taken
            taken = advance(lanes, lane, queue, taken, offsets, reverse)
            if taken > before:
                states[lane] = 0 if states.itemsize == 4 else ZERO
                memory[lane] = 0
                _fetch(table, rows[lanes[lane, 1]])
            busy |= lanes[lane, 0] != IDLE
        if not busy:
            return
        multiply(states, panels, scale, sums)
        # Three short passes, as the CPU overlaps short chains of arithmetic better than one long one.
        for lane in range(LANES):
            sequence, token, left = lanes[lane, 0], lanes[lane, 1], lanes[lane, 2]
            if sequence == IDLE:
                continue
            row = rows[token]
            if left > 1:
                _fetch(table, rows[token - 1 if reverse else token + 1])
            if cell == RNN:
                for unit in range(0, hidden, WIDTH):
                    store(sums, lane, unit, _tanh(load(table, row, unit) + load(sums, lane, unit), exact))
            elif cell == HARD_LSTM:
                _open_gates(_hard_sigmoid, exact, table, row, sums, lane, hidden)
            else:
                _open_gates(_sigmoid, exact, table, row, sums, lane, hidden)
        for lane in range(LANES):
            sequence, token, left = lanes[lane, 0], lanes[lane, 1], lanes[lane, 2]
            if sequence == IDLE:
                continue
            for unit in range(0, hidden if cell != RNN else 0, WIDTH):
                i, f = load(sums, lane, unit), load(sums, lane, hidden + unit)
                z, o = load(sums, lane, 2 * hidden + unit), load(sums, lane, 3 * hidden + unit)
                old = load(memory, lane, unit)
                new = f * old + i * z
                squashed = _tanh(new, exact)
                store(memory, lane, unit, new)
                store(sums, lane, unit, o * squashed)
                if trace is not None:
                    store(trace, token, INPUT_GATE * hidden + unit, i)
                    store(trace, token, FORGET_GATE * hidden + unit, f)
                    store(trace, token, CANDIDATE * hidden + unit, z)
                    store(trace, token, OUTPUT_GATE * hidden + unit, o)
                    store(trace, token, OLD_MEMORY * hidden + unit, old)
                    store(trace, token, SQUASHED_MEMORY * hidden + unit, squashed)
        for lane in range(LANES):
            sequence, token, left = lanes[lane, 0], lanes[lane, 1], lanes[lane, 2]
            if sequence == IDLE:
                continue
            for unit in range(0, hidden, WIDTH):
                state = load(sums, lane, unit)
                if parts is not None:
                    part = parts[token]
                    store(out, part, unit, load(out, part, unit) + state)
                    store(out, part, hidden + unit, max(load(out, part, hidden + unit), state))
                elif every_state or left == 1:
                    store(out, token if every_state else sequence, unit, state)
                store(states, lane, unit, state if mask is None else state * load(mask, sequence, unit))


def lane_arrays(state_width: int, hidden: int, weights: Packed) -> tuple[Array, Array, Array, Array]:
    """A kernel's working memory: the lanes, the product's input, the cell's memory and the product's output."""
    states = aligned((LANES, state_width), np.float32 if weights.panels.dtype == np.float32 else ROUNDED)
    states.fill(0)  # Idle lanes are multiplied too, and stray denormals would slow that down.
    return (
        np.zeros((LANES, 3), np.int64),
        states,
        aligned((LANES, hidden), np.float32),
        aligned((LANES, weights.scale.shape[1]), np.float32),
    )


def scan(
    layer: Recurrent,
    table: Array,
    rows: Ids,
    lengths: Ints,
    weights: Packed,
    mask: Array | None = None,
    trace: Array | None = None,
    part_lengths: Ints | None = None,
) -> Array:
    """The layer's states, where `table[rows[t]]` is token t's x W^x + b.

    Training passes the dropout `mask` and a `trace` to fill, and gets every state back.
    With `part_lengths`, the states are pooled on the way, as `networks.plus.Pooled` pools them.
    """
    hidden, every_state = layer.hidden_size, layer.every_state or trace is not None
    if part_lengths is None:
        parts, out = None, np.zeros((len(rows) if every_state else len(lengths), hidden), np.float32)
    else:
        parts = np.repeat(np.arange(len(part_lengths), dtype=np.int32), part_lengths)
        out = np.zeros((len(part_lengths), 2 * hidden), np.float32)
    offsets, exact = offsets_of(lengths), weights.panels.dtype == np.float32 or None

    def run(queue: Ints) -> None:
        work = lane_arrays(hidden, hidden, weights)
        _scan(
            int(layer.cell),
            layer.reverse,
            every_state,
            exact,
            table,
            rows,
            offsets,
            queue,
            *weights,
            mask,
            trace,
            parts,
            out,
            *work,
        )

    share_out(run, lengths)
    return out
