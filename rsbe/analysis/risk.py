"""Risk without labels: a sum of plain terms, whose round weights were fitted to no data."""

from dataclasses import dataclass

import polars as pl

from rsbe.analysis.cases import KINDS, Cases

_OFFSET = -6.0  # so that no review's risk passes a half on its account, rating and product alone


@dataclass(frozen=True)
class Term:
    """It adds `weight` x `value` to the log-odds, and is given as a reason where the value reaches `notable`."""

    weight: float
    value: pl.Expr  # mostly from 0 to 1
    reason: str = ""  # none for what is a poor thing to tell a customer, such as that the product is small
    notable: float = 1.0
    if_missing: float = 0.0

    @property
    def filled(self) -> pl.Expr:
        return self.value.cast(pl.Float64).fill_null(self.if_missing)


_pushes_with_newcomers = pl.col("product_single_lift") * pl.col("deviation").sign()
TERMS = (
    Term(2.0, pl.col("probability") + pl.col("flagged"), "Its text reads like a fake"),
    Term(2.0, 1 / pl.col("account_active_days").sqrt(), "The account has reviewed on one day only", if_missing=0.7),
    Term(1.0, (-pl.col("account_days") / 365).exp(), if_missing=0.7),
    Term(0.5, pl.col("account_deviation") / 2, "The account's ratings are far from other customers'", 0.75),
    Term(0.25, pl.col("account_extreme_share"), "The account gives only the highest or lowest rating"),
    Term(0.4, pl.col("near_15_agreeing_single_share"), "Many one-review accounts rated it alike at that time", 0.5),
    Term(0.25, _pushes_with_newcomers.clip(-1, 1), "It rates as the product's one-review accounts do", 0.75),
    Term(0.4, 1 / (1 + pl.col("account_product_reviews").exp() / 200)),
    Term(0.2, 1 / (1 + pl.col("product_age") / 60)),
)


def evidence_by_review(cases: Cases) -> pl.DataFrame:
    """For each `row` in a case: its strongest `case_id`, its `case_reasons`, and what each kind of evidence says."""
    says = pl.col("excess") * (2 + pl.col("strength").log())
    ranked = cases.members.sort("case_strength", "case_id", "strength", "reason", descending=[True, False, True, False])
    return ranked.group_by("row").agg(
        *(says.filter(pl.col("kind") == kind).max().alias(f"in_{kind}") for kind in KINDS),
        pl.col("case_id").first(),
        case_reasons=pl.col("reason").unique(maintain_order=True).str.join("; "),
    )


def rule_log_odds() -> pl.Expr:
    """From a review's behaviour, history, score and evidence."""
    evidence = pl.sum_horizontal(pl.col(f"in_{kind}").fill_null(0) for kind in KINDS)
    return _OFFSET + evidence + pl.sum_horizontal(term.weight * term.filled for term in TERMS)


def rule_reasons() -> list[pl.Expr]:
    return [pl.when(term.filled >= term.notable).then(pl.lit(term.reason)) for term in TERMS if term.reason]


def as_risk(reviews: pl.DataFrame, log_odds: pl.Expr, reasons: list[pl.Expr]) -> pl.DataFrame:
    """`row` and the three columns that `investigate` adds. Evidence comes first among the reasons."""
    said = pl.concat_str("case_reasons", *reasons, separator="; ", ignore_nulls=True)
    return reviews.select(
        "row", risk=(1 / (1 + (-log_odds).exp())).round(9), reasons=said.replace("", None), case_id="case_id"
    )


def rule_risk(reviews: pl.DataFrame) -> pl.DataFrame:
    return as_risk(reviews, rule_log_odds(), rule_reasons())
