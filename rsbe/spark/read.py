"""Any input as a Spark corpus."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeVar

import msgspec
import pyarrow as pa
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession

from rsbe.columns import OWN_PREFIX, text_columns
from rsbe.errors import RsbeError
from rsbe.io.address import Input, could_be_table
from rsbe.io.batches import FileTable
from rsbe.io.paths import StoragePath
from rsbe.io.sources import InputFile
from rsbe.io.survey import Survey
from rsbe.spark.corpus import SparkCorpus
from rsbe.spark.session import cores, first_lines
from rsbe.spark.staging import Staging
from rsbe.spark.transfer import Batches, spark_schema

_BYTES_PER_TASK = 48_000_000
_MOST_TASKS = 4_000
_BYTES_WORTH_EXECUTORS = 256_000_000
Item = TypeVar("Item")


def _suits_spark(source: Input) -> bool:
    """Whether Spark's own reader gives these rows as ours does. It would make 7 of a folder `product=007`."""
    if not source.sources:
        return True
    if not source.is_plain_parquet or any(each.partitions for each in source.sources):
        return False
    return not any("timestamp[ns" in str(kind) for schema in source.parquet_schemas for kind in schema.types)


def survey_early(source: Input) -> FileTable | None:
    """Survey the files before Spark starts, so that a mistake costs no wait, unless executors would be quicker."""
    many = len(source.sources) > 1 and source.size > _BYTES_WORTH_EXECUTORS
    return None if many or _suits_spark(source) else source.open()


def read(spark: SparkSession, source: Input, staging: Staging, table: FileTable | None = None) -> SparkCorpus:
    """The input, numbered in its own order."""
    tasks = cores(spark) * (1 + min(source.size // _BYTES_PER_TASK, _MOST_TASKS) // cores(spark))
    if _suits_spark(source):
        frame, options = _from_spark(spark, source), source.options
        text = text_columns(user_columns(frame), options.text_columns, options.remembered, options.text_optional)
        # Spark cannot split a Parquet row group, and one file is often one row group.
        spread = len(frame.inputFiles()) < 2 * cores(spark)
    else:
        table = table or source.open(partial(_on_executors, spark, tasks))
        frame = _in_tasks(spark, tasks, table.layout.splits, table.batches, table.schema)
        text, spread = table.text_columns, True
    return SparkCorpus.of(frame, text, staging, tasks if spread else None)


def user_columns(frame: DataFrame) -> list[str]:
    """The columns of a frame that is not ours. One that looks like a working column is refused, or it would be lost."""
    if taken := [name for name in frame.columns if name.lower().startswith(OWN_PREFIX)]:
        raise RsbeError(f"Names that start with {OWN_PREFIX} are rsbe's own. Rename the column {taken[0]!r}.")
    return frame.columns


def _in_tasks(
    spark: SparkSession, tasks: int, items: list[Item], work: Callable[[Iterable[Item]], Batches], schema: pa.Schema
) -> DataFrame:
    """What `work` makes of the items, in their order, with a run of them for each task.

    Spark's own CSV and JSON readers split quoted records and retype values, so executors run ours.
    """

    def run(batches: Batches) -> Batches:
        return work(items[number] for batch in batches for number in batch.column(0).to_pylist())

    return spark.range(0, len(items), 1, min(len(items), tasks)).mapInArrow(run, spark_schema(schema))


def _on_executors(
    spark: SparkSession, tasks: int, survey: Callable[[InputFile], Survey], sources: list[InputFile]
) -> list[Survey]:
    def work(files: Iterable[InputFile]) -> Batches:
        yield pa.RecordBatch.from_pydict({"survey": [msgspec.json.encode(survey(file)) for file in files]})

    rows = _in_tasks(spark, tasks, sources, work, pa.schema({"survey": pa.binary()})).collect()
    return [msgspec.json.decode(row.survey, type=Survey) for row in rows]


def _from_spark(spark: SparkSession, source: Input) -> DataFrame:
    try:
        if could_be_table(source.address):
            if not spark.catalog.tableExists(source.address):
                raise RsbeError(f"There is no file, folder or catalog table named {source.address}.")
            frame = spark.table(source.address)
        elif not source.sources:
            address = source.address if "://" in source.address else StoragePath.of(source.address).for_spark
            frame = spark.read.format(source.format or "").load(address)
        else:
            schemas = source.parquet_schemas
            reader = spark.read.options(
                mergeSchema=any(each != schemas[0] for each in schemas), recursiveFileLookup=True
            )
            frame = reader.parquet(*(each.place.for_spark_to_read for each in source.sources))
        frame.schema  # noqa: B018  Spark Connect looks at the input only now.
    except (PySparkException, Py4JJavaError) as error:
        raise RsbeError(f"Spark cannot read {source.address}: {first_lines(error)}") from None
    return frame
