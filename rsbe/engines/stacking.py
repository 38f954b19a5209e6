"""New rows under an earlier result's, when the two have different columns or types."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import pyarrow as pa

from rsbe.columns import OWN_PREFIX
from rsbe.errors import RsbeError
from rsbe.io.cells import Rows


def stacked_names(earlier: Sequence[str], new: Sequence[str]) -> list[str]:
    """The earlier columns, and then those that only the new rows have."""
    return list(dict.fromkeys([*earlier, *new]))


def stacked_schema(earlier: pa.Schema, new: pa.Schema, is_empty: Callable[[str], bool]) -> pa.Schema:
    """The columns of both, in types that hold both. `is_empty` tells a new column without any value."""
    fields = {field.name: field.type for field in earlier}
    for field in new:
        kind = fields.setdefault(field.name, field.type)
        if kind != field.type and not is_empty(field.name):
            fields[field.name] = _common_type(field.name, kind, field.type)
    return pa.schema((name, kind) for name, kind in fields.items() if not name.startswith(OWN_PREFIX))


def _common_type(name: str, earlier: pa.DataType, new: pa.DataType) -> pa.DataType:
    """The type that holds both. A JSON column's type follows its values, and so may change from day to day."""
    if pa.types.is_nested(earlier) and str(earlier).replace("element:", "item:") == str(new).replace(
        "element:", "item:"
    ):
        return earlier  # Parquet and Arrow name a list's members differently.
    if pa.types.is_nested(earlier) or pa.types.is_nested(new):
        raise RsbeError(f"Cannot append: {name!r} was {earlier}, and is now {new}. Score into a new output.")
    if pa.types.is_integer(earlier) and pa.types.is_integer(new):
        return pa.int64()
    are_numbers = all(pa.types.is_integer(kind) or pa.types.is_floating(kind) for kind in (earlier, new))
    return pa.float64() if are_numbers else pa.string()


def widened(batches: Iterable[Rows], names: Sequence[str]) -> Iterator[pa.Table]:
    """The batches with nulls for those of these columns that they lack."""
    for batch in batches:
        table = pa.table(batch.columns, schema=batch.schema)
        for name in (name for name in names if name not in batch.schema.names):
            table = table.append_column(name, pa.nulls(len(table), pa.string()))
        yield table
