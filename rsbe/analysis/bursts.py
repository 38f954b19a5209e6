"""Bursts: days in which a product gets far more high ratings, low ratings or new accounts than is normal for it.

Each window of days that starts with a review is set against the half-year on each side of it, with a negative binomial
tail. The expectation rises with the whole site's traffic, with the product's other ratings, and at its launch.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from rsbe.analysis.evidence import LEAST_STRENGTH, REVIEW_COLUMNS, as_evidence
from rsbe.analysis.site import LAUNCH_DAYS, SERIES, Site
from rsbe.analysis.tails import binomial_surprise, negative_binomial_surprise
from rsbe.analysis.timeline import Timeline
from rsbe.arrays import Floats, Ints
from rsbe.engines.base import Rows

_WIDTHS = (1, 3, 5, 7, 14, 28)
_AROUND_DAYS = 180
_NEARBY_DAYS = 42
_LEAST_BASELINE_DAYS = 4
_LEAST_SIDE_DAYS = 14  # A side's own rate is taken over so many days at least.
_OPENING_DAYS = 3  # A product that is first seen this early was there before the export starts.
_LEAST_REVIEWS = 5
_STEADINESS = 30.0  # An honest product's rate wanders by 1 / sqrt of this, from one week to another.
_LAUNCH_FACTOR = 3.0
_LAUNCH_STEADINESS = 4.0
_USUAL_ODDS = {"high": 4.0, "low": 0.25}  # of such a rating against any other
_FLURRY = {"top": 1.5, "high": 2.0, "bottom": 0.7, "low": 1.0}  # the mean size of an honest one, in five days
_FLURRY_STEADINESS = 8.0
_SITE_SMOOTHING = 2.0  # in reviews
_GAP_DAYS = 7  # Windows nearer than this are one burst.
_DIRECTIONS = {"top": "high", "high": "high", "bottom": "low", "low": "low", "newcomers": "newcomers"}
_WINDOW_SCHEMA = {"product": pl.String, "series": pl.String, "first": pl.Int64, "last": pl.Int64}
_WINDOW_SCHEMA |= {"strength": pl.Float64, "excess": pl.Float64}


def find_bursts(reviews: Rows, site: Site) -> Rows:
    columns = *REVIEW_COLUMNS, "stars", "account_age", "product_first_day", "is_original"
    return reviews.select(*columns).not_null("product").not_null("day").by_key("product", partial(_bursts, site=site))


def _bursts(reviews: pl.DataFrame, site: Site) -> pl.DataFrame:
    reviews = reviews.with_columns(**{name: counted.fill_null(False) for name, counted in SERIES.items()})
    days = (
        reviews.filter("is_original")
        .group_by("product", "day")
        .agg(
            pl.col(*SERIES).sum(),
            pl.col("product_first_day").first(),
            reviews=pl.len(),
            rated=pl.col("stars").count(),
            known=pl.col("account_age").count(),
        )
        .sort("product", "day")
    )
    timeline = Timeline(days, "product")
    found = [window for width in _WIDTHS for window in _Windows(days, timeline, width, site).significant()]
    windows = _merged(pl.concat([pl.DataFrame(schema=_WINDOW_SCHEMA), *found]))
    counted = pl.any_horizontal((pl.col("series") == name) & pl.col(name) for name in SERIES)
    members = reviews.join(windows, "product").filter(pl.col("day").is_between("first", "last"), counted)
    name = pl.concat_str("direction", "number", "product", separator=" ")
    return as_evidence(members, "burst", name=name, detail=pl.col("direction"), excess=pl.col("excess"))


@dataclass
class _Windows:
    """Every window of one width that starts on a day with a review."""

    days: pl.DataFrame
    timeline: Timeline
    width: int
    site: Site

    def __post_init__(self) -> None:
        self.first, self.last = self.timeline.days, self.timeline.days + self.width - 1
        self.born = self.days["product_first_day"].to_numpy().astype(np.int64)
        self.inside = self.timeline.window(0, self.width - 1)
        self.own = self.inside.sum(self.days["reviews"])

    def significant(self) -> list[pl.DataFrame]:
        if not (self.own >= _LEAST_REVIEWS).any():
            return []
        # Windows overlap, so a product offers about one independent test a week for each series, or one a review.
        searched = len(SERIES) * min(self.site.reviews, self.site.products * self.site.days / 7)
        sides = {(side, reach): _Side(self, side, reach) for side in (-1, 1) for reach in (_AROUND_DAYS, _NEARBY_DAYS)}
        found = []
        for series in SERIES:
            count = self.inside.sum(self.days[series])
            test = self._newcomer_surprise if series == "newcomers" else partial(self._rating_surprise, series)
            rows = np.flatnonzero(count >= _LEAST_REVIEWS)
            surprise, expected = test(count, sides, rows)
            table = pl.DataFrame(
                {
                    "product": self.days["product"].gather(rows),
                    "series": pl.repeat(series, len(rows), eager=True),
                    "first": self.first[rows],
                    "last": self.last[rows],
                    "strength": surprise - np.log10(max(searched, 1)),
                    "excess": 1 - expected / count[rows],
                }
            )
            found.append(table.filter(pl.col("strength") >= LEAST_STRENGTH))
        return found

    def _rating_surprise(self, series: str, count: Floats, sides: "_Sides", rows: Ints) -> tuple[Floats, Floats]:
        before, after = sides[-1, _AROUND_DAYS], sides[1, _AROUND_DAYS]
        span, seen = before.span + after.span, before.sum(series) + after.sum(series)
        days_in = np.maximum(span, 1)
        has_baseline = span >= _LEAST_BASELINE_DAYS
        rate = np.where(has_baseline, (seen + 0.5) / days_in, 0)
        # A product may have risen to a new level, or be falling from one. Chance alone must not lift the rate so.
        for side in sides.values():
            rate = np.maximum(rate, _at_least(side.sum(series)) / np.maximum(side.span, _LEAST_SIDE_DAYS))

        site_now = self.site.between(series, self.first, self.last) - count
        site_usually = (before.elsewhere(series) + after.elsewhere(series)) / days_in * self.width
        traffic = (site_now + _SITE_SMOOTHING) / (site_usually + _SITE_SMOOTHING)
        # Honest attention brings every kind of rating.
        direction = _DIRECTIONS[series]
        others_now = self.inside.sum(self.days["rated"]) - self.inside.sum(self.days[direction])
        others_seen = sum(side.sum("rated") - side.sum(direction) for side in (before, after))
        odds = (seen + 2 * _USUAL_ODDS[direction]) / (others_seen + 2)
        expected = np.maximum(rate * self.width * np.maximum(traffic, 1), _at_least(others_now) * odds)

        # Without days of its own to go by, a product is held to what the site's others get at their start.
        is_new = (self.first - self.born < LAUNCH_DAYS) & (self.born - self.site.first_day >= _OPENING_DAYS)
        launch = is_new | ~has_baseline
        usual_launch = (
            self.site.launch_reviews * np.sqrt(self.width / LAUNCH_DAYS) * (seen + 1) / (seen + others_seen + 2)
        )
        expected = np.where(launch, np.maximum(_LAUNCH_FACTOR * expected, usual_launch), expected)
        steadiness = np.where(launch, _LAUNCH_STEADINESS, _STEADINESS)
        shape = 1 / (1 / (seen + 1) + 1 / steadiness)
        surprise = negative_binomial_surprise(count[rows], expected[rows], shape[rows])
        # However quiet a product is, a release or a mention now and then brings it a handful of reviews.
        flurry = np.full(len(rows), _FLURRY[series] * (self.width / 5) ** 0.65)
        surprise = np.minimum(
            surprise, negative_binomial_surprise(count[rows], flurry, np.full(len(rows), _FLURRY_STEADINESS))
        )
        return surprise, expected[rows]

    def _newcomer_surprise(self, count: Floats, sides: "_Sides", rows: Ints) -> tuple[Floats, Floats]:
        """Of the share of new accounts, which is the product's usual one or the rest of the site's in those days."""
        known, site = self.inside.sum(self.days["known"]), self.site
        new_seen, seen = (
            sum(sides[side, _AROUND_DAYS].sum(name) for side in (-1, 1)) for name in ("newcomers", "known")
        )
        usual = (new_seen + 2 * np.sqrt(new_seen) + 2) / (seen + 2)
        site_new = site.between("newcomers", self.first, self.last) - count
        elsewhere = (site_new + 1) / (site.between("reviews", self.first, self.last) - self.own + 1)
        share = np.minimum(1.1 * np.maximum(usual, elsewhere), 1 - 1e-9)
        return binomial_surprise(count[rows], known[rows], share[rows]), (known * share)[rows]


class _Side:
    """The days before or after each window, as far as the product and the corpus reach."""

    def __init__(self, windows: _Windows, side: int, reach: int) -> None:
        first, last = (-reach, -1) if side < 0 else (windows.width, windows.width + reach - 1)
        self._days, self._window, site = windows.days, windows.timeline.window(first, last), windows.site
        self._sums: dict[str, Floats] = {}
        start, end = np.maximum(windows.first + first, windows.born), np.minimum(windows.first + last, site.last_day)
        self.span = np.maximum(end - start + 1, 0)
        self._site, self._start = site, start

    def elsewhere(self, series: str) -> Floats:
        """The count on the site's other products."""
        return self._site.between(series, self._start, self._start + self.span - 1) - self.sum(series)

    def sum(self, column: str) -> Floats:
        if column not in self._sums:
            self._sums[column] = self._window.sum(self._days[column])
        return self._sums[column]


_Sides = dict[tuple[int, int], _Side]


def _at_least(count: Floats) -> Floats:
    """A low estimate of the mean behind a Poisson count."""
    low: Floats = np.maximum(count - 1.5 * np.sqrt(count), 0)
    return low


def _merged(windows: pl.DataFrame) -> pl.DataFrame:
    """The strongest windows that do not overlap, with a `number` for each run of them on a product."""
    direction = pl.col("series").replace_strict(_DIRECTIONS, return_dtype=pl.String)
    ranked = windows.with_columns(direction=direction).sort("strength", "first", "last", "series", descending=True)
    chosen: dict[tuple[str, str], list[tuple[int, int]]] = {}
    kept = []
    for product, way, first, last in ranked.select("product", "direction", "first", "last").iter_rows():
        spans = chosen.setdefault((product, way), [])
        kept.append(all(last < start or end < first for start, end in spans))
        if kept[-1]:
            spans.append((first, last))
    group = "product", "direction"
    is_apart = (pl.col("first") - pl.col("last").shift() > _GAP_DAYS).fill_null(True)
    runs = (
        ranked.filter(pl.Series(kept, dtype=pl.Boolean))
        .sort("first")
        .with_columns(number=is_apart.cum_sum().over(group))
    )
    return runs.with_columns(pl.col("strength").max().over(*group, "number"))
