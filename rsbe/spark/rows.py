"""`Rows` on Spark: it shuffles, and calls the steps in `mapInArrow`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from rsbe.engines.base import Corpus, Join, Rows, Step, plain_arrow, with_plain_types
from rsbe.spark.expressions import column
from rsbe.spark.staging import Staging
from rsbe.spark.transfer import Batches, arrow_schema, spark_schema, to_driver, to_spark

_ROWS_PER_BATCH = 50_000
_BYTES_PER_BATCH = 32_000_000
_FEW_ROWS = 200_000  # to send to every task


@dataclass(frozen=True)
class _Steps:
    """Steps that run one after another in one Python worker, as each trip through the JVM costs."""

    steps: tuple[Step, ...] = ()
    whole_partition: bool = False

    def apply(self, frame: pl.DataFrame) -> pl.DataFrame:
        for step in self.steps:
            frame = with_plain_types(step(frame))
        return frame

    def run(self, batches: Batches, schema: pa.Schema) -> Batches:
        for table in self._gathered(batches):
            yield from plain_arrow(self.apply(pl.DataFrame(table))).cast(schema).to_batches(_ROWS_PER_BATCH)

    def _gathered(self, batches: Batches) -> Iterator[pa.Table]:
        held: list[pa.RecordBatch] = []
        for batch in batches:
            held.append(batch)
            if not self.whole_partition and (
                sum(map(len, held)) >= _ROWS_PER_BATCH or sum(each.nbytes for each in held) >= _BYTES_PER_BATCH
            ):
                yield pa.Table.from_batches(held)
                held = []
        if held:
            yield pa.Table.from_batches(held)


@dataclass(frozen=True)
class SparkRows(Rows):
    source: DataFrame
    staging: Staging
    partitions: int  # of each shuffle
    pending: _Steps = _Steps()
    is_staged: bool = False

    @cached_property
    def _schema(self) -> pa.Schema:
        """Of the result. The steps give it when they are called on no rows."""
        return plain_arrow(self.pending.apply(pl.DataFrame(arrow_schema(self.source).empty_table()))).schema

    @cached_property
    def frame(self) -> DataFrame:
        pending, schema = self.pending, self._schema
        if not pending.steps:
            return self.source
        return self.source.mapInArrow(lambda batches: pending.run(batches, schema), spark_schema(schema))

    def _of(self, frame: DataFrame) -> "SparkRows":
        return SparkRows(frame, self.staging, self.partitions)

    def map(self, step: Step) -> "SparkRows":
        return replace(self, pending=replace(self.pending, steps=(*self.pending.steps, step)), is_staged=False)

    def by_key(self, key: str, step: Step) -> Rows:
        # Rows without a key would all go to one task.
        spread = F.when(F.col(key).isNull(), F.col("row") if "row" in self._schema.names else F.lit(0))
        return replace(self._of(self.frame.repartition(self.partitions, key, spread)), pending=_Steps((step,), True))

    def select(self, *names: str) -> Rows:
        if self.pending.steps:
            return self.map(lambda batch: batch.select(names))
        return replace(self, source=self.source.select(*map(column, names)))

    def renamed(self, **new_names: str) -> Rows:
        if self.pending.steps:
            return self.map(lambda batch: batch.rename(new_names))
        return replace(self, source=self.source.toDF(*(new_names.get(name, name) for name in self.source.columns)))

    def distinct(self) -> Rows:
        return self._of(self.frame.repartition(self.partitions, self._schema.names[0]).distinct())

    def not_null(self, name: str) -> Rows:
        return self._of(self.frame.where(column(name).isNotNull()))

    def join(self, other: Rows | pl.DataFrame, on: str, how: Join = "inner") -> Rows:
        return self._of(self.frame.join(right_side(self.source, other), on, how))

    def staged(self) -> Rows:
        return self if self.is_staged else replace(self._of(self.staging.keep(self.frame)), is_staged=True)

    @cached_property
    def _count(self) -> int:
        return int(self.frame.count())  # A 3.5 Connect client gives numpy's.

    def count(self) -> int:
        return self._count

    def collect(self) -> pl.DataFrame:
        pending, schema = self.pending, self._schema
        return pl.DataFrame(to_driver(self.source, schema, lambda batches: pending.run(batches, schema)))

    def ranked(self, order: Mapping[str, bool]) -> Corpus:
        from rsbe.spark.corpus import SparkCorpus  # It imports this module.

        keys = (
            column(name).desc_nulls_last() if down else column(name).asc_nulls_last() for name, down in order.items()
        )
        return SparkCorpus.of(self.frame.orderBy(*keys), [], self.staging, tasks=None)


def right_side(left: DataFrame, other: Rows | pl.DataFrame) -> DataFrame:
    """The other side of a join, with a hint: Spark cannot tell how large what comes out of Python is."""
    if isinstance(other, pl.DataFrame):
        frame, is_few = to_spark(left.sparkSession, plain_arrow(other)), len(other) < _FEW_ROWS
    else:
        assert isinstance(other, SparkRows)
        frame, is_few = other.frame, other.is_staged and other.count() < _FEW_ROWS
    return frame.hint("broadcast" if is_few else "merge")
