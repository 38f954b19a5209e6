"""Moderators' earlier decisions, as the report's page downloads them, and what they mean for today's cases."""

from dataclasses import dataclass
from typing import Literal

import polars as pl

from rsbe.analysis.cases import Cases
from rsbe.analysis.hashing import as_hex
from rsbe.analysis.roles import filled
from rsbe.engines.base import Corpus
from rsbe.errors import RsbeError

State = Literal["new", "grown", "open", "confirmed", "cleared"]
# `case_label` is a mark on the whole case. It then had `case_reviews` reviews, perhaps not all of them shown.
DECISION_COLUMNS = "review_key", "label", "case_id", "case_label", "case_reviews"
REVIEW_DETAILS = "review_id", "product_id", "reviewer_id", "date", "rating", "scored_text"
_VERDICTS = "fake", "genuine", "unsure"
# A cleared case comes back when it gains this many reviews, or this share of its size.
_GROWTH_TO_REOPEN = 3, 0.25


def review_keys(keys: pl.Series) -> pl.Series:
    """How a review's `key` is written. The letter keeps a spreadsheet from reading it as a number."""
    return "r" + as_hex(keys)


@dataclass(frozen=True)
class Decisions:
    rows: pl.DataFrame  # DECISION_COLUMNS and REVIEW_DETAILS, with one row for each review

    @staticmethod
    def of(files: list[Corpus]) -> "Decisions":
        """Where files disagree, the later one holds."""
        columns = *DECISION_COLUMNS, *REVIEW_DETAILS
        tables = [pl.DataFrame(schema=dict.fromkeys(columns, pl.String))]
        for corpus in files:
            if missing := [name for name in DECISION_COLUMNS[:2] if name not in corpus.columns]:
                raise RsbeError(f"These are not decisions from a report's page: they have no column {missing[0]!r}.")
            fields = {name: name if name in corpus.columns else None for name in columns}
            written = corpus.fields(False, **fields).collect().sort("row")
            tables.append(
                written.select(*(filled(name).str.to_lowercase() for name in DECISION_COLUMNS), *REVIEW_DETAILS)
            )
        rows = (
            pl.concat(tables).drop_nulls(["review_key", "label"]).unique("review_key", keep="last", maintain_order=True)
        )
        if len(faults := rows.filter(~pl.col("label").is_in(_VERDICTS))):
            raise RsbeError(f"A decision is fake, genuine or unsure, and one is {faults['label'][0]!r}.")
        return Decisions(rows.with_columns(pl.col("case_reviews").cast(pl.Int64, strict=False)))

    def applied_to(self, cases: Cases) -> tuple[Cases, pl.DataFrame]:
        """The cases under the ids that they were decided by, and each `case_id`'s `state` and `new_reviews`."""
        reviews = cases.members.unique(["case_id", "row"]).select("case_id", "key")
        decided = reviews.with_columns(review_key=review_keys(reviews["key"])).join(
            self.rows.select("review_key", "label", earlier_id="case_id"), "review_key", how="left"
        )
        inherited = _inherited_ids(decided)
        renamed = pl.col("case_id").replace(inherited)
        # `covered` is the case's size when it was marked as a whole, and `listed` how many of those the page showed.
        marked, size_then = pl.col("case_label").is_not_null(), pl.col("case_reviews")
        marks = self.rows.group_by("case_id").agg(
            size_then.max(), covered=size_then.filter(marked).max(), listed=pl.len().cast(pl.Int64)
        )
        label, size = pl.col("label"), pl.col("size")
        counts = (
            decided.group_by(renamed)
            .agg(
                size=pl.len().cast(pl.Int64), seen=label.count(), **{each: (label == each).sum() for each in _VERDICTS}
            )
            .join(marks, "case_id", how="left")
        )
        covered, unseen = pl.col("covered"), size - pl.col("seen")
        # A mark on a case also covers the reviews that the page had no room for, if any other is still in it.
        covers = covered.is_not_null() & (pl.col("seen") > 0)
        beyond = pl.max_horizontal(size - covered, unseen - (covered - pl.col("listed")).clip(0))
        new_reviews = pl.when(covers).then(beyond.clip(0, unseen)).otherwise(unseen)
        all_genuine = pl.col("genuine") == pl.col("seen")
        least, share = _GROWTH_TO_REOPEN
        state = (
            pl.when(pl.col("seen") == 0)
            .then(pl.lit("new"))
            .when(all_genuine & (new_reviews < pl.min_horizontal(least, share * size)))
            .then(pl.lit("cleared"))
            .when((new_reviews > 0) & ((size > size_then) | (size_then == covered)))
            .then(pl.lit("grown"))
            .when((new_reviews > 0) | (pl.col("unsure") > 0))
            .then(pl.lit("open"))
            .otherwise(pl.lit("confirmed"))
        )
        states = counts.select("case_id", state=state, new_reviews=new_reviews)
        return Cases(cases.table.with_columns(renamed), cases.members.with_columns(renamed)), states


def _inherited_ids(decided: pl.DataFrame) -> dict[str, str]:
    """A case whose own id has changed takes that of the earlier case that most of its decided reviews were in."""
    today = decided["case_id"].unique().to_list()
    overlaps = decided.filter(~pl.col("earlier_id").is_in(today)).group_by("case_id", "earlier_id").len()
    kept = decided.filter(pl.col("case_id") == pl.col("earlier_id"))["case_id"].to_list()
    best = overlaps.filter(~pl.col("case_id").is_in(kept)).sort("len", "case_id", "earlier_id", descending=True)
    pairs = best.unique("earlier_id", keep="first", maintain_order=True).unique("case_id", keep="first")
    return dict(pairs.select("case_id", "earlier_id").iter_rows())
