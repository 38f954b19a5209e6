"""The scoring job."""

import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from pyspark.sql import Observation, SparkSession
from pyspark.sql import functions as F

from rsbe.columns import score_columns
from rsbe.scoring.model import Model
from rsbe.spark.append import unscored_rows
from rsbe.spark.read import open_early, read
from rsbe.spark.session import spark_session
from rsbe.spark.udf import add_scores, column
from rsbe.spark.write import needs_catalog, open_output
from rsbe.tables.address import Input

STATUSES = ("ok", "truncated", "empty", "too_short", "unknown_language", "malformed")


@dataclass(frozen=True)
class Summary:
    counts: Mapping[str, int]  # rows, flagged and each status
    seconds: float
    output: str
    model: Model

    def __str__(self) -> str:
        counts = self.counts
        rows, scored = counts["rows"], counts["ok"] + counts["truncated"]
        lines = [
            f"Wrote {rows:,} rows to {self.output} in {self.seconds:.1f} s ({rows / self.seconds:,.0f} rows/s).",
            f"Flagged: {counts['flagged']:,} of {scored:,} scored ({counts['flagged'] / max(scored, 1):.1%}). "
            f"Model {self.model.id} flags {self.model.calibration.false_alarm_rate:.1%} of genuine reviews like those "
            "it was trained on, and may flag more of others.",
            "Status: " + (", ".join(f"{name} {counts[name]:,}" for name in STATUSES if counts[name]) or "no rows"),
        ]
        if counts["unknown_language"]:
            lines.append(
                "This model knows too few of the words in the unknown_language rows. For another language, train on "
                "labelled reviews in it: rsbe train --input FILE --output DIR --label-column NAME --fake-label VALUE"
            )
        return "\n".join(lines)


def score(
    source: Input,
    address: str,
    model: Model,
    session: Callable[[], AbstractContextManager[SparkSession]] = spark_session,
    *,
    prefix: str = "",
    overwrite: bool = False,
    append_by: str | None = None,
) -> Summary:
    # Whatever can be checked without Spark is checked before it starts.
    output = None if needs_catalog(address) else open_output(None, address, source, overwrite, bool(append_by))
    if table := open_early(source):
        score_columns(table.layout.schema.names, prefix)
    with session() as spark:
        output = output or open_output(spark, address, source, overwrite, bool(append_by))
        started = time.perf_counter()
        corpus = read(spark, source, table)
        _, flagged, status, _ = map(column, score_columns(corpus.frame.columns, prefix))
        frame = unscored_rows(corpus, output, append_by, model.id, prefix) if append_by else corpus.frame
        counts = Observation()
        scored = add_scores(corpus.spread(frame), model, corpus.text_columns, prefix, corpus.malformed).observe(
            counts,
            F.count(F.lit(1)).alias("rows"),
            F.count_if(flagged).alias("flagged"),
            *(F.count_if(status == name).alias(name) for name in STATUSES),
        )

        def record() -> dict[str, Any]:
            return {"input": source.address, "text_columns": corpus.text_columns, "model_id": model.id, **counts.get}

        output.write(scored, record)
        return Summary(counts.get, time.perf_counter() - started, str(output), model)
