"""The values of an Arrow column, or of a field inside one, as text."""

import base64
import json
import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from rsbe.columns import field_path, find_column
from rsbe.text.boilerplate import FILLER

Rows: TypeAlias = pa.RecordBatch | pa.Table
Column: TypeAlias = pa.Array | pa.ChunkedArray


def as_text(value: Any) -> str:
    """Text for a value that JSON has no type for."""
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)


def to_json(value: Any) -> str:
    """Strict JSON: NaN, which pandas writes for a missing number, is null, and an infinity is a string."""
    try:
        return json.dumps(value, ensure_ascii=False, default=as_text, allow_nan=False)
    except ValueError:
        return json.dumps(_finite(value), ensure_ascii=False, default=as_text)


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(each) for each in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else json.dumps(value)
    return value


def column_text(column: Column) -> pl.Series:
    """A column as text. A nested value becomes JSON, bytes become base64, and an instant is given in UTC."""
    kind = column.type
    if pa.types.is_nested(kind) or pa.types.is_binary(kind) or pa.types.is_large_binary(kind):
        spell = to_json if pa.types.is_nested(kind) else as_text
        return pl.Series([None if value is None else spell(value) for value in column.to_pylist()], dtype=pl.String)
    if pa.types.is_timestamp(kind):
        return pl.Series(column.cast(pa.timestamp(kind.unit))).dt.to_string("%Y-%m-%d %H:%M:%S%.f")
    return pl.Series(column).cast(pl.String)


def field_text(rows: Rows, field: str) -> pl.Series:
    """A column as text, or the field that a dotted path names inside a struct, a map or JSON text."""
    name, keys = field_path(rows.schema.names, field)
    column = rows[name]
    while keys and (pa.types.is_struct(column.type) or pa.types.is_map(column.type)):
        if pa.types.is_map(column.type):
            column = pc.map_lookup(column, pa.scalar(keys.pop(0)).cast(column.type.key_type), "first")
        else:
            inside = [each.name for each in column.type]
            column = pc.struct_field(column, [inside.index(find_column(inside, keys.pop(0)))])
    # Parquet from older programs holds text as plain bytes.
    text = pl.Series(column).cast(pl.String) if _is_utf8(column) else column_text(column)
    if keys:
        steps = (f"[{key}]" if key.isdigit() else f"[{json.dumps(key, ensure_ascii=False)}]" for key in keys)
        text = text.str.json_path_match("$" + "".join(steps))
    return text.alias(field)


def _is_utf8(column: Column) -> bool:
    try:
        return bool(pa.types.is_binary(column.type)) and column.cast(pa.string()) is not None
    except pa.ArrowInvalid:
        return False


def joined_text(rows: Rows, fields: Sequence[str]) -> pl.Series:
    """Each review's text: its fields joined by a space, without nulls and a site's filler. It is never null."""
    if not fields:
        return pl.repeat("", len(rows), dtype=pl.String, eager=True).alias("text")
    cells = pl.DataFrame({str(number): field_text(rows, field) for number, field in enumerate(fields)})
    written = [pl.when(~pl.col(name).str.contains(FILLER)).then(pl.col(name)) for name in cells.columns]
    return cells.select(text=pl.concat_str(written, separator=" ", ignore_nulls=True).fill_null("")).to_series()


def to_arrow(text: pl.Series) -> pa.Array:
    """A series of text as Arrow's plain string type, which Spark carries."""
    return text.rechunk().to_arrow().cast(pa.string())
