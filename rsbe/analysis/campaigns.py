"""Campaigns of near-duplicate reviews, and the long sentences that different reviews share."""

from dataclasses import dataclass
from functools import partial

import polars as pl

from rsbe.analysis.fingerprints import ENDS, fingerprint
from rsbe.analysis.hashing import as_hex
from rsbe.analysis.matching import near_duplicates
from rsbe.analysis.reviews import ReviewTable, review_table
from rsbe.analysis.roles import Roles
from rsbe.analysis.scores import Scores
from rsbe.columns import CAMPAIGN_COLUMNS, added_columns
from rsbe.engines.base import Corpus, Rows

_LEAST_SHARING_A_SENTENCE = 3
# A review without a reviewer counts as another person's.
_SEVERAL_PEOPLE = (pl.len() > 1) & (pl.col("reviewer").has_nulls() | (pl.col("reviewer").n_unique() > 1))


@dataclass(frozen=True)
class Copies:
    """Which of a corpus's texts are alike."""

    table: ReviewTable
    prints: Rows
    groups: Rows

    def grouped(self, reviews: Rows) -> Rows:
        """Those of the reviews that are long enough, with the `group` of texts like theirs."""
        long_enough = reviews.join(self.prints.select("text_id"), "text_id", "semi")
        return long_enough.join(self.groups, "text_id", "left").map(_own_group_if_alone)

    def members(self) -> Rows:
        """`row`, `campaign_id` and `campaign_size` of each review in a campaign."""
        return self.grouped(self.table.rows.select("row", "text_id", "reviewer")).by_key("group", _members)

    def added_to_corpus(self, members: Rows, prefix: str) -> Corpus:
        names = added_columns(self.table.corpus.columns, CAMPAIGN_COLUMNS, prefix)
        return self.table.corpus.join(members.renamed(**dict(zip(CAMPAIGN_COLUMNS, names, strict=True))))

    def shared_sentences(self) -> Corpus:
        """`position`, `sentence` and `reviews`, most shared first. Near-duplicates count as one review."""
        ends = self.prints.select("text_id", *ENDS, *(f"{end}_id" for end in ENDS)).distinct()
        reviews = self.table.rows.select("text_id", "reviewer").join(ends, "text_id")
        sentences = reviews.join(self.groups, "text_id", "left").map(_sentences).by_key("sentence_id", _shared)
        return sentences.staged().ranked({"reviews": True, "sentence": False, "position": False})


def find_copies(table: ReviewTable, sentences: bool = False) -> Copies:
    """`sentences` says whether `shared_sentences` will be wanted."""
    prints = table.texts.select("text").map(partial(fingerprint, sentences=sentences)).staged()
    return Copies(table, prints, near_duplicates(prints).staged())


def copies_in(corpus: Corpus, reviewer_column: str | None, sentences: bool) -> Copies:
    """For a corpus of which nothing else is wanted. Its products only help to tell a placeholder reviewer."""
    table = review_table(Scores(corpus.staged()), Roles(reviewer=reviewer_column, rating="", date="", id=""))
    return find_copies(table, sentences)


def _own_group_if_alone(reviews: pl.DataFrame) -> pl.DataFrame:
    return reviews.with_columns(group=pl.coalesce("group", "text_id"))


def _members(reviews: pl.DataFrame) -> pl.DataFrame:
    repeated = reviews.filter(pl.col("group").is_duplicated())
    found = repeated.join(repeated.group_by("group").agg(_SEVERAL_PEOPLE.alias("several")).filter("several"), "group")
    return found.select("row", campaign_id=as_hex(found["group"]), campaign_size=pl.len().over("group"))


def _sentences(reviews: pl.DataFrame) -> pl.DataFrame:
    grouped = _own_group_if_alone(reviews)
    return pl.concat(
        grouped.select("group", "reviewer", position=pl.lit(end), sentence=end, sentence_id=f"{end}_id") for end in ENDS
    ).drop_nulls("sentence")


def _shared(sentences: pl.DataFrame) -> pl.DataFrame:
    counts = (
        sentences.filter(pl.col("sentence_id").is_duplicated())
        .group_by("position", "sentence_id")
        .agg(pl.col("sentence").min(), reviews=pl.col("group").n_unique(), several=_SEVERAL_PEOPLE)
    )
    shared = counts.filter("several", pl.col("reviews") >= _LEAST_SHARING_A_SENTENCE)
    return shared.select("position", "sentence", "reviews")
