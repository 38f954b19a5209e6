"""Parquet, for the cases that Spark does not read itself: training without a JVM, archives and mixed folders."""

from typing import IO

import pyarrow.parquet as pq

from rsbe.io.paths import StoragePath
from rsbe.io.records import Header, ReadOptions, Records


def read(stream: IO[bytes], options: ReadOptions) -> Records:
    file = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
    yield Header(file.schema_arrow.names)
    for batch in file.iter_batches(1_024, use_threads=False):
        yield from batch.to_pylist()


def count_rows(part: StoragePath) -> int:
    with part.open() as stream:
        return int(pq.read_metadata(stream).num_rows)
