"""One row for each product, reviewer or value of any other column, the most suspect first."""

import logging
from functools import partial

import polars as pl

from rsbe.analysis.flags import FLAG_COLUMNS, WEEK, flag_totals
from rsbe.analysis.roles import filled
from rsbe.analysis.search import Search
from rsbe.analysis.site import Site
from rsbe.analysis.tails import share_interval
from rsbe.columns import find_field
from rsbe.engines.base import Corpus
from rsbe.errors import RsbeError

log = logging.getLogger(__name__)

_ROLES = "product", "reviewer"
_RATINGS = "rating", "rating_without_flagged"
_BURSTS = "burst_start", "burst_reviews", "burst_flagged", "weekly_reviews"
_ALWAYS = "reviews", "scored", "flagged", "flagged_share", "share_low", "share_high", "suspicion"


def roll_up(found: Search, by: str) -> tuple[Corpus, int]:
    """By a role or a column: the table, and the number of reviews that are in none of its rows."""
    roles, corpus = found.table.roles, found.table.corpus
    reviews = found.reviews.select("row", "key", *_ROLES, "rating", "day", *FLAG_COLUMNS)
    role = next((role for role in _ROLES if by in (role, getattr(roles, role))), None)
    if role and not getattr(roles, role):
        raise RsbeError(f"Found no {by} column. Name it with --{by}-column ({by}_column= in Python).")
    if role:
        name = by
    else:
        name = find_field(corpus.columns, by)
        groups = corpus.fields(group=name).map(lambda batch: batch.select("row", filled("group")))
        reviews = reviews.join(groups, "row")
    key, optional = role or "group", [*(_RATINGS if roles.rating else ()), *(_BURSTS if roles.date else ())]
    if name in (*_ALWAYS, *optional, "case_id"):
        name = f"by_{name}"

    grouped = reviews.not_null(key).join(_shares_of_cases(found), "row", "left")
    if left_out := found.site.reviews - reviews.not_null(key).count():
        why = "a blank or placeholder reviewer" if role == "reviewer" else f"no {by}"
        log.warning("%d reviews have %s, and are in no row.", left_out, why)
    table = grouped.by_key(key, partial(_totals, by=key, site=found.site)).select(key, *_ALWAYS, *optional, "case_id")
    order = {"suspicion": True, "flagged": True, "reviews": True, name: False}
    return table.renamed(**{key: name}).staged().ranked(order), left_out


def _shares_of_cases(found: Search) -> pl.DataFrame:
    """Each review's even part of its strongest case's strength. Text flags have their own count."""
    members = found.cases.members.filter(pl.col("kind") != "text").unique(["case_id", "row"])
    # Identical rows are one review, and split its part.
    part = pl.col("case_strength") / pl.col("key").n_unique().over("case_id") / pl.len().over("case_id", "key")
    shares = members.select("row", "case_id", part=part)
    return shares.sort("part", "case_id", descending=True).unique("row", keep="first")


def _totals(reviews: pl.DataFrame, by: str, site: Site) -> pl.DataFrame:
    day = pl.col("day")
    others = reviews.group_by(by).agg(
        rating=pl.col("rating").mean().round(9),
        rating_without_flagged=pl.col("rating").filter(~pl.col("flagged").fill_null(False)).mean().round(9),
        weekly_reviews=day.count() / ((day.max() - day.min()) // WEEK + 1),
    )
    in_cases = reviews.drop_nulls("case_id").group_by(by, "case_id").agg(pl.col("part").sum().round(6))
    strongest = in_cases.sort("part", "case_id", descending=True).unique(by, keep="first")
    totals = flag_totals(reviews, by, site).join(others, by).join(strongest, by, how="left")
    totals = totals.with_columns(flagged_share=(pl.col("flagged") / pl.col("scored")).fill_nan(None))
    low, high = share_interval(totals["flagged_share"].to_numpy(), totals["trials"].to_numpy())
    return totals.with_columns(
        share_low=pl.Series(low).fill_nan(None),
        share_high=pl.Series(high).fill_nan(None),
        suspicion=pl.max_horizontal("surprise", "part").round(6),
        burst_start=pl.col("week_start").cast(pl.Date),
        burst_reviews="week_reviews",
        burst_flagged="week_flagged",
    )
