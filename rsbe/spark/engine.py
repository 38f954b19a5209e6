"""The engine for a command on Spark, classic or Connect."""

import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from typing import Any

from pyspark.sql import DataFrame, SparkSession

from rsbe.columns import text_columns
from rsbe.engines.base import Corpus, Engine, Output
from rsbe.errors import RsbeError
from rsbe.io.address import Input, could_be_table, may_name_a_table
from rsbe.io.paths import StoragePath, scratch_beside
from rsbe.io.results import Result, record_of
from rsbe.spark.corpus import SparkCorpus
from rsbe.spark.read import read, survey_early, user_columns
from rsbe.spark.session import cores, is_connect, spark_session
from rsbe.spark.staging import Staging
from rsbe.spark.transfer import to_spark
from rsbe.spark.write import FileOutput, TableOutput, table_record

# What a caller's DataFrames are made from must last as long as they may.
_staging_for_callers = Staging()
# By the time that `atexit` runs, the Connect client's threads have ended. This hook comes before that.
threading._register_atexit(_staging_for_callers.clear)  # type: ignore[attr-defined]


class SparkEngine(Engine):
    """Spark starts when it is first needed, so whatever can be refused without it costs no wait.

    `cleanup` ends the session and removes what was staged, which goes beside the `output` if there is one.
    """

    def __init__(self, cleanup: ExitStack, master: str | None, conf: Mapping[str, str], output: str | None) -> None:
        self._cleanup, self._master, self._conf, self._output = cleanup, master, conf, output

    @cached_property
    def spark(self) -> SparkSession:
        return self._cleanup.enter_context(spark_session(self._master, self._conf))

    @cached_property
    def _staging(self) -> Staging:
        if not is_connect(self.spark) or not self._output:
            staging = Staging()
        elif self._is_table(self._output):
            staging = Staging(schema=self._output.rpartition(".")[0])
        else:
            staging = Staging(self._cleanup.enter_context(scratch_beside(StoragePath.of(self._output))))
        self._cleanup.callback(staging.clear)
        return staging

    def _is_table(self, output: str) -> bool:
        return may_name_a_table(output) and self.spark.catalog.databaseExists(output.rpartition(".")[0])

    def read(self, source: Input) -> SparkCorpus:
        table = survey_early(source)
        return read(self.spark, source, self._staging, table)

    def output(self, address: str, source: Input, overwrite: bool, kind: str, append: bool = False) -> Output:
        if self._is_table(address):
            return TableOutput(self.spark, address, source, overwrite, append, kind)
        return FileOutput(Result(address, source, overwrite, append, kind))

    def record_of(self, address: str) -> dict[str, Any]:
        return table_record(self.spark, address) if could_be_table(address) else record_of(address)


def corpus_of(
    frame: DataFrame, text_column: str | Sequence[str] | None, remembered: Sequence[str], text_optional: bool
) -> SparkCorpus:
    """A caller's DataFrame."""
    if frame.isStreaming:
        raise RsbeError("This looks at a whole corpus, so it takes a batch DataFrame. Only `transform` takes a stream.")
    text = text_columns(user_columns(frame), text_column, remembered, text_optional)
    spread = len(frame.inputFiles()) < 2 * cores(frame.sparkSession)
    return SparkCorpus.of(frame, text, _staging_for_callers, cores(frame.sparkSession) if spread else None)


def frame_of(spark: SparkSession, result: Corpus) -> DataFrame:
    """A result for a caller."""
    return result.named() if isinstance(result, SparkCorpus) else to_spark(spark, result.collect())
