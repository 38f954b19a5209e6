"""The scoring job, on Spark."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from rsbe.columns import added_columns
from rsbe.io.address import Input
from rsbe.scoring.job import STATUSES, Job, Summary
from rsbe.spark.append import unscored_rows
from rsbe.spark.expressions import column
from rsbe.spark.read import open_early, read
from rsbe.spark.session import spark_session
from rsbe.spark.udf import add_scores
from rsbe.spark.write import check_early, open_output


def score(
    source: Input,
    address: str,
    job: Job,
    session: Callable[[], AbstractContextManager[SparkSession]] = spark_session,
    *,
    overwrite: bool = False,
    append_by: str | None = None,
) -> Summary:
    # Whatever can be checked without Spark is checked before it starts.
    model, prefix = job.model, job.prefix
    check_early(address, source, overwrite, bool(append_by))
    if table := open_early(source):
        added_columns(table.layout.schema.names, job.names, prefix)
    with session() as spark:
        output = open_output(spark, address, source, overwrite, bool(append_by))
        started = time.perf_counter()
        corpus = read(spark, source, table)
        added = added_columns(corpus.frame.columns, job.names, prefix)
        frame = unscored_rows(corpus, output, append_by, model.id, prefix, added) if append_by else corpus.frame
        counts = output.write(
            add_scores(corpus.spread(frame), model, corpus.text_columns, prefix, corpus.malformed, job.explain),
            job.record(source.address, corpus.text_columns),
            flagged=F.count_if(column(prefix + "flagged")),
            **{name: F.count_if(column(prefix + "status") == name) for name in STATUSES},
        )
        return Summary(counts, time.perf_counter() - started, str(output), model)
