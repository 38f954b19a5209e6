"""Products, reviewers and other groups with more text flags than false alarms explain, in all or in one week."""

from functools import partial

import numpy as np
import polars as pl

from rsbe.analysis.evidence import REVIEW_COLUMNS, as_evidence
from rsbe.analysis.site import Site
from rsbe.analysis.tails import flag_surprise
from rsbe.analysis.timeline import Timeline
from rsbe.engines.base import Rows

WEEK = 7
FLAG_COLUMNS = "text_id", "flagged", "is_original"


def flag_totals(reviews: pl.DataFrame, by: str, site: Site) -> pl.DataFrame:
    """For each value of `by`: its counts, its worst week, and the `surprise` of its flags.

    One person's text has one score however often it is repeated, so it is one of the `trials`. Pasted on n products it
    counts as the root of n.
    """
    flagged, own_text = pl.col("flagged").fill_null(False), (by, "reviewer", "text_id")
    reviews = reviews.sort(by, "day", "key", "row")
    is_paste = pl.col("is_original") & pl.struct(*dict.fromkeys([*own_text, "product"])).is_first_distinct()
    reviews = reviews.with_columns(is_paste=is_paste, text=pl.struct(*dict.fromkeys(own_text)).hash())
    root = pl.col("is_paste").cum_sum().over("text").sqrt()
    counts = pl.col("text").is_first_distinct() | (pl.col("is_paste") & (root == root.floor()))
    is_trial = pl.col("flagged").is_not_null() & (pl.col("reviewer").is_null() | counts)
    days = (
        reviews.with_columns(is_trial=is_trial)
        .group_by(by, "day")
        .agg(
            reviews=pl.len(),
            scored=pl.col("flagged").count(),
            flagged=flagged.sum(),
            trials=pl.col("is_trial").sum(),
            hits=(pl.col("is_trial") & flagged).sum(),
        )
        .sort(by, "day")
    )
    totals = days.group_by(by).agg(pl.exclude("day").sum().cast(pl.Int64), days=pl.col("day").count())
    rate = site.false_alarm_rate(totals["scored"].to_numpy(), totals["flagged"].to_numpy())
    overall = flag_surprise(totals["hits"].to_numpy(), totals["trials"].to_numpy(), rate)
    totals = totals.with_columns(rate=rate, overall=overall)

    # A week is also set against the group's own other weeks, where those are calmer than the site.
    usual = pl.min_horizontal(
        "rate", (pl.col("flagged") / pl.col("scored")).fill_nan(0).clip(site.stated_false_alarm_rate)
    )
    dated = days.drop_nulls("day").join(totals.select(by, rate=usual), by, maintain_order="left")
    week = Timeline(dated, by).window(0, WEEK - 1)
    sums = {name: week.sum(dated[name]).astype(np.int64) for name in ("reviews", "flagged", "trials", "hits")}
    weeks = dated.select(
        by,
        week_surprise=flag_surprise(sums["hits"], sums["trials"], dated["rate"].to_numpy()),
        week_flagged=sums["flagged"],
        week_reviews=sums["reviews"],
        week_start="day",
    )
    worst = weeks.sort(weeks.columns[1:], descending=True).unique(by, keep="first")
    # Any day with a review could have begun the worst week.
    in_a_week = pl.col("week_surprise") - pl.col("days").log10()
    return totals.join(worst, by, how="left").with_columns(
        surprise=pl.max_horizontal("overall", in_a_week), is_one_week=(in_a_week > pl.col("overall")).fill_null(False)
    )


def find_flagged_groups(reviews: Rows, by: str, site: Site) -> Rows:
    """Evidence against each `product` or `reviewer` with too many flags."""
    scored = reviews.select(*REVIEW_COLUMNS, *FLAG_COLUMNS).not_null(by).not_null("flagged")
    return scored.by_key(by, partial(_flagged_groups, by=by, site=site))


def _flagged_groups(reviews: pl.DataFrame, by: str, site: Site) -> pl.DataFrame:
    several = reviews.filter("flagged").group_by(by).len().filter(pl.col("len") > 1)
    reviews = reviews.join(several, by, how="semi")
    searched = min(site.products if by == "product" else site.accounts, site.scored / 2)
    totals = flag_totals(reviews, by, site).select(
        by,
        "is_one_week",
        "week_start",
        strength=pl.col("surprise") - np.log10(max(searched, 1)),
        excess=1
        - pl.col("rate")
        * pl.when("is_one_week").then("week_reviews").otherwise("scored")
        / pl.when("is_one_week").then("week_flagged").otherwise("flagged"),
    )
    in_the_week = (pl.col("day") - pl.col("week_start")).is_between(0, WEEK - 1)
    members = reviews.filter("flagged").join(totals, by).filter(~pl.col("is_one_week") | in_the_week)
    return as_evidence(members, "text", name=pl.lit(f"{by} ") + pl.col(by), detail=pl.lit(by), excess=pl.col("excess"))
