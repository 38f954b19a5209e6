"""Sums over windows of days, for many products or accounts at once."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from rsbe.arrays import Floats, Ints

_DAYS_APART = 1_000_000  # between one group's days and the next's, so that no window reaches across


@dataclass(frozen=True)
class Window:
    """For each row of a timeline, a range of its rows."""

    starts: Ints
    stops: Ints

    @property
    def rows(self) -> Ints:
        return self.stops - self.starts

    def sum(self, values: pl.Series) -> Floats:
        """Nulls count as 0. The sums are in thousandths, and so exact, whatever else is in the batch."""
        thousandths = (values.cast(pl.Float64).fill_null(0).to_numpy() * 1_000).round().astype(np.int64)
        totals = np.concatenate([[0], np.cumsum(thousandths)])
        sums: Floats = (totals[self.stops] - totals[self.starts]) / 1_000
        return sums


class Timeline:
    """Rows that are sorted by their group, and then by `day`. Those without a day come first, on a day of their own."""

    def __init__(self, rows: pl.DataFrame, *group: str) -> None:
        numbers = rows.select(pl.struct(group).rle_id()).to_series().to_numpy().astype(np.int64)
        self.days: Ints = rows["day"].fill_null(-_DAYS_APART // 4).to_numpy().astype(np.int64)
        self._moments = numbers * _DAYS_APART + self.days

    def window(self, first: int, last: int) -> Window:
        """The group's rows from `first` to `last` days after each row, both included."""
        moments = self._moments
        return Window(np.searchsorted(moments, moments + first), np.searchsorted(moments, moments + last, "right"))
