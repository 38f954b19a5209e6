"""The one way out: a Parquet folder, one text file or a catalog table, whole or not at all."""

import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame, Observation, SparkSession
from pyspark.sql import functions as F

from rsbe.columns import CAMPAIGN_COLUMNS, SCORE_COLUMNS
from rsbe.errors import RsbeError
from rsbe.io.address import Input, could_be_table, may_name_a_table
from rsbe.io.paths import StoragePath
from rsbe.io.records import ReadOptions
from rsbe.io.results import Result
from rsbe.io.write import ROW
from rsbe.spark.read import read, user_columns
from rsbe.spark.session import first_lines

_TRANSACTIONAL = ("delta", "iceberg")
# By these columns, whatever their prefix, a table is known as an earlier result of each kind.
_OWN_COLUMNS = {
    "scores": SCORE_COLUMNS,
    "campaigns": CAMPAIGN_COLUMNS,
    "sentences": ("position", "sentence", "reviews"),
    "rollup": ("flagged_share", "suspicion"),
}
# Called once the rows are written. Gives the run's settings and counts, with `rows` among them.
Record = Callable[[], dict[str, Any]]


class Output(ABC):
    """Making one checks that it may be written."""

    appending: bool  # whether there are earlier rows to add to
    is_text = is_csv = False

    @abstractmethod
    def _write(self, frame: DataFrame, record: Record) -> None: ...

    def write(self, frame: DataFrame, about: Mapping[str, Any], **measures: Column) -> dict[str, Any]:
        """Write, and give the number of `rows` and each of the aggregates. With `about`, they are the record."""
        counts = Observation()
        named = (measure.alias(name) for name, measure in {"rows": F.count(F.lit(1)), **measures}.items())
        self._write(frame.observe(counts, *named), lambda: {**about, **counts.get})
        return counts.get

    def write_ranked(self, frame: DataFrame, about: Mapping[str, Any]) -> dict[str, Any]:
        """A text file keeps the frame's order."""
        return self.write(frame.withColumn(ROW, F.monotonically_increasing_id()), about)

    @abstractmethod
    def earlier(self, spark: SparkSession, model_column: str) -> DataFrame: ...


def open_output(
    spark: SparkSession | None, address: str, source: Input, overwrite: bool, append: bool = False, kind: str = "scores"
) -> Output:
    if spark and may_name_a_table(address) and spark.catalog.databaseExists(address.rpartition(".")[0]):
        return _CatalogTable(spark, address, source, overwrite, append, kind)
    return _Files(Result(address, source, overwrite, append, kind))


def check_early(address: str, source: Input, overwrite: bool, append: bool = False) -> None:
    """What can be checked of an output before Spark starts."""
    if not may_name_a_table(address):
        open_output(None, address, source, overwrite, append)


class _Files(Output):
    def __init__(self, result: Result) -> None:
        self._result = result
        self.appending, self.is_text, self.is_csv = result.appending, result.is_text, result.is_csv

    def __str__(self) -> str:
        return str(self._result.target)

    def earlier(self, spark: SparkSession, model_column: str) -> DataFrame:
        return user_columns(read(spark, Input.find(str(self), ReadOptions(text_columns=(model_column,)))).frame)

    def _write(self, frame: DataFrame, record: Record) -> None:
        def write_parts(folder: StoragePath) -> dict[str, Any]:
            (frame.sortWithinPartitions(ROW) if self.is_text else user_columns(frame)).write.parquet(folder.for_spark)
            return record()

        self._result.write(user_columns(frame).columns, write_parts)


class _CatalogTable(Output):
    def __init__(self, spark: SparkSession, name: str, source: Input, overwrite: bool, append: bool, kind: str) -> None:
        self._name, self._format, self._exists = name, source.format, spark.catalog.tableExists(name)
        self.appending = append and self._exists
        if not self._exists:
            return
        if could_be_table(source.address) and spark.catalog.getTable(source.address) == spark.catalog.getTable(name):
            raise RsbeError(f"The table {name} is the input. Choose another output.")
        if not all(any(each.endswith(ours) for each in spark.table(name).columns) for ours in _OWN_COLUMNS[kind]):
            raise RsbeError(f"rsbe did not write the table {name}, which stays as it is. Choose another output.")
        if not (overwrite or append):
            raise RsbeError(f"The table {name} exists. Choose another output, or replace it with --overwrite.")

    def __str__(self) -> str:
        return f"the table {self._name}"

    def earlier(self, spark: SparkSession, model_column: str) -> DataFrame:
        return spark.table(self._name)

    def _write(self, frame: DataFrame, record: Record) -> None:
        spark, writer = frame.sparkSession, user_columns(frame).write
        try:
            if self.appending:
                writer.format(self._provider(spark)).saveAsTable(self._name, mode="append")
            elif not self._exists:
                writer.saveAsTable(self._name, self._format)
            elif (provider := self._provider(spark)) in _TRANSACTIONAL:
                writer.saveAsTable(self._name, provider, "overwrite", overwriteSchema="true")
            else:  # Spark would drop the table first, and a failed run would leave nothing.
                schema = self._name.rpartition(".")[0]
                new, old = (f"{schema}.rsbe_{role}_{uuid.uuid4().hex[:12]}" for role in ("new", "earlier"))
                writer.saveAsTable(new, self._format)
                spark.sql(f"ALTER TABLE {self._name} RENAME TO {old}")
                spark.sql(f"ALTER TABLE {new} RENAME TO {self._name}")
                spark.sql(f"DROP TABLE {old}")
        except AnalysisException as error:
            raise RsbeError(f"Spark cannot write {self}: {first_lines(error)}") from None

    def _provider(self, spark: SparkSession) -> str:
        details = {row[0]: row[1] for row in spark.sql(f"DESCRIBE EXTENDED {self._name}").collect()}
        return str(details.get("Provider", "")).lower()
