"""Arrow batches written as one CSV, TSV or JSON file."""

import json
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import IO

import numpy as np
import polars as pl
import pyarrow as pa

from rsbe.io.batches import AS_JSON
from rsbe.io.cells import Rows, column_text, to_json
from rsbe.io.formulas import inert, inert_column
from rsbe.io.parquet import ParquetReader
from rsbe.io.paths import StoragePath

ROW = "_rsbe_row"
SEPARATORS = {".csv": ",", ".tsv": "\t", ".tab": "\t"}
SUFFIXES = (*SEPARATORS, ".jsonl", ".ndjson", ".json")
_ROWS_IN_MEMORY = 40_000


def write_text(file: IO[bytes], suffix: str, names: list[str], batches: Iterable[Rows]) -> None:
    """Write the named columns as UTF-8, in the format that the suffix stands for."""
    if suffix in SEPARATORS:
        _write_delimited(file, names, batches, SEPARATORS[suffix])
        return
    lines = (line.encode() for batch in batches for line in _json_objects(batch, names))
    if suffix == ".json":
        file.write(b"[")
        file.writelines((b",\n" if number else b"\n") + line for number, line in enumerate(lines))
        file.write(b"\n]\n")
    else:
        file.writelines(line + b"\n" for line in lines)


def _write_delimited(file: IO[bytes], names: list[str], batches: Iterable[Rows], separator: str) -> None:
    def write(columns: Iterable[pl.Series]) -> None:
        frame = pl.DataFrame({str(number): column for number, column in enumerate(columns)})
        file.write(frame.write_csv(include_header=False, separator=separator, line_terminator="\r\n").encode())

    write(pl.Series([inert(name)]) for name in names)
    for batch in batches:
        write(_cells(batch[name]) for name in names)


def _cells(column: pa.Array | pa.ChunkedArray) -> pl.Series:
    kind = column.type
    if pa.types.is_floating(kind):
        return pl.Series(column).cast(pl.Float64)
    if pa.types.is_integer(kind):
        return pl.Series(column)
    text = column_text(column)
    if pa.types.is_timestamp(kind) and kind.tz:
        return text + "+00:00"
    return inert_column(text).replace("", None)  # polars would put quotes around an empty string.


def _json_objects(batch: Rows, names: list[str]) -> Iterator[str]:
    as_json = batch[AS_JSON].to_pylist() if AS_JSON in batch.schema.names else [None] * len(batch)
    for row, parsed in zip(batch.select(names).to_pylist(), as_json, strict=True):
        yield to_json(row | {name: json.loads(row[name]) for name in parsed or () if name in row})


def batches_in_order(folder: StoragePath) -> Iterator[pa.Table]:
    """A merge of the Parquet parts in a folder, each of which is sorted by its column ROW."""
    parts = folder.parts()
    size = max(_ROWS_IN_MEMORY // max(len(parts), 1), 64)
    with ExitStack() as stack:
        readers = [ParquetReader(stack.enter_context(part.open()), 1 << 16).batches(size) for part in parts]
        waiting: dict[int, list[pa.RecordBatch]] = {number: [] for number in range(len(parts))}
        while True:
            for number, held in waiting.items():
                while sum(map(len, held)) < size and (batch := next(readers[number], None)) is not None:
                    held.extend([batch] if len(batch) else [])
            if not (waiting := {number: held for number, held in waiting.items() if held}):
                return
            # No part has an unread row before this one.
            bound = min(held[-1][ROW][-1].as_py() for held in waiting.values())
            ready = []
            for number, held in waiting.items():
                cuts = [(batch, int(np.searchsorted(batch[ROW].to_numpy(), bound, "right"))) for batch in held]
                ready += [batch.slice(0, cut) for batch, cut in cuts if cut]
                waiting[number] = [batch.slice(cut) for batch, cut in cuts if cut < len(batch)]
            yield pa.Table.from_batches(ready).sort_by(ROW)
