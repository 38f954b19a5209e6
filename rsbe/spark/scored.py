"""Scores that were written earlier, under plain names and types."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.functions import pandas_udf

from rsbe.analysis.values import DAY_AND_MONTH, TIME_OF_DAY, read_date, read_rating
from rsbe.columns import Roles, score_prefix
from rsbe.errors import RsbeError
from rsbe.model.folder import Model
from rsbe.spark.expressions import broadcast_if_few, column, filled, joined_text

log = logging.getLogger(__name__)

_MODELS_NAMED = 5


@dataclass(frozen=True)
class Scored:
    frame: DataFrame  # one model's rows, with every column as it was
    text_columns: Sequence[str]
    prefix: str
    other_rows: int  # by other models

    @staticmethod
    def of(
        frame: DataFrame, text_columns: Sequence[str], prefix: str | None, model: Model, or_any_one: bool = False
    ) -> "Scored":
        """This model's rows. With `or_any_one`, rows that are all by one other model will do."""
        prefix = score_prefix(frame.columns, prefix)
        maker = column(prefix + "model_id")
        makers = {row[0]: row[1] for row in frame.groupBy(maker).count().orderBy(F.desc("count")).take(1_000)}
        named = ", ".join(map(str, list(makers)[:_MODELS_NAMED]))
        if not makers:
            raise RsbeError("The input has no rows.")
        if or_any_one and len(makers) == 1:
            return Scored(frame, text_columns, prefix, 0)
        if model.id not in makers:
            raise RsbeError(
                f"Model {model.id} did not make these scores: they are by {named}. Give the --model, "
                "--false-alarm-rate and --prevalence that they were scored with."
            )
        if others := sum(makers.values()) - makers[model.id]:
            log.info("Left out %d rows that other models scored.", others)
            return Scored(frame.where(maker == model.id), text_columns, prefix, others)
        return Scored(frame, text_columns, prefix, 0)

    @property
    def text(self) -> Column:
        return joined_text(self.frame, self.text_columns)

    @property
    def probability(self) -> Column:
        return filled(self.prefix + "fake_probability").cast("double")

    @property
    def flagged(self) -> Column:
        return filled(self.prefix + "flagged").cast("boolean")

    def facts(self, roles: Roles) -> DataFrame:
        """`text_id`, `probability`, `flagged`, `status`, and each role, which is null without a column."""
        written = self.frame.select(
            F.xxhash64(self.text).alias("text_id"),
            self.probability.alias("probability"),
            self.flagged.alias("flagged"),
            column(self.prefix + "status").alias("status"),
            filled(roles.product).alias("product"),
            filled(roles.reviewer).alias("reviewer"),
            filled(roles.rating).alias("rating"),
            F.regexp_replace(filled(roles.date), TIME_OF_DAY, "").alias("date"),
        ).localCheckpoint()
        return _with_values_read(written, roles)


def _with_values_read(written: DataFrame, roles: Roles) -> DataFrame:
    day_first = bool(roles.date) and _is_day_first(written, roles)

    def dates(texts: pd.Series) -> pd.Series:
        return texts.map(lambda text: read_date(text, day_first), "ignore").astype(object)

    def ratings(texts: pd.Series) -> pd.Series:
        return texts.map(read_rating, "ignore").astype(float)

    for role, name, read, kind in (("date", roles.date, dates, "date"), ("rating", roles.rating, ratings, "double")):
        if not name:
            written = written.withColumn(role, F.lit(None).cast(kind))
            continue
        # Few values are distinct, so each is read once.
        values = written.where(F.col(role).isNotNull()).groupBy(role).count()
        values = values.withColumn("value", pandas_udf(read, kind)(role)).localCheckpoint()  # type: ignore[call-overload]
        _check_readable(values, role, name)
        written = written.join(broadcast_if_few(values.drop("count")), role, "left")
        written = written.drop(role).withColumnRenamed("value", role)
    return written


def _is_day_first(written: DataFrame, roles: Roles) -> bool:
    """One order holds for the whole column, and any number over 12 shows which."""
    if roles.date_order:
        return roles.date_order == "day-first"
    dates = written.select("date").distinct().where(F.col("date").rlike(DAY_AND_MONTH))
    first, second = (F.regexp_extract("date", DAY_AND_MONTH, number).cast("int") for number in (1, 2))
    examples = (F.min(F.when(shows, F.col("date"))) for shows in (first > 12, second > 12, first != second))
    [(day_first, month_first, open_to_both)] = dates.agg(*examples).collect()
    if day_first and month_first:
        raise RsbeError(
            f"The dates in {roles.date!r} have the day first ({day_first!r}) and the month first ({month_first!r}). "
            "Make them alike, or say how to read those that could be either with --date-order."
        )
    if open_to_both and not day_first and not month_first:
        raise RsbeError(
            f"In {roles.date!r}, {open_to_both!r} could have the day or the month first, and no date settles it. "
            "Say which with --date-order day-first or month-first (date_order= in Python)."
        )
    return bool(day_first)


def _check_readable(values: DataFrame, role: str, name: str) -> None:
    unread = F.col("value").isNull()
    totals = F.sum("count"), F.sum(F.when(unread, F.col("count"))), F.min(F.when(unread, F.substring(role, 1, 60)))
    [(rows, faults, example)] = values.agg(*totals).collect()
    if faults and 2 * faults > rows:
        raise RsbeError(
            f"{faults:,} of the {rows:,} values in {name!r} are not {role}s, such as {example!r}. "
            f"Name another column with --{role}-column, or none with --{role}-column ''."
        )
    if faults:
        log.warning("%d values in %r are not %ss, such as %r, and count as missing.", faults, name, role, example)
