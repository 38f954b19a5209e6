"""`Corpus` on Spark."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from rsbe.columns import OWN_PREFIX, added_columns, score_names
from rsbe.engines.base import Corpus, Join, Rows
from rsbe.io.batches import MALFORMED
from rsbe.io.write import ROW
from rsbe.model.folder import Model
from rsbe.spark.expressions import Columns, field_text, joined_text
from rsbe.spark.rows import SparkRows, right_side
from rsbe.spark.session import cores
from rsbe.spark.staging import Staging
from rsbe.spark.transfer import arrow_schema, to_driver
from rsbe.spark.udf import with_scores

_MOST_ROWS_PER_PARTITION = 400_000
_LEAST_ROWS_PER_PARTITION = 5_000


@dataclass
class SparkCorpus(Corpus):
    """The frame's columns are c0, c1 and so on, as Spark confuses `id` with `ID` and tables refuse many names."""

    frame: DataFrame
    names: list[str]  # the true name of each, with ROW among them
    text_columns: list[str]
    staging: Staging
    tasks: int | None  # to spread the rows over before slow work; None where they fill every core already
    partitions: int | None = None  # known once it is staged

    @staticmethod
    def of(frame: DataFrame, text_columns: Sequence[str], staging: Staging, tasks: int | None) -> "SparkCorpus":
        numbered = frame.toDF(*_positional(frame.columns)).select("*", F.monotonically_increasing_id())
        names = [*frame.columns, ROW]
        return SparkCorpus(numbered.toDF(*_positional(names)), names, list(text_columns), staging, tasks)

    @property
    def columns(self) -> list[str]:
        return [name for name in self.names if not name.startswith(OWN_PREFIX)]

    def column(self, name: str) -> Column:
        return F.col(f"c{self.names.index(name)}")

    def named(self, names: Sequence[str] | None = None) -> DataFrame:
        """Under their true names: these columns, or the user's."""
        return self.frame.select(*(self.column(name).alias(name) for name in names or self.columns))

    @property
    def _typed_columns(self) -> Columns:
        return {
            name: (F.col(field.name), field.dataType) for name, field in zip(self.names, self.frame.schema, strict=True)
        }

    @property
    def _malformed(self) -> Column:
        return self.column(MALFORMED).isNotNull() if MALFORMED in self.names else F.lit(False)

    @property
    def _text(self) -> Column:
        """A broken record has no text to score or compare."""
        return F.when(self._malformed, "").otherwise(joined_text(self._typed_columns, self.text_columns))

    def spread(self) -> "SparkCorpus":
        return (
            replace(self, frame=self.frame.repartition(self.tasks, self.column(ROW)), tasks=None)
            if self.tasks
            else self
        )

    def _with(self, frame: DataFrame, added: Sequence[str]) -> "SparkCorpus":
        names = [*self.names, *added]
        return replace(self, frame=frame.toDF(*_positional(names)), names=names, partitions=None)

    def staged(self) -> "SparkCorpus":
        if self.partitions:
            return self
        frame = self.staging.keep(self.spread().frame)
        rows = int(frame.count())
        busy = min(cores(frame.sparkSession), rows // _LEAST_ROWS_PER_PARTITION + 1)
        waves = -(-rows // (busy * _MOST_ROWS_PER_PARTITION))
        return replace(self, frame=frame, tasks=None, partitions=busy * max(waves, 1))

    def fields(self, text: bool = False, **fields: str | None) -> SparkRows:
        columns = {"row": self.column(ROW), "malformed": self._malformed}
        for name, field in fields.items():
            columns[name] = field_text(self._typed_columns, field) if field else F.lit(None).cast("string")
        columns |= {"text": self._text} if text else {}
        frame = self.frame.select(*(value.alias(name) for name, value in columns.items()))
        return SparkRows(frame, self.staging, self.partitions or cores(frame.sparkSession))

    def without(self, columns: Sequence[str]) -> "SparkCorpus":
        names = [name for name in self.names if name not in columns]
        frame = self.frame.drop(*(f"c{self.names.index(name)}" for name in columns))
        return replace(self, frame=frame.toDF(*_positional(names)), names=names)

    def scored(self, model: Model, prefix: str = "", explain: bool = False) -> "SparkCorpus":
        added = added_columns(self.columns, score_names(explain), prefix)
        spread = self.spread()
        return spread._with(with_scores(spread.frame, self._text, model, added, self._malformed), added)

    def join(self, rows: Rows | pl.DataFrame, how: Join = "left") -> "SparkCorpus":
        other = right_side(self.frame, rows)
        added = [name for name in other.columns if name != "row"] if how in ("left", "inner") else []
        other = other.toDF(*(name if name == "row" else f"added{number}" for number, name in enumerate(other.columns)))
        return self._with(self.frame.join(other, self.column(ROW) == F.col("row"), how).drop("row"), added)

    def collect(self) -> pa.Table:
        return to_driver(self.frame, arrow_schema(self.frame)).rename_columns(self.names).sort_by(ROW)


def _positional(names: Sequence[str]) -> list[str]:
    return [f"c{number}" for number in range(len(names))]
