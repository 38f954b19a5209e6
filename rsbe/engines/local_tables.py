"""The tables of the engine for one process: polars frames and Arrow batches in memory."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import polars as pl
import pyarrow as pa

from rsbe.columns import OWN_PREFIX, added_columns, score_names
from rsbe.engines.base import Corpus, Join, Rows, Step, plain_arrow, with_plain_types
from rsbe.io.batches import MALFORMED
from rsbe.io.cells import field_text, joined_text
from rsbe.model.folder import Model
from rsbe.scoring.job import score_schema

_ROWS_PER_BATCH = 50_000
_ROWS_PER_PARTITION = 1_000_000
_THREADS = min(os.cpu_count() or 1, 4)  # Each holds a batch, and Python's lock limits the gain from more.
A = TypeVar("A")
B = TypeVar("B")


def _in_threads(work: Callable[[A], B], items: Iterable[A]) -> Iterator[B]:
    """Like `map`, with only a few items in memory at once."""
    with ThreadPoolExecutor(_THREADS) as pool:
        running: deque[Future[B]] = deque()
        for item in items:
            running.append(pool.submit(work, item))
            if len(running) > _THREADS:
                yield running.popleft().result()
        yield from (each.result() for each in running)


@dataclass(frozen=True)
class LocalRows(Rows):
    frame: pl.DataFrame

    def _applied(self, step: Step, batches: Iterable[pl.DataFrame]) -> "LocalRows":
        results = list(_in_threads(step, batches)) or [step(self.frame.clear())]
        return LocalRows(with_plain_types(pl.concat(results, rechunk=False)))

    def map(self, step: Step) -> Rows:
        return self._applied(step, self.frame.iter_slices(_ROWS_PER_BATCH))

    def by_key(self, key: str, step: Step) -> Rows:
        count = -(-len(self.frame) // _ROWS_PER_PARTITION)
        if count < 2:
            return self._applied(step, [self.frame])
        partition = self.frame[key].hash() % count
        return self._applied(step, (self.frame.filter(partition == number) for number in range(count)))

    def select(self, *names: str) -> Rows:
        return LocalRows(self.frame.select(names))

    def renamed(self, **new_names: str) -> Rows:
        return LocalRows(self.frame.rename(new_names))

    def distinct(self) -> Rows:
        return LocalRows(self.frame.unique())

    def not_null(self, name: str) -> Rows:
        return LocalRows(self.frame.drop_nulls(name))

    def join(self, other: Rows | pl.DataFrame, on: str, how: Join = "inner") -> Rows:
        return LocalRows(self.frame.join(_frame_of(other), on, how))

    def staged(self) -> Rows:
        return self

    def count(self) -> int:
        return len(self.frame)

    def collect(self) -> pl.DataFrame:
        return self.frame

    def ranked(self, order: Mapping[str, bool]) -> Corpus:
        return LocalCorpus.of(self.frame.sort(list(order), descending=list(order.values()), nulls_last=True))


def _frame_of(rows: Rows | pl.DataFrame) -> pl.DataFrame:
    return rows if isinstance(rows, pl.DataFrame) else rows.collect()


@dataclass
class LocalCorpus(Corpus):
    """Arrow batches, which are streamed until the corpus is staged. A row's number is its position."""

    schema: pa.Schema
    batches: Callable[[], Iterable[pa.RecordBatch]]
    text_columns: list[str]

    @staticmethod
    def of(table: pa.Table | pl.DataFrame, text_columns: Iterable[str] = ()) -> "LocalCorpus":
        arrow = plain_arrow(table) if isinstance(table, pl.DataFrame) else table
        return LocalCorpus(arrow.schema, arrow.to_batches, list(text_columns))

    @property
    def columns(self) -> list[str]:
        return [name for name in self.schema.names if not name.startswith(OWN_PREFIX)]

    def collect(self) -> pa.Table:
        return pa.Table.from_batches(self.batches(), self.schema)

    def staged(self) -> "LocalCorpus":
        return LocalCorpus.of(self.collect(), self.text_columns)

    def fields(self, text: bool = False, **fields: str | None) -> Rows:
        table = self.collect()
        columns = {"row": pl.int_range(len(table), eager=True), "malformed": _malformed(table)}
        for name, field in fields.items():
            columns[name] = _spelt(table, field) if field else pl.Series(dtype=pl.String).clear(len(table))
        return LocalRows(pl.DataFrame(columns | ({"text": self._text(table)} if text else {})))

    def _text(self, table: pa.Table | pa.RecordBatch) -> pl.Series:
        """A broken record has no text to score or compare."""
        if not self.text_columns:
            return pl.repeat("", len(table), eager=True)
        return joined_text(table, self.text_columns).set(_malformed(table), "")

    def without(self, columns: Sequence[str]) -> "LocalCorpus":
        table = self.collect()
        kept = [position for position, name in enumerate(table.schema.names) if name not in columns]
        return LocalCorpus.of(table.select(kept), self.text_columns)

    def scored(self, model: Model, prefix: str = "", explain: bool = False) -> "LocalCorpus":
        added, types = added_columns(self.columns, score_names(explain), prefix), score_schema(explain)
        schema = pa.schema([*self.schema, *(field.with_name(name) for field, name in zip(types, added, strict=True))])

        def batches() -> Iterator[pa.RecordBatch]:
            from rsbe.scoring.scorer import Scorer  # Only now, as torch is slow to import.

            scorer = Scorer(model)

            def with_scores(batch: pa.RecordBatch) -> pa.RecordBatch:
                scores = scorer.score(self._text(batch).to_list(), explain)
                scores.loc[_malformed(batch).to_numpy(), "status"] = "malformed"
                return pa.record_batch(
                    [*batch.columns, *pa.RecordBatch.from_pandas(scores, types, False).columns], schema
                )

            return _in_threads(with_scores, self.batches())

        return replace(self, schema=schema, batches=batches)

    def join(self, rows: Rows | pl.DataFrame, how: Join = "left") -> "LocalCorpus":
        table = self.collect()
        joined = pl.DataFrame({"row": np.arange(len(table))}).join(_frame_of(rows), "row", how, maintain_order="left")
        table = table if how == "left" else table.take(joined["row"].to_numpy())
        added = plain_arrow(joined.drop("row"))
        for field, column in zip(added.schema, added.columns, strict=True):
            table = table.append_column(field, column)
        return LocalCorpus.of(table, self.text_columns)


def _spelt(table: pa.Table, field: str) -> pl.Series:
    """A field as text. pandas makes fractions of ids when one is missing, so 12.0 is spelt 12."""
    is_fraction = field in table.schema.names and pa.types.is_floating(table[field].type)
    text = field_text(table, field)
    return text.str.strip_suffix(".0").replace("NaN", None) if is_fraction else text


def _malformed(table: pa.Table | pa.RecordBatch) -> pl.Series:
    if MALFORMED not in table.schema.names:
        return pl.repeat(False, len(table), eager=True)
    return pl.Series(table[MALFORMED].is_valid())
