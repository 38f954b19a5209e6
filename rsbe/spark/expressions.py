"""The user's columns as Spark expressions. They must spell a value as `rsbe.io.cells` does."""

from collections.abc import Mapping, Sequence

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType, DataType, DoubleType, FloatType, MapType, StructType

from rsbe.columns import field_path, find_column
from rsbe.errors import RsbeError
from rsbe.text.boilerplate import FILLER

# For each of the user's names, its expression and its type.
Columns = Mapping[str, tuple[Column, DataType]]
_NESTED = ArrayType, MapType, StructType


def column(name: str) -> Column:
    """A column whose name may hold dots or backticks."""
    return F.col("`" + name.replace("`", "``") + "`")


def columns_of(frame: DataFrame) -> Columns:
    return {field.name: (column(field.name), field.dataType) for field in frame.schema}


def _located(columns: Columns, field: str) -> tuple[Column, DataType, list[str]]:
    """As far along a dotted path as structs and maps lead, and the keys that are left for JSON text."""
    name, keys = field_path(list(columns), field)
    value, kind = columns[name]
    while keys and isinstance(kind, StructType | MapType):
        key = keys.pop(0)
        if isinstance(kind, MapType):
            value, kind = value[key], kind.valueType
        else:
            inside = kind[find_column(kind.names, key)]
            value, kind = value[inside.name], inside.dataType
    return value, kind, keys


def field_text(columns: Columns, field: str) -> Column:
    """A column, or the field that a dotted path names, as text."""
    value, kind, keys = _located(columns, field)
    text = F.to_json(value) if isinstance(kind, _NESTED) else value.cast("string")
    if isinstance(kind, DoubleType | FloatType):  # pandas makes fractions of ids when one is missing.
        is_whole = (F.abs(value) < 1e16) & (value % 1 == 0)
        text = F.when(is_whole, value.cast("long").cast("string")).when(~F.isnan(value), text)
    steps = "".join(f"[{key}]" if key.isdigit() else f"['{key}']" for key in keys)
    return F.get_json_object(text, f"${steps}") if keys else text


def joined_text(columns: Columns, fields: Sequence[str]) -> Column:
    """Each review's text: its fields joined by a space, without nulls and a site's filler."""
    for field in fields:
        _, kind, keys = _located(columns, field)
        if isinstance(kind, _NESTED) and not keys:
            raise RsbeError(f"The column {field!r} holds {kind.simpleString()}, not text. Name a field: {field}.NAME")
    cells = (field_text(columns, field) for field in fields)
    # (?U) gives Java's character classes the meaning that they have in Rust.
    return F.concat_ws(" ", F.lit(None).cast("string"), *(F.when(~cell.rlike(f"(?U){FILLER}"), cell) for cell in cells))
