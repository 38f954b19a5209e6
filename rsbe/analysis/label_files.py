"""Which of a corpus's reviews the rows of a separate file of labels are."""

import logging
from collections.abc import Callable
from dataclasses import replace

import polars as pl

from rsbe.analysis.decisions import review_keys
from rsbe.analysis.reviews import ReviewTable, review_table
from rsbe.analysis.roles import filled
from rsbe.analysis.scores import Scores
from rsbe.columns import find_field, has_field
from rsbe.engines.base import Corpus, Rows

log = logging.getLogger(__name__)

# From the corpus and the file, to the `row` and `name` of the reviews in each, if the file has such names.
Naming = Callable[[ReviewTable, Corpus], tuple[Rows, Rows] | None]


def labels_for(table: ReviewTable, labels: pl.DataFrame, source: Corpus) -> pl.DataFrame:
    """`row`, `fake` and `weight` for the corpus's reviews, from the same columns for the rows of the file `source`."""
    # A decision is about a review as it then read, so an edited one does not inherit it by its id.
    namings: list[Naming] = [_by_key] if "review_key" in source.columns else [_by_id, _by_content]
    found, left = [labels.clear()], labels
    for naming in namings:
        if len(left) and (names := naming(table, source)):
            ours, theirs = names
            named = left.join(theirs.collect(), "row").sort("row")
            matches = ours.join(named.drop("row").unique("name", keep="last"), "name").collect()
            # Identical reviews share one label, and its weight.
            found.append(matches.select("row", "fake", pl.col("weight") / pl.len().over("name")))
            left = left.join(named.join(matches, "name", how="semi"), "row", how="anti")
    if len(left):
        log.warning("%d of %d labelled reviews are not in the input, and are left out.", len(left), len(labels))
    return pl.concat(found)


def _by_key(table: ReviewTable, source: Corpus) -> tuple[Rows, Rows]:
    return _keys(table), source.fields(name="review_key").select("row", "name")


def _by_id(table: ReviewTable, source: Corpus) -> tuple[Rows, Rows] | None:
    column = table.roles.id
    if not column or not has_field(source.columns, column):
        return None
    ours, theirs = _ids(table.corpus, column), _ids(source, find_field(source.columns, column))
    # Some exports call the product's id `id`.
    return ours.by_key("name", lambda ids: ids.filter(pl.col("name").is_unique())), theirs


def _by_content(table: ReviewTable, source: Corpus) -> tuple[Rows, Rows] | None:
    """The file's dates and ratings are read afresh, as a spreadsheet spells them in its own way."""
    columns = {role: getattr(table.roles, role) or "" for role in ("product", "reviewer", "rating", "date")}
    if not all(has_field(source.columns, name) for name in columns.values() if name):
        return None
    return _keys(table), _keys(review_table(Scores(source), replace(table.roles, **columns, id="")))


def _keys(table: ReviewTable) -> Rows:
    return table.rows.map(lambda batch: batch.select("row", name=review_keys(batch["key"])))


def _ids(corpus: Corpus, column: str) -> Rows:
    return corpus.fields(name=column).map(lambda batch: batch.select("row", filled("name")).drop_nulls())
