"""The engine for one process. It needs neither Java nor pyspark."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import polars as pl
import pyarrow as pa

from rsbe.engines.base import Corpus, Describe, Earlier, Engine, Output, counted, summed
from rsbe.engines.local_tables import LocalCorpus
from rsbe.engines.stacking import stacked_names, stacked_schema, widened
from rsbe.errors import RsbeError
from rsbe.io.address import Input
from rsbe.io.results import Result, record_of


class LocalEngine(Engine):
    def read(self, source: Input) -> LocalCorpus:
        if not source.sources:
            raise RsbeError(f"There is no file or folder at {source.address}, or only Spark reads it.")
        table = source.open()
        return LocalCorpus(table.schema, table.all_batches, table.text_columns)

    def output(self, address: str, source: Input, overwrite: bool, kind: str, append: bool = False) -> Output:
        return LocalOutput(Result(address, source, overwrite, append, kind))

    def record_of(self, address: str) -> dict[str, Any]:
        return record_of(address)


class LocalOutput(Output):
    def __init__(self, result: Result) -> None:
        self._result, self.appending = result, result.appending

    def __str__(self) -> str:
        return str(self._result.target)

    def write(
        self, corpus: Corpus, describe: Describe, tallied: Sequence[str] = (), earlier: Earlier | None = None
    ) -> dict[str, Any]:
        assert isinstance(corpus, LocalCorpus)
        new = corpus.staged() if earlier else corpus
        counts: list[pl.DataFrame] = []
        record: dict[str, Any] = {}

        def count(batch: pa.RecordBatch | pa.Table) -> None:
            values = {name: pl.Series(batch[name]) for name in tallied}
            counts.append(counted(pl.DataFrame({"row": pl.int_range(len(batch), eager=True), **values}), tallied))

        def counting() -> Iterator[pa.RecordBatch]:
            count(new.schema.empty_table())
            for batch in new.batches():
                count(batch)
                yield batch
            tally = summed(pl.concat(counts))
            record.update(describe(tally), rows=tally["rows"].sum())

        schema, batches = new.schema, counting()
        if earlier:
            kept = earlier.corpus.join(earlier.replaced, "anti").collect()
            names = stacked_names(earlier.corpus.columns, new.columns)
            batches = widened(chain(kept.to_batches(), batches), names)
            if self._result.is_text:  # Each row is spelt by its own types.
                schema = pa.schema((name, pa.string()) for name in names)
            else:
                schema = stacked_schema(kept.schema, schema, lambda name: not new.collect()[name].drop_null())
                batches = (_in_types(table, schema) for table in batches)
        self._result.write_batches(schema, batches, lambda: record)
        return record


def _in_types(table: pa.Table, schema: pa.Schema) -> pa.Table:
    def converted(column: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray:
        return pa.nulls(len(column), kind) if column.null_count == len(column) else column.cast(kind, safe=False)

    return pa.table([converted(table[field.name], field.type) for field in schema], schema=schema)
