"""An investigation: the search for cases, and then a risk for every review."""

from dataclasses import dataclass
from functools import cached_property, partial

import polars as pl

from rsbe.analysis.behaviour import with_history
from rsbe.analysis.learnt_risk import RiskModel
from rsbe.analysis.risk import evidence_by_review, rule_risk
from rsbe.analysis.roles import filled, number
from rsbe.analysis.search import Search
from rsbe.columns import RISK_COLUMNS, added_columns, find_field
from rsbe.engines.base import Corpus, Rows
from rsbe.errors import RsbeError


def with_features(found: Search, own_columns: list[str]) -> Rows:
    """The reviews with their evidence, and the user's columns as `own_0` and so on. `with_history` adds the rest."""
    reviews, corpus = found.reviews.join(evidence_by_review(found.cases), "row", "left"), found.table.corpus
    if not own_columns:
        return reviews
    own = {f"own_{number}": find_field(corpus.columns, name) for number, name in enumerate(own_columns)}
    return reviews.join(corpus.fields(False, **own).select("row", *own), "row")


@dataclass(frozen=True)
class Investigation:
    """A search, and the risk that follows from it: by the rule, or as `learnt`."""

    found: Search
    learnt: RiskModel | None = None
    stored_prefix: str | None = None  # of risk columns that the corpus has already, and that are to be used

    def __post_init__(self) -> None:
        trained_with = self.learnt.roles if self.learnt else {}
        if missing := [role for role in trained_with if not getattr(self.found.table.roles, role)]:
            raise RsbeError(
                f"This model learnt risk with a {missing[0]} column ({trained_with[missing[0]]!r}), and the input has "
                f"none. Name it with --{missing[0]}-column, or leave out --model."
            )

    @cached_property
    def risks(self) -> Rows:
        """`row`, `risk`, `reasons` and `case_id`."""
        if self.stored_prefix is not None:
            return stored_risks(self.found.table.corpus, self.stored_prefix)
        reviews = with_features(self.found, list(self.learnt.own_features) if self.learnt else [])
        return reviews.by_key("reviewer", partial(_risks, learnt=self.learnt)).staged()

    def added_to_corpus(self, prefix: str) -> Corpus:
        corpus = self.found.table.corpus
        names = added_columns(corpus.columns, RISK_COLUMNS, prefix)
        return corpus.join(self.risks.renamed(**dict(zip(RISK_COLUMNS, names, strict=True))))


def stored_risks(corpus: Corpus, prefix: str) -> Rows:
    """The risks that an earlier investigation wrote."""
    return corpus.fields(False, **{name: prefix + name for name in RISK_COLUMNS}).map(_typed)


def _typed(stored: pl.DataFrame) -> pl.DataFrame:
    risk = number("risk").fill_null(0)
    return stored.select("row", risk, filled("reasons"), filled("case_id"))


def _risks(reviews: pl.DataFrame, learnt: RiskModel | None) -> pl.DataFrame:
    return (learnt.risk if learnt else rule_risk)(with_history(reviews))
