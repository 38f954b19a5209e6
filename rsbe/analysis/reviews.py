"""A corpus as the few typed columns that every analysis starts from."""

from dataclasses import dataclass
from functools import partial

import polars as pl

from rsbe.analysis.hashing import stable_hash
from rsbe.analysis.placeholders import find_placeholders, has_a_usual_placeholder_name
from rsbe.analysis.roles import Roles, Values, filled, number, survey_roles
from rsbe.analysis.scores import Scores
from rsbe.columns import SCORE_COLUMNS
from rsbe.engines.base import Corpus, Rows
from rsbe.text.boilerplate import is_notice


@dataclass(frozen=True)
class ReviewTable:
    """One row for each review.

    | Column | Holds |
    | `row` | Its number in the corpus. No result may depend on it. |
    | `key` | A hash of all that follows but the scores, which stays the same in tomorrow's export |
    | `product`, `reviewer` | Null where blank, and for a placeholder's name |
    | `rating`, `stars` | On the site's scale, and from 1 to 5 |
    | `day` | Counted from 1970 |
    | `text_id`, `has_text` | A hash of the text, and whether there is any |
    | `probability`, `flagged`, `status` | The scores, if the corpus has them |
    """

    scores: Scores
    values: Values
    rows: Rows

    @property
    def corpus(self) -> Corpus:
        return self.scores.corpus

    @property
    def roles(self) -> Roles:
        return self.values.roles

    @property
    def texts(self) -> Rows:
        """`row` and `text`."""
        return self.corpus.fields(text=True).select("row", "text")


def review_table(scores: Scores, wanted: Roles, values: Values | None = None) -> ReviewTable:
    """Read a corpus's roles and scores. Rows that another model scored are left out.

    `values` are those of a survey that has been made already.
    """
    values = values or survey_roles(scores.corpus, wanted)
    fields = {role: getattr(values.roles, role) for role in ("product", "reviewer", "rating", "date")}
    fields |= {name: None if scores.prefix is None else scores.prefix + name for name in SCORE_COLUMNS}
    rows = scores.corpus.fields(True, **fields).map(partial(_typed, values=values, model_id=scores.model_id)).staged()
    if values.roles.reviewer and (placeholders := find_placeholders(rows)):
        rows = rows.map(partial(_without, placeholders=placeholders)).staged()
    return ReviewTable(scores, values, rows)


def _typed(written: pl.DataFrame, values: Values, model_id: str | None) -> pl.DataFrame:
    written = written.filter(filled("model_id").fill_null(model_id) == model_id) if model_id else written
    # A result keeps a broken record's raw line in its text column.
    written = written.with_columns(text=pl.when(pl.col("status") == "malformed").then(pl.lit("")).otherwise("text"))
    reviews = values.read(written).with_columns(text_id=stable_hash(written["text"]))
    identity = pl.concat_str(
        pl.col("product", "reviewer", "rating", "day", "text_id").cast(pl.String).fill_null(""), separator="\x1f"
    )
    # Scores from a release that did not know a site's notices may have flagged them.
    is_review = pl.Series(~is_notice(written["text"]))
    return reviews.select(
        "row",
        stable_hash(reviews.select(key=identity).to_series()),
        "product",
        pl.when(~has_a_usual_placeholder_name(pl.col("reviewer"))).then("reviewer").alias("reviewer"),
        *("rating", "stars", "day", "text_id"),
        has_text=pl.col("text").str.contains(r"\S") & is_review,
        probability=pl.when(is_review).then(number("fake_probability")),
        flagged=pl.when(is_review).then(filled("flagged").str.to_lowercase().is_in(["true", "1"])),
        status="status",
    )


def _without(reviews: pl.DataFrame, placeholders: list[str]) -> pl.DataFrame:
    return reviews.with_columns(pl.when(~pl.col("reviewer").is_in(placeholders)).then("reviewer"))
