"""A sample for a person to label, drawn so that a few hundred labels measure both precision and recall."""

import numpy as np
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from rsbe.arrays import Ints
from rsbe.columns import SCORED_TEXT, USUAL_LABEL, USUAL_TEXT, WEIGHT, score_names, score_prefixes, simplified
from rsbe.errors import RsbeError
from rsbe.io.write import ROW
from rsbe.spark.expressions import column
from rsbe.spark.scored import Scored

# Where the strata meet, as quantiles of the score. The fakes that a model misses lie mostly just under its threshold.
_CUTS = {False: [0.75, 0.95], True: [0.5]}
LEAST_SIZE, MOST_SIZE = 10, 100_000
_STRATUM, _RANK = "_rsbe_stratum", "_rsbe_rank"


def allocate(sizes: Ints, wanted: int) -> Ints:
    """As many from each stratum as from any other, where it has them."""
    taken = np.zeros_like(sizes)
    for left, stratum in zip(range(len(sizes), 0, -1), np.argsort(sizes), strict=True):
        taken[stratum] = min(sizes[stratum], (wanted - taken.sum()) // left)
    return taken


def draw(scores: Scored, size: int, seed: int) -> DataFrame:
    """The rows in a random order, without their scores, with an empty `label` and the reviews that each stands for."""
    frame, probability, flagged = scores.frame.where(scores.flagged.isNotNull()), scores.probability, scores.flagged
    quantiles = (F.percentile_approx(F.when(flagged == side, probability), cuts) for side, cuts in _CUTS.items())
    [(under, over)] = frame.agg(*quantiles).collect()
    if not under and not over:
        raise RsbeError("No review in the input was scored, so there is nothing to sample.")
    stratum = flagged.cast("int") + sum((probability > cut).cast("int") for cut in [*(under or ()), *(over or ())])
    frame = frame.withColumn(_STRATUM, stratum).withColumn(ROW, F.xxhash64(ROW, F.lit(seed)))
    strata, sizes = np.array(sorted(frame.groupBy(_STRATUM).count().collect())).T
    taken = allocate(sizes, size)
    plan = frame.sparkSession.createDataFrame(
        list(zip(strata.tolist(), taken.tolist(), (sizes / taken).round(4).tolist(), strict=True)),
        [_STRATUM, "_rsbe_taken", "_rsbe_weight"],
    )
    # With a constant limit on the rank, each task keeps only its own first rows before the shuffle.
    ranked = frame.withColumn(_RANK, F.row_number().over(Window.partitionBy(_STRATUM).orderBy(ROW)))
    drawn = ranked.where(F.col(_RANK) <= int(taken.max())).join(plan, _STRATUM).where(f"{_RANK} <= _rsbe_taken")

    hidden = {ROW, *(prefix + name for prefix in score_prefixes(frame.columns) for name in score_names(explain=True))}
    taken_names = USUAL_LABEL | set(map(simplified, (WEIGHT, SCORED_TEXT, "model_id")))
    shown = [
        column(name).alias(f"earlier_{name}" if simplified(name) in taken_names else name)
        for name in scores.frame.columns
        if name not in hidden
    ]
    if [name for name in frame.columns if simplified(name) in USUAL_TEXT] != list(scores.text_columns):
        shown.append(scores.text.alias(SCORED_TEXT))
    model_id = column(scores.prefix + "model_id").alias("model_id")
    # Hashed again, or the rows from the largest stratum would come first.
    added = F.lit("").alias("label"), F.col("_rsbe_weight").alias(WEIGHT), model_id, F.xxhash64(ROW).alias(ROW)
    return drawn.select(*shown, *added)
