"""The earlier decisions that a page carries into its own download, so that the latest file holds them all."""

import logging

import polars as pl

from rsbe.analysis.cases import Cases
from rsbe.analysis.decisions import DECISION_COLUMNS, REVIEW_DETAILS, Decisions, review_keys
from rsbe.report.findings import Decision

log = logging.getLogger(__name__)

# Of the page. The first is some 12,000 decisions, and the second the texts of some 2,000.
_DECISION_BYTES, _DETAIL_BYTES = 1_100_000, 900_000


def carried(decisions: Decisions, cases: Cases) -> list[Decision]:
    """The oldest first. Where room is short, those on today's cases are kept, and then the latest."""
    in_a_case = pl.col("review_key").is_in(review_keys(cases.members["key"].unique()).to_list())
    rows = decisions.rows.with_row_index("turn").sort(in_a_case, "turn", descending=True)
    kept = rows.filter(_running_size(DECISION_COLUMNS) <= _DECISION_BYTES)
    has_room = _running_size(REVIEW_DETAILS) <= _DETAIL_BYTES
    if len(kept) < len(rows) or not kept.select(has_room.all()).item():
        log.warning(
            "The page has no room for all of the earlier decisions and their texts, so its download will lack some. "
            "Keep the earlier files, and give them too."
        )
    kept = kept.with_columns(pl.when(has_room).then(pl.col(*REVIEW_DETAILS)))
    return [Decision(**row) for row in kept.sort("turn").drop("turn").iter_rows(named=True)]


def _running_size(columns: tuple[str, ...]) -> pl.Expr:
    """In the page's JSON, where "<" takes six bytes. Column names are not written there."""
    cells = pl.concat_list(pl.col(*columns).cast(pl.String).fill_null(""))
    written = pl.struct(cells.alias("a")).struct.json_encode()
    return (written.str.len_bytes() + 5 * written.str.count_matches("<", literal=True)).cast(pl.Int64).cum_sum()
