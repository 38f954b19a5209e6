"""Keep a DataFrame that will be used more than once."""

import uuid
from contextlib import suppress

from pyspark.errors import AnalysisException, PySparkException
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import NullType

from rsbe.errors import RsbeError
from rsbe.io.paths import StoragePath
from rsbe.spark.session import first_lines, is_connect
from rsbe.spark.tables import table_writer


class Staging:
    """Classic Spark keeps rows on its executors. Spark Connect may not, so there they are written and read again.

    They go into `folder` if there is one, or else into tables in `schema` or the current one, until `clear`.
    """

    def __init__(self, folder: StoragePath | None = None, schema: str | None = None) -> None:
        self._folder, self._prefix = folder, f"{schema}." if schema else ""
        self._tables: list[tuple[DataFrame, str]] = []

    def keep(self, frame: DataFrame) -> DataFrame:
        spark = frame.sparkSession
        if not is_connect(spark):
            return frame.localCheckpoint()
        # No file format stores a column that has no type.
        untyped = [each.name for each in frame.schema if each.dataType == NullType()]
        stored = frame.withColumns(dict.fromkeys(untyped, F.lit(None).cast("string"))) if untyped else frame
        name = f"rsbe_staged_{uuid.uuid4().hex[:12]}"
        if self._folder:
            stored.write.parquet((self._folder / name).for_spark)
            return spark.read.schema(stored.schema).parquet((self._folder / name).for_spark_to_read)
        self._tables.append((frame, self._prefix + name))
        try:
            table_writer(stored).saveAsTable(self._prefix + name)
        except AnalysisException as error:
            raise RsbeError(
                f"On Spark Connect, rsbe keeps its working rows in tables, and cannot create one: {first_lines(error)} "
                "Make a schema that you may write to the current one, as in spark.sql('USE my_schema')."
            ) from None
        return spark.table(self._prefix + name)

    def clear(self) -> None:
        while self._tables:
            frame, name = self._tables.pop()
            with suppress(PySparkException):  # The session may have ended.
                frame.sparkSession.sql(f"DROP TABLE IF EXISTS {name}")
