"""The reviews that a report shows, with their evidence marked."""

import re
from collections.abc import Iterable

import polars as pl

from rsbe.analysis.decisions import Decisions, review_keys
from rsbe.analysis.investigation import Investigation
from rsbe.analysis.roles import filled
from rsbe.model.folder import Model
from rsbe.report.findings import Review

_RISKIEST_SHOWN = 50
_TEXT_BYTES = 1_500_000  # of all the reviews
_LONGEST_TEXT = 6_000
_LONGEST_NAME = 200
_MOST_EXPLAINED = 300  # Each sentence costs one more scoring of its review.


def shown_reviews(
    investigation: Investigation, members: pl.DataFrame, rows: pl.Series, decisions: Decisions
) -> tuple[list[Review], dict[int, int], list[int]]:
    """These rows and the riskiest others: the reviews, each row's position among them, and the riskiest's."""
    table = investigation.found.table
    columns = "row", "key", "product", "reviewer", "rating", "day", "text_id", "flagged"
    assessed = table.rows.select(*columns).join(investigation.risks, "row").staged()
    decided = decisions.rows["review_key"].to_list()

    def riskiest_of(reviews: pl.DataFrame) -> pl.DataFrame:
        flagged = reviews.filter("flagged", pl.col("case_id").is_null())
        undecided = flagged.filter(~review_keys(flagged["key"]).is_in(decided))
        ranked = undecided.sort("risk", "key", "row", descending=[True, False, False])
        return ranked.unique("text_id", keep="first", maintain_order=True).head(_RISKIEST_SHOWN)

    riskiest = riskiest_of(assessed.map(riskiest_of).collect())["row"]
    wanted = pl.concat([rows, riskiest]).unique().to_frame()
    written = table.corpus.fields(True, id=table.roles.id).join(wanted, "row", "semi").collect()
    reviews = assessed.join(wanted, "row", "semi").collect().join(written, "row")
    quotes = members.drop_nulls("quote").group_by("row").agg(pl.col("quote").unique().sort())
    longest = _longest_text(reviews["text"])
    reviews = (
        reviews.with_columns(review_key=review_keys(reviews["key"]))
        .join(quotes, "row", how="left")
        .with_columns(_excerpt(longest), is_cut=pl.col("text").str.len_chars() > longest, id=filled("id"))
        .with_columns(
            pl.col("id", "product", "reviewer").str.head(_LONGEST_NAME),
            date=pl.col("day").cast(pl.Date).cast(pl.String),
        )
        .sort("risk", "key", "id", descending=[True, False, False])
    )
    sentences = _suspect_sentences(table.scores.model, reviews.filter("flagged")["text"])
    same = "id", "product", "reviewer", "date", "rating", "text", "is_cut", "reasons"
    shown = [
        Review(
            key=row["review_key"],
            risk=round(row["risk"], 4),
            quote=row["quote"][0] if row["quote"] else None,
            marks=_apart([*_quoted(row["text"], row["quote"] or ()), *sentences.get(row["text"], ())]),
            **{name: row[name] for name in same},
        )
        for row in reviews.iter_rows(named=True)
    ]
    positions = {row: position for position, row in enumerate(reviews["row"])}
    return shown, positions, [positions[row] for row in riskiest]


def _longest_text(texts: pl.Series) -> int:
    """How many characters of each text the page has room for."""
    longest = _LONGEST_TEXT
    while texts.str.head(longest).str.len_bytes().sum() > _TEXT_BYTES:
        longest = int(0.8 * longest)
    return longest


def _excerpt(longest: int) -> pl.Expr:
    """The start of each text, or the part around a rule's words where they come too late for that."""
    text, quote = pl.col("text"), pl.col("quote").list.first()
    before = text.str.split(quote).list.first().str.len_chars().cast(pl.Int64)
    is_late = text.str.contains(quote, literal=True) & (before + quote.str.len_chars() > longest)
    around = "… " + text.str.slice((before - longest // 2).clip(0), longest)
    return pl.when(is_late).then(around).otherwise(text.str.head(longest)).alias("text")


def _suspect_sentences(model: Model | None, flagged: pl.Series) -> dict[str, list[tuple[int, int]]]:
    texts = flagged.unique(maintain_order=True).head(_MOST_EXPLAINED).to_list()
    if not model or not texts:
        return {}
    from rsbe.scoring.scorer import Scorer  # Only now, as torch is slow to import.

    found = Scorer(model).evidence(texts, pl.repeat(True, len(texts), eager=True).to_numpy())
    return {
        text: [(each["start"], each["end"]) for each in sentences[:2]]
        for text, sentences in zip(texts, found, strict=True)
    }


def _quoted(text: str, quotes: Iterable[str]) -> list[tuple[int, int]]:
    """Where the words that a rule matched stand. The rule saw them with their white space evened out."""
    matches = (re.search(r"(?:\s|<br ?/?>)+".join(map(re.escape, quote.split())), text) for quote in quotes)
    return [match.span() for match in matches if match]


def _apart(spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The spans in order, less any that overlaps one given before it."""
    kept: list[tuple[int, int]] = []
    for start, end in spans:
        if all(end <= other_start or other_end <= start for other_start, other_end in kept):
            kept.append((start, end))
    return sorted(kept)
