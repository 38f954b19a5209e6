"""What is normal on the whole site, and so how much a search of it must allow for chance."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from rsbe.analysis.behaviour import HIGH, LOW
from rsbe.arrays import Floats, Ints
from rsbe.engines.base import Rows

LAUNCH_DAYS = 28
# The kinds of review that are counted day by day. Paid ratings are mostly extreme, and stand out more alone.
SERIES = {
    "top": pl.col("stars") >= 4.5,
    "high": HIGH,
    "bottom": pl.col("stars") <= 1.5,
    "low": LOW,
    "newcomers": pl.col("account_age") == 0,
}
_REVIEWS_OF_TRUST = 200  # A model's stated false-alarm rate counts as this many reviews of the site's own.


@dataclass(frozen=True)
class Site:
    """Totals over a corpus."""

    reviews: int
    products: int
    accounts: int  # known ones
    regulars: int  # accounts with three reviews or more
    with_text: int
    scored: int
    flagged: int
    stated_false_alarm_rate: float
    launch_reviews: float  # in an average product's first four weeks
    first_day: int
    daily: dict[str, Ints]  # from `first_day`: of all `reviews`, and of each of SERIES

    @property
    def days(self) -> int:
        return len(self.daily["reviews"])

    @property
    def last_day(self) -> int:
        return self.first_day + self.days - 1

    def between(self, series: str, first: Ints, last: Ints) -> Floats:
        """The sums of a daily count over these spans of days, both ends included."""
        totals = np.concatenate([[0.0], np.cumsum(self.daily[series])])
        starts, stops = (np.clip(days - self.first_day, 0, self.days) for days in (first, last + 1))
        sums: Floats = totals[stops] - totals[starts]
        return sums

    def false_alarm_rate(self, scored: Ints, flagged: Ints) -> Floats:
        """The rate to hold groups of these sizes to: the rest of the site's, and never under the model's.

        A model's rate on an unseen site is uncertain, so a group is suspect only beside its own site.
        """
        stated = self.stated_false_alarm_rate
        elsewhere = (self.flagged - flagged + _REVIEWS_OF_TRUST * stated) / (self.scored - scored + _REVIEWS_OF_TRUST)
        # One group may be nearly the whole site, whose rate is then as uncertain as any unseen site's.
        doubt = 1 + 2 * scored / max(self.scored, 1)
        rates: Floats = np.minimum(np.maximum(elsewhere, stated * doubt), 0.9)
        return rates


def survey_site(reviews: Rows, false_alarm_rate: float) -> Site:
    """From reviews with their behaviour."""
    columns = "day", "account_reviews", "account_age", "product_reviews", "product_age", "has_text", "flagged"
    days = reviews.select(*columns, "stars", "is_first_copy").map(_daily_totals).collect().group_by("day").sum()
    total = days.drop("day").sum().row(0, named=True)
    dated = days.drop_nulls("day")
    first_day = int(dated["day"].to_numpy().min()) if len(dated) else 0
    daily = {
        name: np.bincount(dated["day"].to_numpy() - first_day, dated[name].to_numpy()).astype(np.int64)
        for name in ("reviews", *SERIES)
    }
    products = round(total["products"])
    return Site(
        reviews=total["reviews"],
        products=products,
        accounts=round(total["accounts"]),
        regulars=round(total["regulars"]),
        with_text=total["with_text"],
        scored=total["scored"],
        flagged=total["flagged"],
        stated_false_alarm_rate=false_alarm_rate,
        launch_reviews=total["at_launch"] / max(products, 1),
        first_day=first_day,
        daily=daily,
    )


def _daily_totals(reviews: pl.DataFrame) -> pl.DataFrame:
    # Each of a group's n reviews adds 1/n, which counts the groups without a shuffle.
    of_account = pl.col("is_first_copy") / pl.col("account_reviews")
    return reviews.group_by("day").agg(
        reviews=pl.len(),
        **{name: counted.sum() for name, counted in SERIES.items()},
        at_launch=(pl.col("product_age") < LAUNCH_DAYS).sum(),
        products=(1 / pl.col("product_reviews")).sum(),
        accounts=of_account.sum(),
        regulars=of_account.filter(pl.col("account_reviews") >= 3).sum(),
        with_text=pl.col("has_text").sum(),
        scored=pl.col("flagged").count(),
        flagged=pl.col("flagged").sum(),
    )
