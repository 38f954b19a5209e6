"""The second pass over the input, which turns its records into Arrow batches."""

import base64
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd
import pyarrow as pa

from rsbe.columns import score_prefixes
from rsbe.errors import RsbeError
from rsbe.io.formulas import restored
from rsbe.io.records import Broken, ReadOptions
from rsbe.io.sources import InputFile
from rsbe.io.survey import Layout, records

# Columns of our own, which never reach the output.
MALFORMED = "_rsbe_malformed"
AS_JSON = "_rsbe_as_json"  # the names of the text columns whose value in this row is JSON
_OWN_FIELDS = [pa.field(MALFORMED, pa.bool_()), pa.field(AS_JSON, pa.list_(pa.string()))]
_ROWS_AT_ONCE = 2_000
_CHARACTERS_AT_ONCE = 8_000_000


def as_text(value: Any) -> str:
    """For a value that JSON has no type for."""
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)


def to_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=as_text)


def joined_texts(batch: pa.RecordBatch, names: list[str]) -> list[str]:
    """As Spark's concat_ws joins them."""
    rows = zip(*(batch[name].to_pylist() for name in names), strict=True)
    return [" ".join(str(cell) for cell in cells if cell is not None) for cells in rows]


@dataclass(frozen=True)
class FileTable:
    sources: list[InputFile]
    options: ReadOptions
    layout: Layout
    text_columns: list[str]

    def __post_init__(self) -> None:
        if nested := set(self.text_columns) & set(self.layout.nested):
            raise RsbeError(
                f"The column {nested.pop()!r} holds arrays or objects, not text. Save one flat object for each review: "
                'in pandas, to_json(path, orient="records", lines=True).'
            )
        for source, spelling in zip(self.sources, self.layout.spellings, strict=True):
            if spelling and not spelling.keys() & self.text_columns:
                raise RsbeError(f"{source} has no column {self.text_columns[0]!r}. Its columns are {list(spelling)}.")

    @property
    def schema(self) -> pa.Schema:
        # A broken record's raw text goes into the first text column, whatever else is there.
        fields = [
            each.with_type(pa.string()) if each.name == self.text_columns[0] else each for each in self.layout.schema
        ]
        return pa.schema([*fields, *_OWN_FIELDS])

    def batches(self, source: int) -> Iterator[pa.RecordBatch]:
        spelling, rows, characters = self.layout.spellings[source], [], 0
        text = spelling.get(self.text_columns[0], self.text_columns[0])
        is_csv_result = self.sources[source].suffix == ".csv" and bool(score_prefixes(self.layout.schema.names))
        restore = self.options.guarded and is_csv_result
        for record in records(self.sources[source], self.options):
            if isinstance(record, dict | Broken):
                rows.append({text: record.text, MALFORMED: True} if isinstance(record, Broken) else record)
                characters += len(str(rows[-1].get(text)))
            if len(rows) == _ROWS_AT_ONCE or characters > _CHARACTERS_AT_ONCE:
                yield self._batch(rows, spelling, restore)
                rows, characters = [], 0
        if rows:
            yield self._batch(rows, spelling, restore)

    def _batch(self, rows: list[dict[str, Any]], spelling: dict[str, str], restore: bool) -> pa.RecordBatch:
        schema = self.schema
        columns = {name: [row.get(own) for row in rows] for name in schema.names for own in [spelling.get(name, name)]}
        for name in dict.fromkeys([*self.layout.mixed, self.text_columns[0]]):
            for number, value in enumerate(columns[name]):
                if isinstance(value, int | float | list | dict):
                    columns[name][number] = to_json(value)
                    columns[AS_JSON][number] = [*(columns[AS_JSON][number] or []), name]
                elif value is not None:
                    columns[name][number] = as_text(value)
        if restore:
            columns = {
                name: [restored(cell) if isinstance(cell, str) else cell for cell in cells]
                for name, cells in columns.items()
            }
        return pa.RecordBatch.from_pydict(columns, schema)

    def texts(self) -> Iterator[str]:
        """Of the sound records."""
        for source in range(len(self.sources)):
            for batch in self.batches(source):
                yield from joined_texts(batch.filter(batch[MALFORMED].is_null()), self.text_columns)

    def to_pandas(self, columns: list[str]) -> pd.DataFrame:
        """The sound records, in memory."""
        wanted = [*columns, MALFORMED]
        batches = [batch.select(wanted) for source in range(len(self.sources)) for batch in self.batches(source)]
        table = pa.Table.from_batches(batches, pa.schema(map(self.schema.field, wanted)))
        return table.filter(table[MALFORMED].is_null()).select(columns).to_pandas(integer_object_nulls=True)
