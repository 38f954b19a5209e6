"""Parquet files, streamed as Arrow batches of portable types."""

from collections.abc import Iterator
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from rsbe.io.paths import StoragePath
from rsbe.io.portable import portable, spark_misreads
from rsbe.io.records import column_names


class ParquetReader:
    """One open Parquet file."""

    def __init__(self, stream: IO[bytes], buffer_size: int = 1 << 20) -> None:
        file = pq.ParquetFile(stream, buffer_size=buffer_size, pre_buffer=False, coerce_int96_timestamp_unit="us")
        self._file, self.stored = file, file.schema_arrow
        self.rows: int = file.metadata.num_rows
        self._names = column_names(self.stored.names)
        leaves = [file.schema.column(number) for number in range(len(file.schema))]
        self._uuids = self._columns_of([leaf.path for leaf in leaves if leaf.logical_type.type == "UUID"])
        # Spark stores an instant as INT96, which names no zone.
        self._instants = self._columns_of([leaf.path for leaf in leaves if leaf.physical_type == "INT96"])

    def _columns_of(self, paths: list[str]) -> set[str]:
        return {name for name in self._names for path in paths if f"{path}.".startswith(f"{name}.")}

    @property
    def schema(self) -> pa.Schema:
        """That of the batches, except that a column without any type keeps Arrow's null type."""
        empty = self._portable([pa.nulls(0, kind) for kind in self.stored.types]).schema
        pairs = zip(empty, self.stored.types, strict=True)
        return pa.schema(field.with_type(kind) if pa.types.is_null(kind) else field for field, kind in pairs)

    @property
    def suits_spark(self) -> bool:
        """Whether Spark's own reader gives the same values."""
        return not self._uuids and self._names == self.stored.names and not any(map(spark_misreads, self.stored.types))

    @property
    def unpacked_bytes(self) -> int:
        """An estimate. A dictionary hides how long repeated values are, so each value counts for at least 8 bytes."""
        metadata = self._file.metadata
        groups = map(metadata.row_group, range(metadata.num_row_groups))
        return sum(max(group.total_byte_size, 8 * group.num_rows * group.num_columns) for group in groups)

    def batches(self, rows: int) -> Iterator[pa.RecordBatch]:
        for batch in self._file.iter_batches(rows, use_threads=False):
            yield self._portable(batch.columns)

    def _portable(self, columns: list[pa.Array]) -> pa.RecordBatch:
        converted = []
        for name, column in zip(self._names, columns, strict=True):
            try:
                converted.append(portable(column, name in self._uuids, name in self._instants))
            except ValueError as error:
                raise ValueError(f"the column {name!r} {error}") from None
        return pa.RecordBatch.from_arrays(converted, self._names)


def count_rows(part: StoragePath) -> int:
    with part.open() as stream:
        return int(pq.read_metadata(stream).num_rows)
