"""Everything that the report shows. Spark aggregates, and only these few rows reach the driver."""

from collections import Counter
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from pyspark.sql import Column, DataFrame, Row
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from rsbe.analysis import likeness
from rsbe.columns import CAMPAIGN_COLUMNS, Roles
from rsbe.model.folder import Model
from rsbe.spark.campaigns import find_campaigns
from rsbe.spark.expressions import broadcast_if_few, filled
from rsbe.spark.rollup import roll_up
from rsbe.spark.scored import Scored

SCORE_BINS = 40
_SUSPECTS_SHOWN = 10
_CAMPAIGNS_SHOWN = 8
_REVIEWS_SHOWN = 20
_REVIEWS_COMPARED = 5_000
_LONGEST_TEXT = 20_000
_LONGEST_NAME = 200
_PERIODS = {"day": 120, "week": 700, "month": 5_500, "year": 10**6}  # and the most days that each is used for


@dataclass
class Findings:
    model: Model
    roles: Roles
    other_rows: int
    statuses: Counter[str] = field(default_factory=Counter)
    flagged: int = 0
    histogram: list[Row] = field(default_factory=list)  # bin, flagged, reviews
    differences: list[str] = field(default_factory=list)
    period: str = ""
    trend: list[Row] = field(default_factory=list)  # start, scored, flagged
    suspects: dict[str, list[Row]] = field(default_factory=dict)
    campaigns: list[Row] = field(default_factory=list)
    reviews: list[Row] = field(default_factory=list)

    @property
    def scored(self) -> int:
        return self.statuses["ok"] + self.statuses["truncated"]


def gather(scores: Scored, model: Model, roles: Roles) -> Findings:
    found, facts = Findings(model, roles, scores.other_rows), scores.facts(roles)
    _count(found, facts)
    found.differences = _differences(found, scores.frame.where(scores.flagged.isNotNull()).select(scores.text))
    if roles.date:
        found.period, found.trend = _trend(facts)
    for by in ("product", "reviewer"):
        if getattr(roles, by):
            # One flag is no evidence, so it gets nobody named as a suspect.
            several = facts.where("flagged").groupBy(by).count().where("count > 1").select(by).localCheckpoint()
            theirs = facts.join(broadcast_if_few(several), by, "semi")
            table = roll_up(theirs, by, roles, model.calibration.false_alarm_rate).where("suspicion > 0")
            found.suspects[by] = table.limit(_SUSPECTS_SHOWN).withColumn(by, _cut(F.col(by))).collect()
    found.campaigns = _largest_campaigns(scores, roles)
    found.reviews = _top_reviews(scores, roles)
    return found


def _cut(text: Column, longest: int = _LONGEST_NAME) -> Column:
    return F.substring(text, 1, longest)


def _count(found: Findings, facts: DataFrame) -> None:
    score_bin = F.when(
        F.col("flagged").isNotNull(), F.least(F.floor(F.col("probability") * SCORE_BINS), F.lit(SCORE_BINS - 1))
    )
    counts = facts.groupBy("status", "flagged", score_bin.alias("bin")).agg(F.count(F.lit(1)).alias("reviews"))
    for row in counts.collect():
        found.statuses[row.status] += row.reviews
        found.flagged += row.reviews if row.flagged else 0
        found.histogram += [row] if row.bin is not None else []


def _differences(found: Findings, texts: DataFrame) -> list[str]:
    sample = texts.sample(fraction=min(_REVIEWS_COMPARED / max(found.scored, 1), 1.0), seed=0)
    count = partial(likeness.count_words, words=found.model.words)
    rows = sample.repartition(1).mapInArrow(count, from_arrow_schema(likeness.SCHEMA)).collect()
    foreign = found.statuses["unknown_language"]
    counts = sum((np.array(row.counts) for row in rows), np.zeros(1, np.int64))
    return likeness.differences(found.model, counts, foreign / max(foreign + found.scored, 1))


def _trend(facts: DataFrame) -> tuple[str, list[Row]]:
    days = facts.dropna(subset=["date", "flagged"]).groupBy("date")
    daily = days.agg(F.count("flagged").alias("scored"), F.count_if("flagged").alias("flagged")).localCheckpoint()
    [(span,)] = daily.agg(F.datediff(F.max("date"), F.min("date"))).collect()
    period = next(name for name, most in _PERIODS.items() if (span or 0) <= most)
    periods = daily.groupBy((F.col("date") if period == "day" else F.trunc("date", period)).alias("start"))
    return period, sorted(periods.agg(F.sum("scored").alias("scored"), F.sum("flagged").alias("flagged")).collect())


def _largest_campaigns(scores: Scored, roles: Roles) -> list[Row]:
    """Those that `rsbe campaigns` has marked, or else found now."""
    frame = scores.frame.select(
        scores.text.alias("text"),
        scores.flagged.alias("flagged"),
        filled(roles.product).alias("product"),
        filled(roles.reviewer).alias("reviewer"),
        *(filled(name).alias(name) for name in CAMPAIGN_COLUMNS if set(CAMPAIGN_COLUMNS) <= set(scores.frame.columns)),
    )
    if "campaign_id" not in frame.columns:
        with find_campaigns(frame, ["text"], "reviewer", sentences=False) as campaigns:
            frame = campaigns.largest(_CAMPAIGNS_SHOWN).added_to(frame)
    summaries = frame.dropna(subset="campaign_id").groupBy("campaign_id")
    return (
        summaries.agg(
            F.count(F.lit(1)).alias("reviews"),
            F.count_if("flagged").alias("flagged"),
            F.count_distinct("product").alias("products"),
            F.count_distinct("reviewer").alias("reviewers"),
            F.min(_cut(F.col("text"), _LONGEST_TEXT)).alias("text"),
        )
        .orderBy(F.desc("reviews"), "campaign_id")
        .take(_CAMPAIGNS_SHOWN)
    )


def _top_reviews(scores: Scored, roles: Roles) -> list[Row]:
    about = F.struct(*(_cut(filled(getattr(roles, role))).alias(role) for role in ("product", "reviewer", "rating")))
    reviews = scores.frame.where(scores.flagged).groupBy(_cut(scores.text, _LONGEST_TEXT).alias("text"))
    distinct = reviews.agg(
        F.max(scores.probability).alias("probability"), F.count(F.lit(1)).alias("copies"), F.min(about).alias("about")
    )
    return distinct.orderBy(F.desc("probability"), "text").take(_REVIEWS_SHOWN)
