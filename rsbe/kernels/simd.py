"""A vector of floats for numba, one CPU register wide.

Kernels written with it are vectorised by construction, and do not depend on what the optimiser finds.
Nothing here checks bounds, and every array must be C-contiguous with two dimensions.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, models, overload, register_model

# The features that numba compiles for, which follow NUMBA_CPU_NAME and NUMBA_CPU_FEATURES.
FEATURES = frozenset(cpu_target.target_context.codegen().magic_tuple()[2].split(","))
WIDTH = 16 if "+avx512f" in FEATURES else 8
# VNNI sums products of bytes exactly. Older byte instructions saturate, so without it integers have 16 bits.
HAS_VNNI = {"+avx512f", "+avx512vnni"} <= FEATURES
# A rounded state is stored as ZERO + STEPS x state.
ROUNDED, STEPS = (np.dtype(np.uint8), 127) if HAS_VNNI else (np.dtype(np.uint16), 2047)
ZERO = STEPS + 1

FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)
_HALVES = ir.VectorType(ir.HalfType(), WIDTH)
_ROUNDED = ir.VectorType(ir.IntType(8 * ROUNDED.itemsize), WIDTH)
FUSABLE = ("contract", "nnan", "nsz")


class _Vector(types.Type):
    pass


_vector = _Vector("Vector")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, FLOATS)


def address(context: Any, builder: Any, array_type: Any, array: Any, indices: list[Any], element: Any) -> Any:
    """A pointer to `array[indices]`, as if `element` were stored there."""
    view = context.make_array(array_type)(context, builder, array)
    return builder.bitcast(cgutils.get_item_pointer(context, builder, array_type, view, indices), element.as_pointer())


def splat(builder: Any, value: Any) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, WIDTH), None)
    return builder.shuffle_vector(builder.insert_element(empty, value, ir.IntType(32)(0)), empty, INTEGERS(None))


@intrinsic
def load(typing: Any, array: Any, row: Any, column: Any) -> Any:
    """The vector that starts at `array[row, column]`. numba has no float16, so int16 stands for it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        halves = array.dtype == types.int16
        pointer = address(context, builder, array, arguments[0], arguments[1:], _HALVES if halves else FLOATS)
        value = builder.load(pointer, align=1)
        return builder.fpext(value, FLOATS) if halves else value

    return _vector(array, types.intp, types.intp), generate


@intrinsic
def store(typing: Any, array: Any, row: Any, column: Any, value: Any) -> Any:
    """Write a vector from `array[row, column]` on. An array of integers gets it rounded, and it must be in -1 .. 1."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        stored = arguments[3]
        if array.dtype != types.float32:
            steps = builder.fmul(stored, FLOATS(float(STEPS)), flags=FUSABLE)
            shifted = builder.fadd(steps, FLOATS(ZERO + 0.5), flags=FUSABLE)
            stored = builder.trunc(builder.fptosi(shifted, INTEGERS), _ROUNDED)
        builder.store(stored, address(context, builder, array, arguments[0], arguments[1:3], stored.type), align=1)

    return types.void(array, types.intp, types.intp, _vector), generate


@intrinsic
def prefetch(typing: Any, array: Any, row: Any, column: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = address(context, builder, array, arguments[0], arguments[1:], ir.IntType(8))
        number = ir.IntType(32)
        function_type = ir.FunctionType(ir.VoidType(), [pointer.type, number, number, number])
        function = cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
        builder.call(function, [pointer, number(0), number(2), number(1)])  # read, into L2, data

    return types.void(array, types.intp, types.intp), generate


def _define(function: Callable[..., Any], emit: Callable[[Any, Any, Any], Any]) -> None:
    """Make `function` work on two vectors, or on a vector and a number."""

    @intrinsic
    def apply(typing: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            operands = [
                value if kind == _vector else splat(builder, context.cast(builder, value, kind, types.float32))
                for kind, value in zip(signature.args, arguments, strict=True)
            ]
            return emit(builder, *operands)

        return _vector(left, right), generate

    @overload(function)
    def choose(left: Any, right: Any) -> Any:
        def on_vectors(left: Any, right: Any) -> Any:
            return apply(left, right)

        return on_vectors if _vector in (left, right) else None


def _pick(comparison: str) -> Callable[[Any, Any, Any], Any]:
    return lambda builder, left, right: builder.select(builder.fcmp_ordered(comparison, left, right), left, right)


_define(operator.add, lambda builder, left, right: builder.fadd(left, right, flags=FUSABLE))
_define(operator.sub, lambda builder, left, right: builder.fsub(left, right, flags=FUSABLE))
_define(operator.mul, lambda builder, left, right: builder.fmul(left, right, flags=FUSABLE))
_define(operator.truediv, lambda builder, left, right: builder.fdiv(left, right))
_define(operator.gt, lambda builder, left, right: builder.uitofp(builder.fcmp_ordered(">", left, right), FLOATS))
_define(min, _pick("<"))
_define(max, _pick(">"))
