"""The one form that every kind of evidence takes, and the scale that their strengths share.

A piece of evidence is a set of reviews. Its strength is -log10 of how many such pieces chance would give in a whole
search of an honest site of this size.
"""

import polars as pl

# One honest site in a hundred gets a case from each kind of search.
LEAST_STRENGTH = 2.0
REVIEW_COLUMNS = "row", "key", "product", "reviewer", "rating", "day", "product_rated", "product_rating_sum"


def as_evidence(
    reviews: pl.DataFrame,
    kind: str,
    *,
    name: pl.Expr,
    detail: pl.Expr,
    piece: pl.Expr | None = None,
    excess: pl.Expr | None = None,
    quote: pl.Expr | None = None,
) -> pl.DataFrame:
    """One row for each review in each piece that is strong enough. `reviews` has its piece's `strength`.

    `name` stays the same as a piece grows, and `piece` tells apart those of one name. `detail` goes into its sentence.
    `excess` is the share of its reviews that chance does not explain, and `quote` the words that a rule matched.
    """
    unique = name if piece is None else piece.cast(pl.String)
    return reviews.filter(pl.col("strength") >= LEAST_STRENGTH).select(
        *REVIEW_COLUMNS,
        kind=pl.lit(kind),
        name=name.cast(pl.String),
        piece=pl.lit(f"{kind} ") + unique,
        detail=detail.cast(pl.String),
        strength=pl.col("strength").cast(pl.Float64).round(2),
        excess=(pl.lit(1) if excess is None else excess).cast(pl.Float64).round(3),
        quote=(pl.lit(None) if quote is None else quote).cast(pl.String),
    )
