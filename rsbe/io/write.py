"""One CSV or JSON Lines file from the Parquet parts that Spark wrote, in the order of the input."""

import csv
import heapq
import json
import math
from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import IO, Any

import pyarrow.parquet as pq

from rsbe.io.batches import AS_JSON, as_text, to_json
from rsbe.io.formulas import inert
from rsbe.io.paths import StoragePath

ROW = "_rsbe_row"
SUFFIXES = (".csv", ".jsonl")
_ROWS_IN_MEMORY = 20_000


def rows_in_order(folder: StoragePath) -> Iterator[dict[str, Any]]:
    parts = folder.parts()

    def rows(part: StoragePath) -> Iterator[dict[str, Any]]:
        with part.open() as stream:
            file = pq.ParquetFile(stream, buffer_size=1 << 16, pre_buffer=False)
            for batch in file.iter_batches(max(_ROWS_IN_MEMORY // len(parts), 64), use_threads=False):
                yield from batch.to_pylist()

    return heapq.merge(*map(rows, parts), key=itemgetter(ROW))


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return inert(value)
    if value is None or type(value) in (int, float):
        return value
    return to_json(value) if isinstance(value, bool | list | dict) else inert(as_text(value))


def write_csv(file: IO[str], names: list[str], rows: Iterable[dict[str, Any]], header: bool = True) -> None:
    writer = csv.writer(file)
    if header:
        writer.writerow(map(inert, names))
    writer.writerows([_cell(row[name]) for name in names] for row in rows)


def write_jsonl(file: IO[str], names: list[str], rows: Iterable[dict[str, Any]]) -> None:
    for row in rows:
        for name in row.get(AS_JSON) or ():
            row[name] = json.loads(row[name])
        file.write(to_json({name: _finite(row[name]) for name in names}) + "\n")


def _finite(value: Any) -> Any:
    """JSON has no NaN, which pandas writes for a missing number."""
    return None if type(value) is float and math.isnan(value) else value
