"""The scoring job in this process, for files that would be done before Spark had started."""

import time
import uuid
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from rsbe.columns import added_columns, text_columns
from rsbe.errors import RsbeError
from rsbe.io.address import Input
from rsbe.io.batches import MALFORMED, joined_texts
from rsbe.io.parquet import count_rows
from rsbe.io.paths import StoragePath
from rsbe.io.results import Result
from rsbe.io.write import ROW
from rsbe.scoring.job import STATUSES, Job, Summary, score_schema

_MOST_BYTES = 40_000_000
_MOST_PARQUET_ROWS = 200_000
# Spark would write these back as they are.
_PLAIN_TYPES = {
    *(pa.string(), pa.large_string(), pa.bool_(), pa.date32(), pa.timestamp("us"), pa.timestamp("us", "UTC")),
    *(pa.int8(), pa.int16(), pa.int32(), pa.int64(), pa.float32(), pa.float64()),
}


@dataclass(frozen=True)
class SmallInput:
    address: str
    schema: pa.Schema
    batches: Iterator[pa.RecordBatch]
    text_columns: list[str]

    @staticmethod
    def open(source: Input) -> "SmallInput | None":
        """None for an input that is large, or whose types or folders only Spark's rules cover."""
        if not source.sources or source.size > _MOST_BYTES:
            return None
        if not source.is_plain_parquet:
            table = source.open()
            batches = (batch for number in range(len(source.sources)) for batch in table.batches(number))
            found = SmallInput(source.address, table.schema, batches, table.text_columns)
        else:
            [first, *others], schema = source.sources, source.parquet_schemas[0].remove_metadata()
            if (
                others
                or first.partitions
                or not set(schema.types) <= _PLAIN_TYPES
                or len(set(schema.names)) < len(schema)
            ):
                return None
            if count_rows(first.place) > _MOST_PARQUET_ROWS:
                return None
            names = text_columns(schema.names, source.options.text_columns)
            found = SmallInput(source.address, schema, _parquet_batches(first.place), names)
        kinds = {found.schema.field(name).type for name in found.text_columns}
        return found if kinds <= {pa.string(), pa.large_string()} else None


def _parquet_batches(file: StoragePath) -> Iterator[pa.RecordBatch]:
    try:
        with file.open() as stream:
            yield from pq.ParquetFile(stream).iter_batches(2_000)
    except (OSError, ValueError) as error:
        raise RsbeError(f"Cannot read {file}: {error}") from None


def score(source: SmallInput, result: Result, job: Job) -> Summary:
    added = added_columns(source.schema.names, job.names, job.prefix)
    from rsbe.scoring.scorer import Scorer  # After the checks, as torch is slow to import.

    started, scorer, scores_schema = time.perf_counter(), Scorer(job.model), score_schema(job.explain)
    fields = [*source.schema, *map(pa.Field.with_name, scores_schema, added), pa.field(ROW, pa.int64())]
    names = [field.name for field in fields if not field.name.startswith("_rsbe_")]
    whole = pa.schema(field.with_type(pa.string()) if field.type == pa.large_string() else field for field in fields)
    stored = whole if result.is_text else pa.schema(map(whole.field, names))
    counts = Counter(dict.fromkeys(("rows", "flagged", *STATUSES), 0))

    def write_parts(folder: StoragePath) -> dict[str, Any]:
        folder.make_folder()
        with (
            (folder / f"part-00000-{uuid.uuid4()}.parquet").open("wb") as file,
            pq.ParquetWriter(file, stored) as writer,
        ):
            for batch in source.batches:
                broken = batch[MALFORMED].is_valid().to_pylist() if MALFORMED in whole.names else [False] * len(batch)
                rows = zip(joined_texts(batch, source.text_columns), broken, strict=True)
                scores = scorer.score(["" if is_broken else text for text, is_broken in rows], job.explain)
                scores.loc[broken, "status"] = "malformed"
                numbers = pa.array(counts["rows"] + np.arange(len(batch)))
                columns = [*batch.columns, *pa.Table.from_pandas(scores, scores_schema, False).columns, numbers]
                writer.write_table(pa.table(columns, schema=whole).select(stored.names))
                counts.update(Counter(scores.status), rows=len(batch), flagged=int(scores.flagged.sum()))
        (folder / "_SUCCESS").write(b"")  # Spark writes one, and schedulers wait for it.
        return job.record(source.address, source.text_columns) | counts

    result.write(names, write_parts)
    return Summary(counts, time.perf_counter() - started, str(result.target), job.model)
