"""Reviewer names that stand for many people, such as "Anonymous" or "Amazon Customer"."""

import logging

import polars as pl

from rsbe.engines.base import Rows

log = logging.getLogger(__name__)

_PERSON = "customer|user|shopper|reviewer|member|visitor|client|cliente|nutzer|utilisateur|usuario"
# These are surnames too, so they count only alone or after a word that is no first name.
_SURNAME = "guest|buyer|kunde"
_NO_FIRST_NAME = r"an?|ein|verifi\w+|anonym\w*|hotel|amazon|google|etsy|ebay|airbnb|\w+\.\w{2,3}"
_USUAL_NAME = (
    r"(?i)^\W*(?:anonym\w*|an[oó]nim[oa]|anon|unknown|deleted|removed|private|hidden|n/?a|none|null|nan|undefined|匿名\w*)?\W*$"
    rf"|^(?:an? |un )?(?:[\p{{L}}.]+[ -]){{0,2}}(?:{_PERSON})$|^(?:{_PERSON}) (?:de |d'|di )?(?:amazon|google|kindle)$"
    rf"|^(?:(?:{_NO_FIRST_NAME})[ -](?:\S+ )?)?(?:{_SURNAME})$"
)
_LEAST_REVIEWS = 12
_REVIEWS_PER_PRODUCT = 1.25  # A person seldom writes two different reviews of one product.
_LEAST_PRODUCTS_REPEATED = 3
_TIMES_THE_BUSIEST = 5  # as many reviews as the fifth busiest account
_LEAST_SHARE = 0.01


def has_a_usual_placeholder_name(reviewer: pl.Expr) -> pl.Expr:
    return reviewer.str.contains(_USUAL_NAME)


def find_placeholders(reviews: Rows) -> list[str]:
    """The names that the data show to be shared: they review the same products again and again, or dwarf all others.

    Only different reviews count, and mostly unflagged ones, so an account that pastes fakes stays one person.
    """
    columns = "reviewer", "product", "text_id", "has_text", "key", "flagged"
    busiest = reviews.select(*columns).not_null("reviewer").by_key("reviewer", _busiest).collect()
    busiest = busiest.sort("reviews", "reviewer", descending=True)
    reviews_written, fifth = pl.col("reviews"), busiest["reviews"][4] if len(busiest) > 4 else 1
    repeats = (reviews_written >= _REVIEWS_PER_PRODUCT * pl.col("products")) & (
        pl.col("repeated") >= _LEAST_PRODUCTS_REPEATED
    )
    is_no_id = ~pl.col("reviewer").str.contains(r"\d") | pl.col("reviewer").is_in(["0", "-1"])
    dwarfs = reviews_written >= max(_TIMES_THE_BUSIEST * fifth, _LEAST_SHARE * reviews.count())
    found = busiest.filter(
        reviews_written >= _LEAST_REVIEWS,
        pl.col("flagged") < reviews_written / 2,
        (is_no_id & (repeats | dwarfs)) | (repeats & dwarfs),
    )["reviewer"].to_list()
    if found:
        log.info(
            "Took %s for a placeholder: each such review counts as another person's.", ", ".join(map(repr, found[:5]))
        )
    return found


def _busiest(reviews: pl.DataFrame) -> pl.DataFrame:
    different = reviews.with_columns(version=pl.when("has_text").then("text_id").otherwise("key")).sort("key")
    by_product = (
        different.unique(["reviewer", "version"], keep="first")
        .group_by("reviewer", "product")
        .agg(reviews=pl.len(), flagged=pl.col("flagged").sum())
    )
    accounts = by_product.group_by("reviewer").agg(
        pl.col("reviews", "flagged").sum(),
        products=pl.len(),
        repeated=((pl.col("reviews") > 1) & pl.col("product").is_not_null()).sum(),
    )
    is_busy = (pl.col("reviews") >= _LEAST_REVIEWS) | (pl.col("reviews").rank("ordinal", descending=True) <= 5)
    return accounts.filter(is_busy)
