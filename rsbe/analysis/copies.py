"""Campaigns as evidence: near-duplicates from more accounts, or on more products, than honest copying explains."""

import math
from functools import partial

import polars as pl

from rsbe.analysis.campaigns import Copies
from rsbe.analysis.evidence import REVIEW_COLUMNS, as_evidence
from rsbe.analysis.site import Site
from rsbe.engines.base import Rows

# How often an honest review is like a given one: a second account, a couple who share their words, a repost.
_CHANCE_OF_A_COPY = 0.003
_PASTE = 0.4  # One account's copy on another product says this much of what another account's does.
_DOUBLE_ENTRIES = 3  # Without a reviewer, so many identical reviews on one day may be one, entered again.


def find_copied(reviews: Rows, copies: Copies, site: Site) -> Rows:
    grouped = copies.grouped(reviews.select(*REVIEW_COLUMNS, "text_id", "has_text", "is_original"))
    return grouped.by_key("group", partial(_copied, site=site))


def _copied(reviews: pl.DataFrame, site: Site) -> pl.DataFrame:
    reviews = reviews.filter("has_text", pl.col("group").is_duplicated()).sort("day", "key", "row", nulls_last=True)
    known, entry = pl.col("reviewer").is_not_null(), pl.struct("text_id", "day")
    further_product = pl.col("is_original") & pl.struct("group", "reviewer", "product").is_first_distinct()
    position = pl.int_range(pl.len()).over(entry)
    weight = (
        pl.when(known & pl.struct("group", "reviewer").is_first_distinct())
        .then(1)
        .when(known)
        .then(_PASTE * further_product)
        .otherwise((position == 0) | (position >= _DOUBLE_ENTRIES))
    )
    copies = pl.col("weight").sum().over("group") - 1
    strength = -math.log10(_CHANCE_OF_A_COPY) * copies - math.log10(max(site.with_text, 1))
    found = reviews.with_columns(weight=weight).with_columns(strength=strength)
    earliest = pl.col("text_id").first().over("group").cast(pl.String)
    return as_evidence(found, "copies", name=earliest, detail=pl.lit(None))
