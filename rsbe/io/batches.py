"""The second pass over the input, which turns its records into Arrow batches."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any

import pyarrow as pa

from rsbe.columns import field_path
from rsbe.errors import RsbeError
from rsbe.io.cells import as_text, column_text, field_text, to_arrow, to_json
from rsbe.io.formulas import restored_column
from rsbe.io.parquet import ParquetReader
from rsbe.io.records import Block, Broken, ReadOptions
from rsbe.io.sources import InputFile
from rsbe.io.splits import Split
from rsbe.io.survey import Layout, records

# Columns of our own, which never reach the output.
MALFORMED = "_rsbe_malformed"
AS_JSON = "_rsbe_as_json"  # the names of the text columns whose value in this row is JSON
_OWN_FIELDS = [pa.field(MALFORMED, pa.bool_()), pa.field(AS_JSON, pa.list_(pa.string()))]
_ROWS_AT_ONCE = 2_000
_CHARACTERS_AT_ONCE = 8_000_000


@dataclass(frozen=True)
class FileTable:
    """Surveyed files as one table, which can be streamed any number of times."""

    sources: list[InputFile]
    options: ReadOptions
    layout: Layout
    text_columns: list[str]  # fields, so a dotted path may be among them

    def __post_init__(self) -> None:
        if nested := [name for name in self.text_columns if name in self.layout.nested]:
            raise RsbeError(
                f"The column {nested[0]!r} holds arrays or objects, not text. Name the field inside it, as in "
                f"--text-column {nested[0]}.text, or save one flat object for each review: "
                'in pandas, to_json(path, orient="records", lines=True).'
            )
        for source, spelling in zip(self.sources, self.layout.spellings, strict=True):
            if spelling and self._text_holders and not spelling.keys() & self._text_holders:
                raise RsbeError(f"{source} has no column {self.text_columns[0]!r}. Its columns are {list(spelling)}.")
        for path in (field for field in self.text_columns if field not in self.layout.schema.names):
            if self.layout.rows and not any(field_text(batch, path).count() for batch in self.all_batches()):
                raise RsbeError(f"No row has a field {path!r}. The keys in a dotted path must be spelled exactly.")

    @cached_property
    def _text_holders(self) -> list[str]:
        return [field_path(self.layout.schema.names, field)[0] for field in self.text_columns]

    @cached_property
    def _raw_column(self) -> list[str]:
        """The column, if any, that takes a broken record's raw text. Parquet has no broken records."""
        return [] if all(source.kind == "parquet" for source in self.sources) else self._text_holders[:1]

    @cached_property
    def schema(self) -> pa.Schema:
        raw = self._raw_column
        fields = [each.with_type(pa.string()) if each.name in raw else each for each in self.layout.schema]
        return pa.schema([*fields, *_OWN_FIELDS])

    def all_batches(self) -> Iterator[pa.RecordBatch]:
        return self.batches(self.layout.splits)

    def batches(self, splits: Iterable[Split]) -> Iterator[pa.RecordBatch]:
        """The rows of these splits, in order. Small batches are merged, as each one costs its reader milliseconds."""
        held: list[pa.RecordBatch] = []
        rows = size = 0
        for batch in chain.from_iterable(map(self._split_batches, splits)):
            held.append(batch)
            rows, size = rows + len(batch), size + batch.get_total_buffer_size()
            if 2 * rows > _ROWS_AT_ONCE or size > _CHARACTERS_AT_ONCE:
                yield from _merged(held)
                held, rows, size = [], 0, 0
        yield from _merged(held)

    def _split_batches(self, split: Split) -> Iterator[pa.RecordBatch]:
        file, rows = self.sources[split.source], 0
        for columns in self._parquet_columns(file) if file.kind == "parquet" else self._record_columns(split):
            batch = self._batch(split.source, columns)
            if split.rows is not None and rows + len(batch) >= split.rows:
                yield batch.slice(0, split.rows - rows)
                return
            rows += len(batch)
            yield batch

    def _parquet_columns(self, file: InputFile) -> Iterator[dict[str, pa.Array]]:
        try:
            with file.open() as stream:
                for batch in ParquetReader(stream).batches(_ROWS_AT_ONCE):
                    yield dict(zip(batch.schema.names, batch.columns, strict=True))
        except (OSError, ValueError) as error:
            raise RsbeError(f"Cannot read {file}: {error}.") from None

    def _record_columns(self, split: Split) -> Iterator[dict[str, pa.Array]]:
        spelling, rows, characters = self.layout.spellings[split.source], [], 0
        raw = [spelling.get(name, name) for name in self._raw_column]
        options = replace(self.options, encoding=self.layout.encodings[split.source])
        for record in records(self.sources[split.source], options, split):
            if isinstance(record, Broken):
                record = dict.fromkeys(raw, record.text) | {MALFORMED: True}
            if isinstance(record, dict):
                rows.append(record)
                characters += sum(len(str(record.get(name))) for name in raw)
            if rows and (isinstance(record, Block) or len(rows) == _ROWS_AT_ONCE or characters > _CHARACTERS_AT_ONCE):
                yield self._typed(rows, spelling)
                rows, characters = [], 0
            if isinstance(record, Block):
                yield record.columns()
        if rows:
            yield self._typed(rows, spelling)

    def _typed(self, rows: list[dict[str, Any]], spelling: dict[str, str]) -> dict[str, pa.Array]:
        """Records as columns, under the source's own names."""
        own = {name: spelling.get(name, name) for name in self.schema.names}
        columns = {name: [row.get(key) for row in rows] for name, key in own.items()}
        for name in dict.fromkeys([*self.layout.mixed, *self._raw_column]):
            for number, value in enumerate(columns[name]):
                if isinstance(value, int | float | list | dict):
                    columns[name][number] = to_json(value)
                    columns[AS_JSON][number] = [*(columns[AS_JSON][number] or []), name]
                elif value is not None:
                    columns[name][number] = as_text(value)
        return {own[field.name]: pa.array(columns[field.name], field.type) for field in self.schema}

    def _batch(self, source: int, columns: dict[str, pa.Array]) -> pa.RecordBatch:
        """A source's columns, with those of its partition folders, in the names and types of the whole table."""
        file, spelling, size = self.sources[source], self.layout.spellings[source], len(next(iter(columns.values())))
        partitions, arrays = dict(file.partitions), []
        for field in self.schema:
            column = columns.get(own := spelling.get(field.name, field.name))
            if column is None or column.null_count == size:
                value = partitions.get(own)
                column = pa.nulls(size, field.type) if value is None else pa.repeat(value, size)
            elif self.layout.guarded[source] and column.type == pa.string():
                column = to_arrow(restored_column(column_text(column)))
            try:
                arrays.append(_converted(column, field.type))
            except pa.ArrowException as error:
                raise RsbeError(f"The column {own!r} of {file} does not fit the other files' type: {error}.") from None
        return pa.RecordBatch.from_arrays(arrays, schema=self.schema)


def _merged(batches: list[pa.RecordBatch]) -> list[pa.RecordBatch]:
    return batches if len(batches) < 2 else pa.Table.from_batches(batches).combine_chunks().to_batches()


def _converted(column: pa.Array, kind: pa.DataType) -> pa.Array:
    if column.type == kind:
        return column
    if kind == pa.string():
        return to_arrow(column_text(column))
    # Arrow cannot cast a struct to one with more fields.
    return pa.array(column.to_pylist(), kind) if pa.types.is_nested(kind) else column.cast(kind)
