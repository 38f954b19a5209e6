"""What the template needs of a case beyond its findings: its picture, its marked texts and its links."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from markupsafe import Markup

from rsbe.report.charts import ratings_over_time
from rsbe.report.findings import Case, Findings, RatingEffect, Review
from rsbe.report.texts import with_differences, with_evidence

_GRID_ACCOUNTS, _GRID_PRODUCTS = 25, 12
_LEAST_EFFECT = 0.05  # A smaller change does not show in a rating with one decimal.


@dataclass(frozen=True)
class Grid:
    """A ring's accounts against its products."""

    products: list[str]
    rows: dict[str, list[Review | None]]  # for each account


class ReviewView(NamedTuple):
    review: Review
    text: Markup
    reasons: list[str]  # other than those that its whole case shares


@dataclass(frozen=True)
class CaseView:
    case: Case
    position: int
    quote: str | None  # the words that a policy rule matched
    reviews: list[ReviewView]
    shared_reasons: list[str]
    largest_effect: RatingEffect | None
    chart: Markup | None
    grid: Grid | None


def case_view(found: Findings, position: int) -> CaseView:
    case = found.cases[position]
    reviews = [found.reviews[position] for position in case.shown]
    texts = with_differences(reviews) if case.kind == "copies" else map(with_evidence, reviews)
    shared, chart = _shared_reasons(reviews), None
    if case.kind != "policy" and case.timeline and case.first_date and case.last_date:
        chart = ratings_over_time(case.timeline, case.first_date, case.last_date)
    return CaseView(
        case=case,
        position=position,
        quote=reviews[0].quote if case.kind == "policy" else None,
        reviews=[
            ReviewView(review, text, [reason for reason in _reasons(review) if reason not in shared])
            for review, text in zip(reviews, texts, strict=True)
        ],
        shared_reasons=shared,
        largest_effect=None if case.kind == "policy" else _largest(case.effects),
        chart=chart,
        grid=_grid(reviews) if case.kind == "ring" else None,
    )


def single_view(review: Review) -> ReviewView:
    return ReviewView(review, with_evidence(review), _reasons(review))


def change(effect: RatingEffect) -> float:
    """What a case did to a product's rating."""
    return 0.0 if effect.rating_without is None else effect.rating_with - effect.rating_without


def _largest(effects: list[RatingEffect]) -> RatingEffect | None:
    visible = [effect for effect in effects if abs(change(effect)) >= _LEAST_EFFECT]
    return max(visible, key=lambda effect: abs(change(effect)), default=None)


def cases_by_name(found: Findings, role: str) -> dict[str, list[int]]:
    """For each product or reviewer, the positions of the listed cases that show a review of theirs."""
    positions = defaultdict(list)
    for position, case in enumerate(found.cases):
        for name in {getattr(found.reviews[each], role) for each in case.shown} - {None}:
            positions[name].append(position)
    return dict(positions)


def _reasons(review: Review) -> list[str]:
    return review.reasons.split("; ") if review.reasons else []


def _shared_reasons(reviews: list[Review]) -> list[str]:
    if len(reviews) == 1:
        return []
    return [reason for reason in _reasons(reviews[0]) if all(reason in _reasons(other) for other in reviews)]


def _grid(reviews: list[Review]) -> Grid:
    cells = {(review.reviewer, review.product): review for review in reviews if review.reviewer and review.product}
    accounts = list(dict.fromkeys(account for account, _ in cells))[:_GRID_ACCOUNTS]
    products = list(dict.fromkeys(product for account, product in cells if account in accounts))[:_GRID_PRODUCTS]
    return Grid(products, {account: [cells.get((account, product)) for product in products] for account in accounts})
