"""A sample for a person to label, drawn so that a few hundred labels measure both precision and recall."""

from collections.abc import Collection
from functools import partial

import numpy as np
import polars as pl
import pyarrow as pa

from rsbe.analysis.hashing import as_hex, stable_hash
from rsbe.analysis.reviews import ReviewTable
from rsbe.arrays import Ints
from rsbe.columns import (
    RISK_COLUMNS,
    SAMPLE_ID,
    SCORED_TEXT,
    USUAL_LABEL,
    USUAL_TEXT,
    WEIGHT,
    prefixes_of,
    score_names,
    score_prefixes,
    simplified,
)
from rsbe.errors import RsbeError
from rsbe.io.cells import joined_text, to_arrow

# Where the strata meet, as quantiles of the score. The fakes that a model misses lie mostly just under its threshold.
_CUTS = {False: [0.75, 0.95], True: [0.5]}
LEAST_SIZE, MOST_SIZE = 10, 100_000
_STEPS = 50  # in each unit of log-odds: scores are counted in such steps, so that the quantiles need no sorting


def allocate(sizes: Ints, wanted: int) -> Ints:
    """How many to draw from each stratum: as many as from any other, where it has them."""
    taken = np.zeros_like(sizes)
    for left, stratum in zip(range(len(sizes), 0, -1), np.argsort(sizes), strict=True):
        taken[stratum] = min(sizes[stratum], (wanted - taken.sum()) // left)
    return taken


def draw_sample(table: ReviewTable, size: int, seed: int, labelled_text_ids: Collection[int] = ()) -> pa.Table:
    """The rows in a random order, without their scores, with an empty `label` and the reviews that each stands for."""
    scored = table.rows.select("row", "key", "text_id", "probability", "flagged").not_null("flagged")
    if labelled_text_ids:
        scored = scored.join(pl.DataFrame({"text_id": list(labelled_text_ids)}), "text_id", "anti")
    levels = scored.map(_with_level).staged()
    strata = _strata(levels.tally("flagged", "level"))
    if strata.is_empty():
        raise RsbeError("No review in the input is scored and not yet labelled, so there is nothing to sample.")
    sizes = strata.group_by("stratum").agg(pl.col("rows").sum()).sort("stratum")
    plan = sizes.with_columns(taken=allocate(sizes["rows"].to_numpy(), size))
    plan = plan.select("stratum", "taken", weight=(pl.col("rows") / pl.col("taken")).round(4))
    candidates = levels.by_key("key", partial(_candidates, strata=strata.join(plan, "stratum"), seed=seed)).collect()
    # Shuffled by another hash, or the rows from the largest stratum would come first.
    drawn = _first_of_each_stratum(candidates).sort("row")
    order = stable_hash(drawn["lot"].cast(pl.String), seed).arg_sort()
    rows = table.corpus.join(drawn.select("row"), "semi").collect()
    return _for_labelling(rows, table, drawn["weight"]).take(order.to_numpy())


def _with_level(scored: pl.DataFrame) -> pl.DataFrame:
    probability = pl.col("probability").clip(1e-12, 1 - 1e-12)
    return scored.with_columns(level=(_STEPS * (probability / (1 - probability)).log()).floor().cast(pl.Int64))


def _strata(counts: pl.DataFrame) -> pl.DataFrame:
    """The `stratum` of each level of score, flagged or not."""
    below = (pl.col("rows").cum_sum() - pl.col("rows")) / pl.col("rows").sum()
    within = [pl.sum_horizontal(below.over("flagged") >= cut for cut in _CUTS[side]) for side in (True, False)]
    stratum = pl.when("flagged").then(len(_CUTS[False]) + 1 + within[0]).otherwise(within[1])
    return counts.with_columns(stratum=stratum.cast(pl.Int64))


def _candidates(scored: pl.DataFrame, strata: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Each review draws a lot by its content and its turn among identical ones, and not by its position."""
    ticket = pl.concat_str("key", pl.col("row").rank("ordinal").over("key"), separator=" ")
    lots = scored.with_columns(lot=stable_hash(scored.select(ticket).to_series(), seed))
    return _first_of_each_stratum(lots.join(strata, ["flagged", "level"])).select(
        "row", "lot", "stratum", "taken", "weight"
    )


def _first_of_each_stratum(lots: pl.DataFrame) -> pl.DataFrame:
    return lots.filter(pl.col("lot").rank("ordinal").over("stratum") <= pl.col("taken"))


def _for_labelling(rows: pa.Table, table: ReviewTable, weights: pl.Series) -> pa.Table:
    corpus, columns = table.corpus, table.corpus.columns
    hidden = {prefix + name for prefix in score_prefixes(columns) for name in score_names(explain=True)}
    hidden |= {prefix + name for prefix in prefixes_of(columns, RISK_COLUMNS) for name in RISK_COLUMNS}
    taken = USUAL_LABEL | set(map(simplified, (WEIGHT, SAMPLE_ID, SCORED_TEXT, "model_id")))
    shown = {
        f"earlier_{name}" if simplified(name) in taken else name: rows[name] for name in columns if name not in hidden
    }
    if [name for name in columns if simplified(name) in USUAL_TEXT] != corpus.text_columns:
        shown[SCORED_TEXT] = to_arrow(joined_text(rows, corpus.text_columns))
    added = {
        "label": pa.array([""] * len(rows)),
        WEIGHT: weights.to_numpy(),
        "model_id": rows[f"{table.scores.prefix}model_id"],
    }
    # The same for the same draw, and so telling two samples apart when they are put into one file.
    drawn = as_hex(stable_hash(pl.Series(["\n".join(joined_text(rows, corpus.text_columns).sort())])))[0]
    return pa.table(shown | added | {SAMPLE_ID: pa.array([f"s{drawn}"] * len(rows))})
