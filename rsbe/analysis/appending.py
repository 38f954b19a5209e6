"""Which rows an earlier result lacks, and which of its own have been edited since."""

from functools import partial

import polars as pl

from rsbe.analysis.hashing import stable_hash
from rsbe.analysis.roles import Roles, filled
from rsbe.columns import find_field
from rsbe.engines.base import Corpus, Earlier, Rows
from rsbe.errors import RsbeError


def check_ids(corpus: Corpus, id_column: str) -> None:
    """Refuse a staged corpus in which an id is blank or repeated."""
    name = find_field(corpus.columns, id_column)
    ids = corpus.fields(id=name).map(
        lambda batch: batch.filter(~pl.col("malformed")).select(filled("id").fill_null(""))
    )
    faults = ids.by_key("id", _faulty_ids).collect().sort("id")
    if len(faults):
        value, rows = faults.row(0)
        problem = f"share the id {value!r}" if value else "are empty"
        raise RsbeError(f"--append needs one id for each review, but in {name!r} {rows:,} rows {problem}.")


def _faulty_ids(ids: pl.DataFrame) -> pl.DataFrame:
    return ids.group_by("id").len().filter((pl.col("len") > 1) | (pl.col("id") == "")).sort("id").head(1)


def changes(corpus: Corpus, earlier: Corpus, id_column: str, model_id: str, prefix: str) -> tuple[Corpus, Earlier]:
    """The rows to score, and the earlier rows that they replace: those whose text or rating has changed.

    Both corpora are staged. Rows that other models scored stay as they are.
    """
    rating = Roles().found_in(corpus.columns, ["rating"]).rating
    rating = rating if rating in earlier.columns else None
    new = _versions(corpus, id_column, rating, model_id)
    old = _versions(earlier, id_column, rating, model_id, status=prefix + "status", model_id=prefix + "model_id")
    unchanged = new.join(old.select("version"), "version", "semi").select("row")
    replaced = old.join(new.select("id"), "id", "semi").join(new.select("version"), "version", "anti").select("row")
    return corpus.join(unchanged, "anti"), Earlier(earlier, replaced.staged())


def _versions(corpus: Corpus, id_column: str, rating: str | None, wanted_model: str, **scores: str) -> Rows:
    fields = {"status": None, "model_id": None, **scores}
    identifier = find_field(corpus.columns, id_column)
    written = corpus.fields(True, id=identifier, raw=corpus.text_columns[0], rating=rating, **fields)
    return written.map(partial(_hashed, wanted_model=wanted_model)).staged()


def _hashed(rows: pl.DataFrame, wanted_model: str) -> pl.DataFrame:
    """A broken record has no id, so its raw text stands in. A text file may spell 4 as 4.0."""
    is_broken = pl.col("malformed") | pl.col("status").eq_missing("malformed")
    identifier, rating = (filled(name).str.strip_suffix(".0").fill_null("") for name in ("id", "rating"))
    text = pl.col("text").str.strip_chars()
    named = rows.filter(pl.col("model_id").fill_null(wanted_model) == wanted_model).select(
        "row",
        id=pl.when(is_broken).then("broken " + pl.col("raw").fill_null("")).otherwise("id " + identifier),
        content=pl.when(is_broken).then(pl.lit("")).otherwise(rating + "\x1f" + text),
    )
    return named.select("row", "id", version=stable_hash(named["id"] + "\x1f" + named["content"]))
