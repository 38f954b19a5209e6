"""A caller's pandas or Spark DataFrame as a corpus, and results as the same kind of frame."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeVar, cast

import pandas as pd
import pyarrow as pa

from rsbe.columns import refuse_own_names, text_columns
from rsbe.engines.base import Corpus
from rsbe.engines.local_tables import LocalCorpus
from rsbe.errors import RsbeError
from rsbe.io.cells import to_json

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

Frame = TypeVar("Frame", pd.DataFrame, "DataFrame")
_NULLABLE = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}


def is_frame(value: object) -> bool:
    return isinstance(value, pd.DataFrame) or hasattr(type(value), "sparkSession")


def corpus_of(
    frame: "pd.DataFrame | DataFrame",
    text_column: str | Sequence[str] | None,
    remembered: Sequence[str] = (),
    text_optional: bool = False,
) -> Corpus:
    if not is_frame(frame):
        raise RsbeError(f"This takes a pandas or Spark DataFrame, not a {type(frame).__name__}.")
    if not isinstance(frame, pd.DataFrame):
        from rsbe.spark import engine

        return engine.corpus_of(frame, text_column, remembered, text_optional)
    names = list(map(str, frame.columns))
    if len(set(names)) < len(names):
        raise RsbeError(f"The frame has two columns of one name: {names}.")
    refuse_own_names(names, "The frame")
    table = pa.table([_as_arrow(column) for _, column in frame.items()], names)
    return LocalCorpus.of(table, text_columns(names, text_column, remembered, text_optional))


def _as_arrow(column: pd.Series) -> pa.Array:
    """Only to be read: results are joined to the caller's own columns."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object).infer_objects()
    if isinstance(column.dtype, pd.PeriodDtype | pd.IntervalDtype):
        column = column.astype("string")
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        column = column.dt.tz_localize(None)  # The day is taken as written.
    try:
        return pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError, UnicodeError):  # Values of several types, or half an emoji.
        spelt = (to_json(value) if isinstance(value, dict | list) else str(value) for value in column)
        return pa.array([text.encode(errors="ignore") for text in spelt], pa.string(), mask=column.isna().to_numpy())


def like(frame: Frame, result: Corpus) -> Frame:
    """A result as the kind of frame that the caller gave."""
    if not isinstance(frame, pd.DataFrame):
        from rsbe.spark import engine

        return engine.frame_of(frame.sparkSession, result)
    return cast("Frame", result.collect().to_pandas())


def with_added(frame: Frame, result: Corpus) -> Frame:
    """The caller's frame with the columns that a result added to it. A pandas frame keeps its index and types."""
    if not isinstance(frame, pd.DataFrame):
        return like(frame, result)
    added = result.collect().select(result.columns[len(frame.columns) :]).to_pandas(types_mapper=_NULLABLE.get)
    return cast("Frame", frame.assign(**{name: column.array for name, column in added.items()}))
