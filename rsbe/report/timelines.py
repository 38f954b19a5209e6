"""A product's ratings over time, around each case."""

import polars as pl

from rsbe.analysis.behaviour import HIGH, LOW
from rsbe.analysis.dates import iso_date
from rsbe.analysis.search import Search
from rsbe.report.findings import Period, Timeline

_LEAST_MARGIN_DAYS = 60
_MOST_PERIODS = 70


def timelines(found: Search, members: pl.DataFrame) -> dict[str, Timeline]:
    """For each dated case that has most of its reviews on one product."""
    reviews = (
        members.unique(["case_id", "row"]).with_columns(size=pl.len().over("case_id")).drop_nulls(["product", "day"])
    )
    spans = (
        reviews.group_by("case_id", "product")
        .agg(first=pl.col("day").min(), last=pl.col("day").max(), is_most=2 * pl.len() > pl.col("size").first())
        .filter("is_most")
    )
    margin = (pl.col("last") - pl.col("first")).clip(_LEAST_MARGIN_DAYS)
    spans = spans.with_columns(
        start=(pl.col("first") - margin).clip(found.site.first_day),
        end=(pl.col("last") + margin).clip(upper_bound=found.site.last_day),
    ).with_columns(width=(pl.col("end") - pl.col("start")) // _MOST_PERIODS + 1)

    def count(batch: pl.DataFrame) -> pl.DataFrame:
        around = batch.join(spans, "product").filter(pl.col("day").is_between("start", "end"))
        period = (pl.col("day") - pl.col("start")) // pl.col("width")
        return around.group_by("case_id", period=period).agg(reviews=pl.len(), high=HIGH.sum(), low=LOW.sum())

    counts = found.table.rows.select("product", "day", "stars").map(count).collect().group_by("case_id", "period").sum()
    totals = {
        (case_id, period): (high, all_ - high - low, low) for case_id, period, all_, high, low in counts.iter_rows()
    }
    return {
        case_id: Timeline(
            product,
            width,
            [
                Period(iso_date(day), *totals.get((case_id, period), (0, 0, 0)))
                for period, day in enumerate(range(start, end + 1, width))
            ],
        )
        for case_id, product, start, end, width in spans.select(
            "case_id", "product", "start", "end", "width"
        ).iter_rows()
    }
