"""The words for a case, and for why a review is in one."""

from collections.abc import Mapping
from datetime import date
from typing import Any

import polars as pl

TOO_LITTLE_CHECKED = "Too little could be checked"
_LONGEST_NAME = 60
_ALSO = {
    "ring": "the accounts act together",
    "copies": "texts are copied",
    "burst": "they came in a burst",
    "text": "many read like fakes",
    "policy": "some break policy",
}


def review_reason() -> pl.Expr:
    """For a row of evidence. It names no other customer, as it may be told to this one."""
    kind, detail = pl.col("kind"), pl.col("detail")
    return (
        pl.when(kind == "ring")
        .then(pl.lit("The account rated several products in step with a group of other accounts"))
        .when((kind == "burst") & (detail == "newcomers"))
        .then(pl.lit("It came in a sudden rush of new accounts to this product"))
        .when(kind == "burst")
        .then(pl.format("It came in a sudden rush of {} ratings for this product", detail))
        .when(kind == "copies")
        .then(pl.lit("Its text is nearly the same as that of several other reviews"))
        .when(kind == "text")
        .then(pl.format("Unusually many of this {}'s reviews read like fakes", detail))
        .otherwise(pl.format("It {}", detail))
    )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def without_cases(scored: int, products: int) -> str:
    """What to say when no case is found. Without scores or products, that says next to nothing."""
    return "Nothing stands out" if scored or products else TOO_LITTLE_CHECKED


def _named(case: Mapping[str, Any], role: str, noun: str) -> str:
    ids = case[f"{role}_ids"]
    if len(ids) != 1:
        return counted(len(ids), noun) if ids else ""
    return f"{noun} {ids[0] if len(ids[0]) <= _LONGEST_NAME else ids[0][:_LONGEST_NAME] + '…'}"


def _when(first: date | None, last: date | None) -> str:
    if not first or not last:
        return ""
    return f" on {first}" if first == last else f" from {first} to {last}"


def case_summary(case: Mapping[str, Any]) -> str:
    """One sentence."""
    kind, detail, count = case["kind"], case["detail"], case["reviews"]
    products, when = _named(case, "product", "product"), _when(case["first_date"], case["last_date"])
    accounts = "" if case["unnamed"] else _named(case, "reviewer", "account")
    reviews = counted(count, "review") + (f" of {products}" if products else "")
    by = f" by {accounts}" if accounts else ""
    if kind == "ring":
        how = f"gave {detail} ratings to" if detail else "reviewed"
        in_step = f", each at about the same time,{when}" if when else ""
        said = f"{accounts or 'Several accounts'} {how} the same {products}{in_step}"
    elif kind == "burst":
        what = "reviews from new accounts" if detail == "newcomers" else f"{detail} ratings"
        usual = round(count * (1 - case["excess"]))
        expected = f"about {usual:,}" if usual else "one at most"
        said = f"{products} got {count:,} {what}{when}, where {expected} would be usual"
    elif kind == "copies":
        said = f"{reviews}{by} have nearly the same text{',' if when else ''}{when}"
    elif kind == "text":
        said = f"{reviews}{by}{when} read like fakes, far more than is usual on this site"
    else:
        said = f"{reviews}{by}{when} {detail}" if count == 1 else f"Each of {reviews}{by}{when} {detail}"
    also = [words for other, words in _ALSO.items() if other != kind and other in case["kinds"]]
    return said[0].upper() + said[1:] + (f"; also, {' and '.join(also)}." if also else ".")
