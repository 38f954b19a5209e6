"""Saving a DataFrame as a catalog table, whatever its columns are named."""

import re

from pyspark.sql import DataFrame, DataFrameWriter
from pyspark.sql.types import ArrayType, DataType, MapType, StructType

_REFUSED_BY_DELTA = re.compile(r"[ ,;{}()\n\t=]")


def _needs_mapping(kind: DataType) -> bool:
    if isinstance(kind, StructType):
        return any(_REFUSED_BY_DELTA.search(field.name) or _needs_mapping(field.dataType) for field in kind)
    if isinstance(kind, MapType):
        return _needs_mapping(kind.keyType) or _needs_mapping(kind.valueType)
    return isinstance(kind, ArrayType) and _needs_mapping(kind.elementType)


def table_writer(frame: DataFrame) -> DataFrameWriter:
    """A writer with Delta's column mapping, which other formats ignore, if a name such as `Review Text` needs it.

    It is off otherwise, as older readers cannot open a table that has it.
    """
    return frame.write.option("delta.columnMapping.mode", "name") if _needs_mapping(frame.schema) else frame.write
