"""Arrow arrays converted to the types that Spark 3.5 can carry, so that both engines see the same values."""

import uuid
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import types

_MOST_DIGITS = 38
_DIGITS_OF_A_SECOND = {"s": 0, "ms": 3, "us": 6, "ns": 9}
# By name, as older pyarrow lacks some of these types.
_CASTS = {
    **dict.fromkeys(["null", "large_string", "string_view"], pa.string()),
    **dict.fromkeys(["large_binary", "binary_view"], pa.binary()),
    "uint8": pa.int16(),
    "uint16": pa.int32(),
    "uint32": pa.int64(),
    "uint64": pa.decimal128(20, 0),
    "date64[ms]": pa.date32(),
}


def portable(array: pa.Array, uuids: bool = False, instants: bool = False) -> pa.Array:
    """The same values in types that Spark has. A time of day, a duration and a UUID become standard text.

    Two hints stand for what only a Parquet schema tells: that 16 bytes are `uuids`, and that timestamps without a
    zone are `instants`.
    """
    kind = array.type
    if isinstance(kind, pa.BaseExtensionType):
        return portable(array.storage, uuids or kind.extension_name == "arrow.uuid", instants)
    if types.is_dictionary(kind):
        return portable(array.dictionary_decode(), uuids, instants)
    if kind.num_fields:
        return _rebuilt(array, lambda child: portable(child, uuids, instants))
    if types.is_timestamp(kind):
        try:
            return array.cast(pa.timestamp("us", "UTC" if kind.tz or instants else None))
        except pa.ArrowInvalid:
            raise ValueError("has times finer than a microsecond. Round them") from None
    if types.is_time(kind):
        return _spelled(_ticks(array), lambda ticks: _time_of_day(ticks, kind.unit))
    if types.is_duration(kind):
        return _spelled(_ticks(array), lambda ticks: _duration(ticks, kind.unit))
    if types.is_float16(kind):
        missing = array.is_null().to_numpy(zero_copy_only=False)
        halves = array.view(pa.uint16()).fill_null(0).to_numpy().view(np.float16)
        return pa.array(halves.astype(np.float32), mask=missing)
    if types.is_decimal(kind):
        fits = kind.precision <= _MOST_DIGITS
        return array.cast(pa.decimal128(kind.precision, kind.scale)) if fits else _spelled(array, str)
    if types.is_fixed_size_binary(kind):
        is_uuid = uuids and kind.byte_width == 16
        return _spelled(array, lambda value: str(uuid.UUID(bytes=value))) if is_uuid else array.cast(pa.binary())
    return array.cast(_CASTS[str(kind)]) if str(kind) in _CASTS else array


def spark_misreads(kind: pa.DataType, nested: bool = False) -> bool:
    """Whether Spark's Parquet reader refuses this type, or gives other values for it than `portable` does."""
    if types.is_dictionary(kind):
        return spark_misreads(kind.value_type, nested)
    if types.is_timestamp(kind):
        return nested and kind.unit == "ns"
    if types.is_decimal(kind):
        return bool(kind.precision > _MOST_DIGITS)
    return (
        isinstance(kind, pa.BaseExtensionType)
        or any(check(kind) for check in (types.is_time, types.is_duration, types.is_float16, types.is_null))
        or any(spark_misreads(kind.field(number).type, nested=True) for number in range(kind.num_fields))
    )


def _rebuilt(array: pa.Array, convert: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """A struct, map or list with its children converted."""
    kind, missing = array.type, array.is_null()
    if types.is_struct(kind):
        children = [convert(child) for child in array.flatten()]
        return pa.StructArray.from_arrays(children, [field.name for field in kind], mask=missing)
    if types.is_fixed_size_list(kind):
        bounds = (array.offset + np.arange(len(array) + 1)) * kind.list_size
    else:
        bounds = array.offsets.to_numpy() if len(array) else np.zeros(1)
    # A null offset makes a null list.
    offsets = pa.array(bounds.astype(np.int32), mask=np.append(missing.to_numpy(zero_copy_only=False), False))
    if types.is_map(kind):
        return pa.MapArray.from_arrays(offsets, convert(array.keys), convert(array.items))
    return pa.ListArray.from_arrays(offsets, convert(array.values))


def _ticks(array: pa.Array) -> pa.Array:
    return array.view(pa.int32() if array.type.bit_width == 32 else pa.int64())


def _spelled(array: pa.Array, spell: Callable[[Any], str]) -> pa.Array:
    return pa.array([None if value is None else spell(value) for value in array.to_pylist()], pa.string())


def _clock(ticks: int, unit: str) -> tuple[int, int, int, str]:
    """Hours, minutes, seconds, and the fraction of a second with its point."""
    digits = _DIGITS_OF_A_SECOND[unit]
    seconds, fraction = divmod(ticks, 10**digits)
    return seconds // 3600, seconds // 60 % 60, seconds % 60, f".{fraction:0{digits}}".rstrip("0").rstrip(".")


def _time_of_day(ticks: int, unit: str) -> str:
    return "{:02}:{:02}:{:02}{}".format(*_clock(ticks, unit))


def _duration(ticks: int, unit: str) -> str:
    """ISO 8601, such as PT1H30M0S."""
    return "{}PT{}H{}M{}{}S".format("-" if ticks < 0 else "", *_clock(abs(ticks), unit))
