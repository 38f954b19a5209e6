"""The matrix product inside a recurrent step, in fp32 or in integers.

A step multiplies a few states by weights that fit the CPU's cache. A library call would cost more than that
product, so the weights are laid out once and the product is inlined, with every sum held in a register.
It must equal `states @ weights`.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import DTypeLike, NDArray

from rsbe.kernels.simd import FEATURES, FLOATS, FUSABLE, HAS_VNNI, INTEGERS, ROUNDED, STEPS, WIDTH, ZERO, address, splat

# 16-bit integers beat fp32 with AVX2. They have not been timed beside AVX-512's wider fp32.
INTEGERS_ARE_FASTER = HAS_VNNI or ("+avx2" in FEATURES and WIDTH == 8)

# LANES x _VECTORS sums, the weights, one state and one product must fit 32 registers (AVX-512) or 16.
LANES = 8 if WIDTH == 16 else 3
_VECTORS = 3
_PANEL = _VECTORS * WIDTH
_GROUP = 4 // ROUNDED.itemsize  # One instruction adds this many integer products to each sum.


class Packed(NamedTuple):
    panels: NDArray[Any]  # [panels, depth, _PANEL] float32, or [panels, depth / _GROUP, _PANEL] of a group each
    scale: NDArray[np.float32]  # [2, columns]: a factor and a shift that turn integer sums into floats


def aligned(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """An uninitialised array that starts on a cache line, so that no vector straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    space = np.empty(size + 64, np.uint8)
    start = -space.ctypes.data % 64
    return space[start : start + size].view(dtype).reshape(shape)


def pack(weights: NDArray[np.float32], rounded: bool = False) -> Packed:
    """Lay out [depth, columns] weights for `multiply`, with zero columns to fill the last panel."""
    weights = np.pad(weights, ((0, 0), (0, -weights.shape[1] % _PANEL)))
    depth, columns = weights.shape
    scale = aligned((2, columns), np.float32)
    if rounded:
        sizes = np.abs(weights)
        # The second bound keeps a deep column's sum within 32 bits.
        unit = np.maximum(sizes.max(axis=0, initial=1e-12) / STEPS, sizes.sum(axis=0) * 2 * ZERO / 2**30)
        whole = np.rint(weights / unit)
        scale[0] = unit / STEPS
        scale[1] = -ZERO * whole.sum(axis=0) * scale[0]
        weights = whole.astype(f"i{ROUNDED.itemsize}").T.copy().view(np.int32).T
        depth //= _GROUP
    panels = aligned((columns // _PANEL, depth, _PANEL), weights.dtype)
    panels[:] = weights.reshape(depth, -1, _PANEL).transpose(1, 0, 2)
    return Packed(panels, scale)


def _pair_products(builder: Any, state: Any, weights: Any) -> Any:
    """LLVM makes one instruction of this, vpmaddwd."""
    short, long = (ir.VectorType(ir.IntType(bits), 2 * WIDTH) for bits in (16, 32))
    products = builder.mul(*(builder.sext(builder.bitcast(each, short), long) for each in (state, weights)))
    evens, odds = (INTEGERS(list(range(first, 2 * WIDTH, 2))) for first in (0, 1))
    return builder.add(*(builder.shuffle_vector(products, products, places) for places in (evens, odds)))


def _add_products(builder: Any, total: Any, state: Any, weights: Any) -> Any:
    if total.type == FLOATS:
        return builder.fadd(total, builder.fmul(state, weights, flags=FUSABLE), flags=FUSABLE)
    if not HAS_VNNI:
        return builder.add(total, _pair_products(builder, state, weights))
    function_type = ir.FunctionType(INTEGERS, [INTEGERS] * 3)
    function = cgutils.get_or_insert_function(builder.module, function_type, "llvm.x86.avx512.vpdpbusd.512")
    return builder.call(function, [total, state, weights])


@intrinsic
def multiply(typing: Any, states: Any, panels: Any, scale: Any, out: Any) -> Any:
    """out = states @ weights, for LANES states: float32, or integers as `simd.store` writes them."""
    rounded = states.dtype != types.float32
    vector = INTEGERS if rounded else FLOATS

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def index(value: Any) -> Any:
            return cgutils.intp_t(value) if isinstance(value, int) else value

        def at(argument: int, element: Any, *indices: Any) -> Any:
            kind = signature.args[argument]
            return address(context, builder, kind, arguments[argument], [index(each) for each in indices], element)

        shape = cgutils.unpack_tuple(builder, context.make_array(panels)(context, builder, arguments[1]).shape)
        sums = [[cgutils.alloca_once(builder, vector) for _ in range(_VECTORS)] for _ in range(LANES)]
        with cgutils.for_range(builder, shape[0]) as panel:
            for total in np.ravel(sums):
                builder.store(vector(None), total)
            with cgutils.for_range(builder, shape[1]) as level:
                weights = [
                    builder.load(at(1, vector, panel.index, level.index, part * WIDTH)) for part in range(_VECTORS)
                ]
                unit = builder.mul(level.index, index(_GROUP if rounded else 1))
                for lane, totals in enumerate(sums):
                    state = splat(builder, builder.load(at(0, vector.element, lane, unit)))
                    for total, weight in zip(totals, weights, strict=True):
                        builder.store(_add_products(builder, builder.load(total), state, weight), total)
            for part in range(_VECTORS):
                column = builder.add(builder.mul(panel.index, index(_PANEL)), index(part * WIDTH))
                factor, shift = (builder.load(at(2, FLOATS, row, column)) for row in (0, 1))
                for lane, totals in enumerate(sums):
                    result = builder.load(totals[part])
                    if rounded:
                        result = _add_products(builder, shift, builder.sitofp(result, FLOATS), factor)
                    builder.store(result, at(3, FLOATS, lane, column))

    return types.void(states, panels, scale, out), generate
