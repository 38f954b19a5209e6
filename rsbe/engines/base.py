"""What an engine provides: reading, writing, and two kinds of table.

A `Corpus` is the user's table, with every column as it came. `Rows` are the few plain columns that an analysis works
on. An analysis is a chain of steps, each a function from one polars frame to another, which the engine calls.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import polars as pl
import polars.selectors as cs
import pyarrow as pa

from rsbe.io.address import Input
from rsbe.model.folder import Model

Step = Callable[[pl.DataFrame], pl.DataFrame]
Join = Literal["inner", "left", "semi", "anti"]
# From the tally of the rows that were written, to the record of the run.
Describe = Callable[[pl.DataFrame], dict[str, Any]]


def with_plain_types(frame: pl.DataFrame) -> pl.DataFrame:
    """The frame with its counts as signed integers, as Spark has no others."""
    return frame.with_columns(cs.unsigned_integer().cast(pl.Int64))


def plain_arrow(frame: pl.DataFrame) -> pa.Table:
    """The frame with the string and list types that Spark and older readers know."""

    def plain(kind: pa.DataType) -> pa.DataType:
        if pa.types.is_large_list(kind):
            return pa.list_(plain(kind.value_type))
        return {pa.large_string(): pa.string(), pa.large_binary(): pa.binary(), pa.null(): pa.string()}.get(kind, kind)

    table = with_plain_types(frame).to_arrow()
    return table.cast(pa.schema(field.with_type(plain(field.type)) for field in table.schema))


def counted(frame: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    """Each combination of these columns' values in a frame, with its number of `rows`."""
    return frame.group_by(names).len("rows") if names else frame.select(rows=pl.len())


def summed(counts: pl.DataFrame) -> pl.DataFrame:
    """Several results of `counted` as one."""
    names, rows = counts.drop("rows").columns, pl.col("rows").sum().cast(pl.Int64)
    return counts.group_by(names).agg(rows).sort(names) if names else counts.select(rows)


class Rows(ABC):
    """A table in no particular order. A step must give the same columns for any input, an empty one too."""

    @abstractmethod
    def map(self, step: Step) -> "Rows":
        """Call the step on any batches of the rows."""

    @abstractmethod
    def by_key(self, key: str, step: Step) -> "Rows":
        """Call the step on batches that hold all the rows of each of their keys. A null key may be in any batch."""

    @abstractmethod
    def select(self, *names: str) -> "Rows": ...

    @abstractmethod
    def renamed(self, **new_names: str) -> "Rows": ...

    @abstractmethod
    def distinct(self) -> "Rows": ...

    @abstractmethod
    def not_null(self, name: str) -> "Rows":
        """The rows that have a value in this column."""

    @abstractmethod
    def join(self, other: "Rows | pl.DataFrame", on: str, how: Join = "inner") -> "Rows":
        """A join on one column. Null keys match nothing."""

    @abstractmethod
    def staged(self) -> "Rows":
        """The same rows, worked out now and kept, for when they are used more than once."""

    @abstractmethod
    def count(self) -> int: ...

    @abstractmethod
    def collect(self) -> pl.DataFrame: ...

    @abstractmethod
    def ranked(self, order: Mapping[str, bool]) -> "Corpus":
        """A result, sorted by these columns. Each says whether its highest value comes first."""

    def tally(self, *names: str) -> pl.DataFrame:
        """Each combination of these columns' values, with its number of `rows`."""
        return summed(self.select(*names).map(lambda batch: counted(batch, names)).collect())


class Corpus(ABC):
    """A table of the user's, or a result. Its rows have numbers, which rise in the order of the input."""

    text_columns: list[str]

    @property
    @abstractmethod
    def columns(self) -> list[str]: ...

    @abstractmethod
    def staged(self) -> "Corpus":
        """The same table, read now and kept. Only then are its rows' numbers sure to stay the same."""

    @abstractmethod
    def fields(self, text: bool = False, **fields: str | None) -> Rows:
        """Each row's number as `row`, whether it is `malformed`, these fields as strings and, if asked, its `text`."""

    @abstractmethod
    def without(self, columns: Sequence[str]) -> "Corpus": ...

    @abstractmethod
    def scored(self, model: Model, prefix: str = "", explain: bool = False) -> "Corpus":
        """With the score columns added."""

    @abstractmethod
    def join(self, rows: Rows | pl.DataFrame, how: Join = "left") -> "Corpus":
        """Joined by `row`, so with the other columns of `rows` added, or with some rows left out."""

    @abstractmethod
    def collect(self) -> pa.Table:
        """In order, with the working columns that a writer needs."""


class Output(ABC):
    """Where a result will go, whole or not at all. Making one refuses a target that must stay."""

    appending: bool  # whether it holds an earlier result to add to

    @abstractmethod
    def write(
        self, corpus: Corpus, describe: Describe, tallied: Sequence[str] = (), earlier: "Earlier | None" = None
    ) -> dict[str, Any]:
        """Write the corpus after what stays of an earlier result. Gives the record, which also has the new `rows`."""


@dataclass(frozen=True)
class Earlier:
    """An earlier result, and the `row` numbers of those in it that the new rows replace."""

    corpus: Corpus
    replaced: Rows


class Engine(ABC):
    """What reads and writes for one command."""

    @abstractmethod
    def read(self, source: Input) -> Corpus: ...

    @abstractmethod
    def output(self, address: str, source: Input, overwrite: bool, kind: str, append: bool = False) -> Output: ...

    @abstractmethod
    def record_of(self, address: str) -> dict[str, Any]:
        """The settings and counts of the run that wrote a result. Any other input has none."""
