"""From pieces of evidence to cases: one for each attack, with an id that lasts and a sentence that explains it."""

import hashlib
from collections import Counter
from dataclasses import dataclass
from typing import Any

import polars as pl

from rsbe.analysis.wording import case_summary, review_reason

KINDS = "ring", "copies", "burst", "text", "policy"  # the most telling first
_LEAST_OVERLAP = 0.5  # of the smaller piece's reviews


@dataclass(frozen=True)
class Cases:
    table: pl.DataFrame  # one row for each case, the strongest first
    members: pl.DataFrame  # the evidence, with its `case_id`, `case_strength` and `reason`


def make_cases(evidence: pl.DataFrame) -> Cases:
    """Evidence is a small part of any corpus, so this runs in one process."""
    pieces = (
        evidence.group_by("piece")
        .agg(
            pl.col("kind", "name").first(),
            pl.col("detail").min(),
            pl.col("strength", "excess").max(),
            size=pl.col("row").n_unique(),
            first_day=pl.col("day").min(),
            first_key=pl.col("key").min(),
        )
        .with_columns(order=pl.col("kind").replace_strict(KINDS, range(len(KINDS)), return_dtype=pl.Int64))
        # A ring leads whatever it overlaps. Otherwise the larger piece does.
        .sort(pl.col("kind") != "ring", -pl.col("size").cast(pl.Int64), "order", "name", "first_day", "first_key")
        .with_row_index("rank")
    )
    ranked = evidence.join(pieces.select("piece", "rank", "size"), "piece")
    leaders = _leaders(ranked, len(pieces))
    members = _without_bystanders(
        ranked.with_columns(leader=pl.col("rank").replace_strict(dict(enumerate(leaders)), return_dtype=pl.UInt32))
    )
    leading = pieces.join(members.select(rank="leader"), "rank", how="semi").sort("first_day", "first_key")
    leading = leading.select("kind", "detail", "excess", leader="rank", case_id=_ids(leading))
    members = members.join(leading.select("leader", "case_id"), "leader").with_columns(
        case_strength=pl.col("strength").max().over("case_id"), reason=review_reason()
    )
    table = _described(members).join(leading, "case_id").sort("strength", "case_id", descending=[True, False])
    summaries = pl.Series([case_summary(case) for case in table.iter_rows(named=True)], dtype=pl.String)
    shown = "reviewers", "reviewer_ids", "products", "product_ids", "reviews", "first_date", "last_date"
    return Cases(
        table.select("case_id", "kind", "strength", *shown, "rating_with", "rating_without", summary=summaries),
        members.drop("rank", "size", "leader"),
    )


def _leaders(evidence: pl.DataFrame, pieces: int) -> list[int]:
    """For each piece, the one that heads its case. It follows one higher piece at most, so cases do not chain."""
    shared = evidence.select("row", "rank", "size").unique().filter(pl.col("row").is_duplicated())
    pairs = shared.join(shared, "row", suffix="_higher").filter(pl.col("rank_higher") < pl.col("rank"))
    overlaps = pairs.group_by("rank", "rank_higher").agg(
        pl.len(), smaller=pl.min_horizontal("size", "size_higher").first()
    )
    large = overlaps.filter(pl.col("len") >= _LEAST_OVERLAP * pl.col("smaller"))
    best = large.sort("rank", "len", "rank_higher", descending=[False, True, False]).unique(
        "rank", keep="first", maintain_order=True
    )
    leaders = list(range(pieces))
    for rank, higher in best.select("rank", "rank_higher").iter_rows():
        leaders[rank] = leaders[higher]
    return leaders


def _without_bystanders(members: pl.DataFrame) -> pl.DataFrame:
    """Where a case's leading piece accounts for another's excess, what is left of that other is the usual trade."""
    leads = pl.col("rank") == pl.col("leader")
    members = members.with_columns(is_extra=~leads.any().over("leader", "row"))
    by_chance = 2 * (1 - pl.col("excess")) * pl.col("size") + 1
    usual_trade = (pl.col("excess") < 1) & (pl.col("is_extra").sum().over("rank") <= by_chance)
    return members.filter(~(pl.col("is_extra") & usual_trade)).drop("is_extra")


def _ids(leading: pl.DataFrame) -> pl.Series:
    """From each piece's kind and name, and its turn among those that share them."""
    turns: Counter[tuple[str, str]] = Counter()
    ids = []
    for named in leading.select("kind", "name").iter_rows():
        turns[named] += 1
        ids.append("case-" + hashlib.sha256("\n".join([*named, str(turns[named])]).encode()).hexdigest()[:12])
    return pl.Series(ids, dtype=pl.String)


def _described(members: pl.DataFrame) -> pl.DataFrame:
    reviews = members.unique(["case_id", "row"])
    ids: dict[str, Any] = {}
    for role in ("reviewer", "product"):
        distinct = pl.col(role).drop_nulls().unique()
        ids |= {f"{role}s": distinct.len().cast(pl.Int64), f"{role}_ids": distinct.sort()}
    table = reviews.group_by("case_id").agg(
        **ids,
        strength=pl.col("case_strength").first(),
        reviews=pl.len().cast(pl.Int64),
        unnamed=pl.col("reviewer").null_count(),
        first_date=pl.col("day").min().cast(pl.Date),
        last_date=pl.col("day").max().cast(pl.Date),
    )
    kinds = members.group_by("case_id").agg(kinds=pl.col("kind").unique())
    return table.join(kinds, "case_id").join(rating_effects(reviews).pipe(_mean_effect), "case_id", how="left")


def rating_effects(reviews: pl.DataFrame) -> pl.DataFrame:
    """For each case and product, its mean rating with the case's reviews and without them."""
    total, rated = pl.col("product_rating_sum").first(), pl.col("product_rated").first()
    left = rated - pl.col("rating").count()
    return (
        reviews.filter(pl.col("product_rated") > 0)
        .group_by("case_id", "product")
        .agg(
            reviews=pl.len(),
            rating_with=total / rated,
            rating_without=pl.when(left > 0).then((total - pl.col("rating").sum()) / left),
        )
    )


def _mean_effect(effects: pl.DataFrame) -> pl.DataFrame:
    """Over the products that have other ratings too, where any has."""
    comparable = pl.col("rating_without").is_not_null()
    rows = effects.filter(comparable | ~comparable.any().over("case_id")).sort("product")
    return rows.group_by("case_id").agg(pl.col("rating_with", "rating_without").mean().round(9).round(3))
