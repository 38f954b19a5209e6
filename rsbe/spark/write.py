"""A Spark corpus as a Parquet folder, one text file or a catalog table, whole or not at all."""

import uuid
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import msgspec
import polars as pl
import pyarrow as pa
from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from rsbe.engines.base import Corpus, Describe, Earlier, Output
from rsbe.engines.local import LocalOutput
from rsbe.engines.stacking import stacked_names, stacked_schema, widened
from rsbe.errors import RsbeError
from rsbe.io.address import Input, could_be_table
from rsbe.io.kinds import kind_by_columns
from rsbe.io.parquet import count_rows
from rsbe.io.paths import StoragePath, scratch_beside
from rsbe.io.write import ROW, batches_in_order
from rsbe.spark.corpus import SparkCorpus
from rsbe.spark.expressions import column
from rsbe.spark.session import first_lines
from rsbe.spark.tables import table_writer
from rsbe.spark.transfer import arrow_schema, spark_schema, to_spark

_TRANSACTIONAL = ("delta", "iceberg")
_RECORD_PROPERTY = "rsbe.record"


def _record(frame: DataFrame, describe: Describe, tallied: Sequence[str]) -> dict[str, Any]:
    """From rows that are written or staged already, so that counting them scores nothing again."""
    counts = frame.groupBy(*map(column, tallied)).count().collect()
    tally = pl.DataFrame([tuple(row) for row in counts], [*tallied, "rows"], orient="row", infer_schema_length=None)
    return describe(tally) | {"rows": sum(tally["rows"])}


def _stacked(earlier: Earlier, new: DataFrame) -> tuple[DataFrame | None, DataFrame]:
    """The earlier rows that stay, or None if all stay as they are, and the new ones, in one schema."""
    kept = earlier.corpus.join(earlier.replaced, "anti")
    assert isinstance(kept, SparkCorpus)
    old = kept.named()
    schema = stacked_schema(
        arrow_schema(old), arrow_schema(new), lambda name: new.where(column(name).isNotNull()).isEmpty()
    )
    fields = spark_schema(schema)

    def in_types(frame: DataFrame) -> DataFrame:
        values = ((column(each.name) if each.name in frame.columns else F.lit(None), each) for each in fields)
        return frame.select(*(value.cast(field.dataType).alias(field.name) for value, field in values))

    stays_whole = in_types(old).dtypes == old.dtypes and not earlier.replaced.count()
    return None if stays_whole else in_types(old), in_types(new)


class FileOutput(LocalOutput):
    """A file or folder that the executors write, or the driver if the rows are there already."""

    def write(
        self, corpus: Corpus, describe: Describe, tallied: Sequence[str] = (), earlier: Earlier | None = None
    ) -> dict[str, Any]:
        if not isinstance(corpus, SparkCorpus):
            return super().write(corpus, describe, tallied)
        if self._result.is_text:
            return self._write_text(corpus, describe, tallied, earlier)
        kept, new = _stacked(earlier, corpus.named()) if earlier else (None, corpus.named())
        record: dict[str, Any] = {}

        def write_parts(folder: StoragePath) -> dict[str, Any]:
            record.update(_record(_written(new, folder), describe, tallied))
            if kept:
                kept.write.mode("append").parquet(folder.for_spark)
            elif earlier:
                for part in self._result.target.parts():
                    part.duplicate(folder / part.name)
            return record

        self._result.write_folder(new.columns, write_parts)
        return record

    def _write_text(
        self, corpus: SparkCorpus, describe: Describe, tallied: Sequence[str], earlier: Earlier | None
    ) -> dict[str, Any]:
        with scratch_beside(self._result.target) as scratch:
            written, batches = _through_parts(corpus, scratch / "parts")
            counted = written.select(*(corpus.column(name).alias(name) for name in tallied))
            record, names = _record(counted, describe, tallied), corpus.columns
            if earlier:
                kept = earlier.corpus.join(earlier.replaced, "anti")
                assert isinstance(kept, SparkCorpus)
                names = stacked_names(kept.columns, names)
                batches = widened(chain(_through_parts(kept, scratch / "earlier")[1], batches), names)
            self._result.write_batches(pa.schema((name, pa.string()) for name in names), batches, lambda: record)
        return record


def _written(frame: DataFrame, folder: StoragePath) -> DataFrame:
    """Write Parquet parts that the driver can see too, and read them again."""
    frame.write.parquet(folder.for_spark)
    again = frame.sparkSession.read.schema(frame.schema).parquet(folder.for_spark_to_read)
    parts = folder.parts() if folder.exists() else []
    # Spark writes a part even for no rows. Where the storage is not shared, the driver sees only some, or none.
    if not parts or sum(map(count_rows, parts)) != again.count():
        raise RsbeError("The driver cannot see all that the executors wrote. Choose an output that every node shares.")
    return again


def _through_parts(corpus: SparkCorpus, folder: StoragePath) -> tuple[DataFrame, Iterator[pa.Table]]:
    """The rows on disk, and as batches on the driver in the order of the input."""
    frame = corpus.frame.withColumnRenamed(f"c{corpus.names.index(ROW)}", ROW).sortWithinPartitions(ROW)
    written, schema = _written(frame, folder), arrow_schema(frame)
    return written, (table.cast(schema).rename_columns(corpus.names) for table in batches_in_order(folder))


def table_record(spark: SparkSession, name: str) -> dict[str, Any]:
    """The record that a catalog table keeps among its properties."""
    if not spark.catalog.tableExists(name):
        return {}
    properties = {row[0]: row[1] for row in spark.sql(f"SHOW TBLPROPERTIES {name}").collect()}
    return msgspec.json.decode(bytes.fromhex(properties.get(_RECORD_PROPERTY, "7b7d")), type=dict[str, Any])


class TableOutput(Output):
    """A catalog table. A new one has the catalog's default format, and an earlier one keeps its own."""

    def __init__(self, spark: SparkSession, name: str, source: Input, overwrite: bool, append: bool, kind: str) -> None:
        self._spark, self._name, self._kind, self._exists = spark, name, kind, spark.catalog.tableExists(name)
        self.appending = append and self._exists
        if not self._exists:
            return
        if could_be_table(source.address) and spark.catalog.getTable(source.address) == spark.catalog.getTable(name):
            raise RsbeError(f"The table {name} is the input. Choose another output.")
        if kind != (table_record(spark, name).get("kind") or kind_by_columns(spark.table(name).columns)):
            raise RsbeError(
                f"rsbe did not write the table {name} as {kind}, so it stays as it is. Choose another output."
            )
        if not (overwrite or append):
            raise RsbeError(f"The table {name} exists. Choose another output, or replace it with --overwrite.")

    def __str__(self) -> str:
        return f"the table {self._name}"

    def write(
        self, corpus: Corpus, describe: Describe, tallied: Sequence[str] = (), earlier: Earlier | None = None
    ) -> dict[str, Any]:
        frame = corpus.staged().named() if isinstance(corpus, SparkCorpus) else to_spark(self._spark, corpus.collect())
        record = _record(frame, describe, tallied)
        kept, new = _stacked(earlier, frame) if earlier else (None, frame)
        try:
            if earlier and not kept:
                new.write.format(self._provider()).saveAsTable(self._name, mode="append")
            else:
                self._replace(kept.union(new) if kept else new)
            # In hexadecimal, so that no text of the user's becomes part of the statement.
            stored = msgspec.json.encode({"kind": self._kind, **record}).hex()
            self._spark.sql(f"ALTER TABLE {self._name} SET TBLPROPERTIES ('{_RECORD_PROPERTY}' = '{stored}')")
        except AnalysisException as error:
            raise RsbeError(f"Spark cannot write {self}: {first_lines(error)}") from None
        return record

    def _replace(self, frame: DataFrame) -> None:
        if not self._exists:
            table_writer(frame).saveAsTable(self._name)
        elif (provider := self._provider()) in _TRANSACTIONAL:
            table_writer(frame).saveAsTable(self._name, provider, "overwrite", overwriteSchema="true")
        else:  # Spark would drop the table first, and a failed run would leave nothing.
            schema = self._name.rpartition(".")[0]
            new, old = (f"{schema}.rsbe_{role}_{uuid.uuid4().hex[:12]}" for role in ("new", "earlier"))
            table_writer(frame).saveAsTable(new, provider or None)
            self._spark.sql(f"ALTER TABLE {self._name} RENAME TO {old}")
            self._spark.sql(f"ALTER TABLE {new} RENAME TO {self._name}")
            self._spark.sql(f"DROP TABLE {old}")

    def _provider(self) -> str:
        details = {row[0]: row[1] for row in self._spark.sql(f"DESCRIBE EXTENDED {self._name}").collect()}
        return str(details.get("Provider", "")).lower()
