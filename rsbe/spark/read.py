"""Any input as a DataFrame."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import msgspec
import pandas as pd
import pyarrow as pa
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from rsbe.columns import text_columns
from rsbe.errors import RsbeError
from rsbe.io.address import Input, could_be_table
from rsbe.io.batches import MALFORMED, FileTable
from rsbe.io.paths import StoragePath
from rsbe.io.sources import InputFile, base_folder
from rsbe.io.survey import Survey
from rsbe.io.write import ROW
from rsbe.spark.expressions import column, joined_text
from rsbe.spark.session import first_lines

_BYTES_PER_TASK = 48_000_000
_MOST_TASKS = 4_000
_BYTES_WORTH_EXECUTORS = 256_000_000


def user_columns(frame: DataFrame) -> DataFrame:
    return frame.drop(*(name for name in frame.columns if name.startswith("_rsbe_")))


@dataclass(frozen=True)
class Corpus:
    frame: DataFrame  # also holds columns of our own, whose names start with _rsbe_
    text_columns: list[str]
    tasks: int | None  # None where Spark's own partitions already fill every core

    @property
    def columns(self) -> list[str]:
        return user_columns(self.frame).columns

    def spread(self, rows: DataFrame) -> DataFrame:
        return rows.repartition(self.tasks, ROW) if self.tasks else rows

    def held(self) -> "Corpus":
        """For a job of several passes: files that are slow to read, or to spread, are read once."""
        return replace(self, frame=self.spread(self.frame).localCheckpoint(), tasks=None) if self.tasks else self

    @property
    def malformed(self) -> Column:
        return F.col(MALFORMED).isNotNull() if MALFORMED in self.frame.columns else F.lit(False)


def open_early(source: Input) -> FileTable | None:
    """Survey the files before Spark starts, so that a mistake costs no wait, unless executors would be quicker."""
    many = len(source.sources) > 1 and source.size > _BYTES_WORTH_EXECUTORS
    return source.open() if source.sources and not source.is_plain_parquet and not many else None


def read(spark: SparkSession, source: Input, table: FileTable | None = None) -> Corpus:
    """The input, numbered in its own order."""
    cores = spark.sparkContext.defaultParallelism
    if source.sources and not source.is_plain_parquet:
        table = table or source.open(partial(_on_executors, spark))
        frame, text, spread = _from_table(spark, table), table.text_columns, True
    else:
        frame = _from_spark(spark, source)
        text = text_columns(frame.columns, source.options.text_columns)
        # Spark cannot split a Parquet row group, and one file is often one row group.
        spread = len(frame.inputFiles()) < 2 * cores
    waves = 1 + min(source.size // _BYTES_PER_TASK, _MOST_TASKS) // cores
    return Corpus(frame.withColumn(ROW, F.monotonically_increasing_id()), text, waves * cores if spread else None)


def _task_for_each(
    spark: SparkSession, count: int, work: Callable[[int], Iterator[pa.RecordBatch]], schema: pa.Schema
) -> DataFrame:
    def run(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            for number in batch.column(0).to_pylist():
                yield from work(number)

    return spark.range(0, count, 1, min(count, _MOST_TASKS)).mapInArrow(run, from_arrow_schema(schema))


def _from_table(spark: SparkSession, table: FileTable) -> DataFrame:
    """Spark's own CSV and JSON readers split quoted records and retype values, so executors run ours."""
    return _task_for_each(spark, len(table.sources), table.batches, table.schema)


def _on_executors(spark: SparkSession, survey: Callable[[InputFile], Survey], sources: list[InputFile]) -> list[Survey]:
    def work(number: int) -> Iterator[pa.RecordBatch]:
        yield pa.RecordBatch.from_pydict({"survey": [msgspec.json.encode(survey(sources[number]))]})

    rows = _task_for_each(spark, len(sources), work, pa.schema({"survey": pa.binary()})).collect()
    return [msgspec.json.decode(row.survey, type=Survey) for row in rows]


def _from_spark(spark: SparkSession, source: Input) -> DataFrame:
    try:
        if could_be_table(source.address):
            if not spark.catalog.tableExists(source.address):
                raise RsbeError(f"There is no file, folder or catalog table named {source.address}.")
            return spark.table(source.address)
        if not source.sources:
            address = source.address if "://" in source.address else StoragePath.of(source.address).for_spark
            return spark.read.format(source.format or "").load(address)
        schemas = source.parquet_schemas
        reader = spark.read.options(
            mergeSchema=any(schema != schemas[0] for schema in schemas),
            basePath=base_folder(StoragePath.of(source.address)).for_spark,
            recursiveFileLookup=not any(each.partitions for each in source.sources),
        )
        frame = reader.parquet(*(each.place.for_spark_to_read for each in source.sources))
        return _restore_timestamps(frame, {field for schema in schemas for field in schema})
    except (PySparkException, Py4JJavaError) as error:
        raise RsbeError(f"Spark cannot read {source.address}: {first_lines(error)}") from None


def _restore_timestamps(frame: DataFrame, stored: set[pa.Field]) -> DataFrame:
    """pandas writes nanoseconds, which Spark can only read as numbers."""
    for field in stored:
        if pa.types.is_timestamp(field.type) and (field.name, "bigint") in frame.dtypes:
            nanoseconds = column(field.name)
            too_fine = F.raise_error(f"The column {field.name!r} has times finer than a microsecond. Round them.")
            micros = F.when(nanoseconds % 1000 != 0, too_fine).otherwise(nanoseconds.cast("decimal(19, 0)") / 1000)
            epoch = F.expr("timestamp'1970-01-01Z'" if field.type.tz else "timestamp_ntz'1970-01-01'")
            frame = frame.withColumn(field.name, epoch + micros.cast("long") * F.expr("interval '0.000001' second"))
    return frame


def some_texts(frame: DataFrame, names: list[str], most: int) -> list[str]:
    """Distinct texts, chosen by a hash."""
    texts = frame.select(joined_text(frame, names).alias("text")).distinct()
    return [row.text for row in texts.orderBy(F.xxhash64("text")).take(most)]


def collect(frame: DataFrame, names: list[str]) -> pd.DataFrame:
    """As text, because pandas would round a long id in a column with nulls."""
    return pd.DataFrame(frame.select(*(column(name).cast("string") for name in names)).collect(), columns=names)
