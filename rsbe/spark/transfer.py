"""Arrow tables between the driver and Spark, with their exact types, on every version and kind of session."""

from collections.abc import Callable, Iterable, Iterator

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import StructType

Batches = Iterator[pa.RecordBatch]
_ROWS_AT_ONCE = 50_000


def spark_schema(schema: pa.Schema) -> StructType:
    """A time without a zone stays without one."""
    return from_arrow_schema(schema, prefer_timestamp_ntz=True)


def arrow_schema(frame: DataFrame) -> pa.Schema:
    return to_arrow_schema(frame.schema)


def _packed(batch: pa.RecordBatch) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema) as writer:
        writer.write_batch(batch)
    return bytes(sink.getvalue())


def to_spark(spark: SparkSession, table: pa.Table) -> DataFrame:
    def unpack(batches: Batches) -> Batches:
        for batch in batches:
            for packed in batch.column(0):
                yield from pa.ipc.open_stream(packed.as_buffer())

    pieces = [(bytearray(_packed(batch)),) for batch in table.combine_chunks().to_batches(_ROWS_AT_ONCE)]
    frame = spark.createDataFrame(pieces, "packed binary").coalesce(max(len(pieces), 1))
    return frame.mapInArrow(unpack, spark_schema(table.schema))


def to_driver(
    frame: DataFrame, schema: pa.Schema, work: Callable[[Batches], Iterable[pa.RecordBatch]] = iter
) -> pa.Table:
    """What `work` makes of the frame's batches on the executors, which has this schema."""

    def pack(batches: Batches) -> Batches:
        for batch in filter(len, work(batches)):
            yield pa.record_batch([pa.array([_packed(batch)])], ["packed"])

    tables = (pa.ipc.open_stream(row[0]).read_all() for row in frame.mapInArrow(pack, "packed binary").collect())
    return pa.concat_tables([schema.empty_table(), *(table.cast(schema) for table in tables)])
