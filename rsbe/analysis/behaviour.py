"""What who, what, when and rating say of each review: the columns that evidence and risk are made from."""

import numpy as np
import polars as pl

from rsbe.analysis.timeline import Timeline
from rsbe.engines.base import Rows

HIGH, LOW = pl.col("stars") >= 4, pl.col("stars") <= 2
NEAR_DAYS = (0, 3, 15, 60, 240)  # on each side of a review
_SYNDICATED_SHARE = 0.3

_stars, _day = pl.col("stars"), pl.col("day")


def with_behaviour(reviews: Rows) -> Rows:
    return reviews.by_key("reviewer", _with_account).by_key("product", _with_product).staged()


def _for_known(role: str, columns: dict[str, pl.Expr]) -> list[pl.Expr]:
    return [pl.when(pl.col(role).is_not_null()).then(value).alias(name) for name, value in columns.items()]


def _with_account(reviews: pl.DataFrame) -> pl.DataFrame:
    """Add what each review's account did. `pastes` counts the products on which it put this text on this day."""
    reviews = reviews.sort("reviewer", "day", "key", "row")
    anonymous, once = pl.col("reviewer").is_null(), pl.col("key").is_first_distinct()
    same_text = pl.struct("reviewer", "text_id", "day")
    reviews = reviews.with_columns(
        is_first_copy=anonymous | once,
        is_first_paste=anonymous | ~pl.col("has_text") | same_text.is_first_distinct(),
        pastes=pl.when(~anonymous & pl.col("has_text")).then(once.sum().over(same_text)).otherwise(1),
    )
    own = {
        "account_reviews": pl.col("is_first_copy").sum(),
        "account_days": _day.max() - _day.min(),
        "account_mean_stars": _stars.mean().round(9),
        "account_stars_spread": _stars.std().round(9),
        "account_extreme_share": ((_stars == 1) | (_stars == 5)).mean(),
        "account_low_share": LOW.mean(),
        # An undated review counts as a day of its own.
        "account_active_days": _day.drop_nulls().n_unique() + (_day.is_null() & pl.col("is_first_copy")).sum(),
        "account_first_day": _day.min(),
    }
    accounts = reviews.drop_nulls("reviewer").group_by("reviewer").agg(**own)
    timeline, reviewer = Timeline(reviews, "reviewer"), pl.col("reviewer")
    in_time = {
        "account_age": _day - pl.col("account_first_day"),
        "days_since_previous": pl.when(reviewer == reviewer.shift()).then(_day.diff()),
        "days_to_next": pl.when(reviewer == reviewer.shift(-1)).then(-_day.diff(-1)),
        "account_reviews_that_day": pl.when(_day.is_not_null()).then(pl.Series(timeline.window(0, 0).rows)),
    }
    joined = reviews.join(accounts, "reviewer", how="left", maintain_order="left")
    return joined.with_columns(_for_known("reviewer", in_time)).drop("account_first_day")


def _with_product(reviews: pl.DataFrame) -> pl.DataFrame:
    """Add how each review stands among its product's others."""
    reviews = reviews.sort("product", "day", "key", "row")
    single = pl.col("account_reviews") == 1
    own = {
        "product_reviews": pl.len(),
        "product_rated": pl.col("rating").count(),
        "product_rating_sum": pl.col("rating").sum().round(6),
        "product_mean_stars": _stars.mean().round(9),
        "product_single_share": single.mean(),
        "product_single_high_share": (single & HIGH).mean(),
        "product_single_low_share": (single & LOW).mean(),
        "product_single_lift": (_stars.filter(single).mean() - _stars.filter(~single).mean()).round(9),
        "product_first_day": _day.min(),
        "product_pasted": (pl.col("pastes") > 1).sum(),
    }
    products = reviews.drop_nulls("product").group_by("product").agg(**own)
    reviews = reviews.join(products, "product", how="left", maintain_order="left")

    # A site shows one review on each variant of a product. Then the product's other reviews are repeated as well.
    others, others_pasted = pl.col("product_reviews") - 1, pl.col("product_pasted") - 1
    like_the_others = pl.when(others > 0).then(others_pasted >= _SYNDICATED_SHARE * others)
    syndicated = (pl.col("pastes") > 1) & like_the_others.otherwise(~pl.col("flagged").fill_null(False))
    reviews = reviews.with_columns(
        is_original=pl.col("is_first_copy") & (pl.col("is_first_paste") | ~syndicated),
        deviation=_stars - pl.col("product_mean_stars"),
        product_age=_day - pl.col("product_first_day"),
    )
    dated = pl.col("product_age").is_not_null()
    near = [pl.when(dated).then(value).alias(name) for name, value in _neighbourhoods(reviews).items()]
    return reviews.with_columns(near).drop("product_pasted", "pastes", "is_first_paste")


def _neighbourhoods(reviews: pl.DataFrame) -> dict[str, pl.Series]:
    """For each span in NEAR_DAYS, the product's other reviews that near in time, and what they are like."""
    timeline, single = Timeline(reviews, "product"), (reviews["account_reviews"] == 1).fill_null(False)
    high, low = (reviews.select(side.fill_null(False)).to_series() for side in (HIGH, LOW))
    usual = reviews["product_single_share"].to_numpy()
    columns = {}
    for days in NEAR_DAYS:
        window = timeline.window(-days, days)
        others, singles = window.rows - 1, window.sum(single) - single.to_numpy()
        agreeing = np.where(high, window.sum(single & high), np.where(low, window.sum(single & low), 0))
        agreeing -= (single & (high | low)).to_numpy()
        columns[f"near_{days}_reviews"] = others.astype(float)
        # One imagined review of the usual kind steadies the share among few.
        columns[f"near_{days}_single_share"] = (singles + usual) / (others + 1)
        columns[f"near_{days}_agreeing_single_share"] = agreeing / (others + 1)
        columns[f"near_{days}_deviation"] = window.sum(reviews["deviation"]) / window.rows
    return {name: pl.Series(values, dtype=pl.Float32, nan_to_null=True) for name, values in columns.items()}


def with_history(reviews: pl.DataFrame) -> pl.DataFrame:
    """Add the means, over each account's reviews, of what `_with_product` found. The batch holds whole reviewers."""
    averaged = {
        "account_deviation": pl.col("deviation").abs(),
        "account_product_reviews": pl.col("product_reviews").log(),
        "account_product_single_share": pl.col("product_single_share"),
        "account_near_single_share": pl.col("near_60_single_share"),
        "account_near_agreeing_share": pl.col("near_15_agreeing_single_share"),
    }
    # An unknown reviewer's history is the one review.
    means = {
        name: pl.when(pl.col("reviewer").is_null()).then(value).otherwise(value.mean().over("reviewer")).round(6)
        for name, value in ((name, value.cast(pl.Float64)) for name, value in averaged.items())
    }
    return reviews.sort("reviewer", "key", "row").with_columns(**means)
