"""Which columns say what a review is of, whose it is, its rating and its date, and what their values mean."""

import json
import logging
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from heapq import nlargest

import polars as pl

from rsbe.analysis.dates import is_day_first, read_date, without_time
from rsbe.analysis.ratings import Scale, read_ratings
from rsbe.columns import DATE_ORDERS, ROLE_OPTIONS, USUAL_ROLES, VAGUE_NAMES, field_path, find_field, simplified
from rsbe.engines.base import Corpus
from rsbe.errors import RsbeError
from rsbe.model.folder import Model

log = logging.getLogger(__name__)

_IDENTIFYING_KEYS = "id steamid userid reviewerid authorid productid asin sku username displayname name".split()
_VALUES_TRIED_FIRST = 500


@dataclass(frozen=True)
class Roles:
    """A column or dotted path for each role. Before `found_in`, None asks for a usual name and '' for no column."""

    product: str | None = None
    reviewer: str | None = None
    rating: str | None = None
    date: str | None = None
    date_order: str | None = None
    id: str | None = None

    @staticmethod
    def of_options(options: Mapping[str, str | None]) -> "Roles":
        """From keywords such as `product_column`."""
        if unknown := set(options) - set(ROLE_OPTIONS):
            raise RsbeError(f"There is no option {unknown.pop()!r}. The columns' are: {', '.join(ROLE_OPTIONS)}.")
        return Roles(**{name.removesuffix("_column"): value for name, value in options.items()})

    def or_as_in(self, model: Model, columns: Sequence[str]) -> "Roles":
        """For the roles that are not named, the columns that a model learnt risk from, where the table has them."""
        remembered: dict[str, str] = model.training.get("roles", {})
        there = {role: name for role, name in remembered.items() if field_path(columns, name)[0] in columns}
        return replace(self, **{role: name for role, name in there.items() if getattr(self, role) is None})

    def found_in(self, columns: Sequence[str], roles: Iterable[str] = USUAL_ROLES) -> "Roles":
        if self.date_order not in (None, *DATE_ORDERS):
            raise RsbeError(f"The date order is {' or '.join(DATE_ORDERS)}, not {self.date_order!r}.")
        found: dict[str, str | None] = {}
        for role in roles:
            if (wanted := getattr(self, role)) is not None:
                found[role] = find_field(columns, wanted) if wanted else None
            else:
                usual = (name for each in USUAL_ROLES[role] for name in columns if simplified(name) == each)
                found[role] = next(usual, None)
        return Roles(**found, date_order=self.date_order)


@dataclass(frozen=True)
class Values:
    """A corpus's roles, and the meaning of each date and rating that it holds."""

    roles: Roles
    dates: Mapping[str, date] = field(default_factory=dict)
    ratings: Mapping[str, float | None] = field(default_factory=dict)
    scale: Scale = field(default_factory=Scale)

    def read(self, written: pl.DataFrame) -> pl.DataFrame:
        """The rows with `product` and `reviewer` trimmed, and `rating`, `stars` and `day` as numbers."""
        day = without_time(filled("date")).replace_strict(self.dates, default=None, return_dtype=pl.Date)
        rating = filled("rating").replace_strict(self.ratings, default=None, return_dtype=pl.Float64)
        return written.with_columns(
            filled("product"),
            filled("reviewer"),
            rating=rating.cast(pl.Float64),
            day=day.cast(pl.Date).cast(pl.Int32),
        ).with_columns(stars=self.scale.as_stars(pl.col("rating")))


def filled(name: str) -> pl.Expr:
    """A text column without the spaces around its values, and null where it is blank."""
    return pl.col(name).str.strip_chars().replace("", None)


def number(name: str) -> pl.Expr:
    """A text column as numbers, also with a spreadsheet's decimal comma. Anything else is null."""
    return filled(name).str.replace(",", ".").cast(pl.Float64, strict=False)


def survey_roles(corpus: Corpus, wanted: Roles) -> Values:
    """Find the roles' columns, and read each distinct date and rating once. The log says what was and was not found."""
    found = wanted.found_in(corpus.columns)
    fields = {role: getattr(found, role) for role in ("product", "reviewer", "rating", "date")}
    counts: dict[str, dict[str, int]] = {role: {} for role in fields}
    if any(fields.values()):
        distinct = corpus.fields(False, **fields).select(*fields).map(_distinct_values).collect()
        for role, value, rows in distinct.group_by("role", "value").sum().sort("value").iter_rows():
            counts[role][value] = rows
    for role in ("product", "reviewer"):
        if counts[role]:
            found = replace(found, **{role: _identifying_field(role, fields[role], min(counts[role]))})
    values = Values(found)
    for role, read in (("rating", _with_ratings), ("date", _with_dates)):
        try:
            values = read(values, counts[role]) if fields[role] else values
        except _Unreadable:
            if getattr(wanted, role) or simplified(fields[role]) not in VAGUE_NAMES:
                raise
            values = replace(values, roles=replace(values.roles, **{role: None}))
    for role in USUAL_ROLES:
        if column := getattr(values.roles, role):
            log.info("The %s is in the column %r.", role, column)
        elif getattr(wanted, role) is None and role != "id":
            log.info("Found no %s column. If there is one, name it with --%s-column.", role, role)
    return values


class _Unreadable(RsbeError):
    """Most of a column's values are not what its role needs."""


def _distinct_values(batch: pl.DataFrame) -> pl.DataFrame:
    """Every rating and date with its count, and one example of a product or reviewer that is a nested object."""
    values = {
        "rating": filled("rating"),
        "date": without_time(filled("date")),
        **{role: pl.col(role).filter(pl.col(role).str.starts_with('{"')).min() for role in ("product", "reviewer")},
    }
    return pl.concat(
        batch.select(value=value)
        .drop_nulls()
        .group_by("value")
        .len("rows")
        .select(pl.lit(role).alias("role"), pl.all())
        for role, value in values.items()
    )


def _identifying_field(role: str, column: str, example: str) -> str:
    """The path to the id inside a nested column, whose other fields change from review to review."""
    keys: list[str] = []
    with suppress(ValueError):
        keys = list(json.loads(example))
    if not keys:
        return column
    if usual := [key for each in _IDENTIFYING_KEYS for key in keys if simplified(key) == each]:
        return f"{column}.{usual[0]}"
    raise RsbeError(
        f"The column {column!r} holds objects with the fields {keys}. Name the one that identifies the {role}, as in "
        f"--{role}-column {column}.{keys[0]} ({role}_column= in Python)."
    )


def _with_ratings(values: Values, counts: Mapping[str, int]) -> Values:
    ratings, scale = read_ratings(counts)
    _check_readable("rating", values.roles.rating, counts, ratings)
    return replace(values, ratings=ratings, scale=scale)


def _with_dates(values: Values, counts: Mapping[str, int]) -> Values:
    column, order = values.roles.date, values.roles.date_order
    day_first = order == "day-first" if order else is_day_first(counts, str(column))
    # Reading a date is slow, so a column of something else is refused on its commonest values.
    commonest = {text: counts[text] for text in nlargest(_VALUES_TRIED_FIRST, counts, counts.__getitem__)}
    tried = counts if any(read_date(text, day_first) for text in commonest) else commonest
    dates = {text: day for text in tried if (day := read_date(text, day_first))}
    _check_readable("date", column, counts, dates)
    return replace(values, dates=dates)


def _check_readable(role: str, column: str | None, counts: Mapping[str, int], read: Mapping[str, object]) -> None:
    unread = [text for text in counts if text not in read]
    rows, faults = sum(counts.values()), sum(counts[text] for text in unread)
    if 2 * faults > rows:
        raise _Unreadable(
            f"{faults:,} of the {rows:,} values in {column!r} are not {role}s, such as {unread[0][:60]!r}. "
            f"Name another column with --{role}-column, or none with --{role}-column ''."
        )
    if faults:
        log.warning(
            "%d values in %r are not %ss, such as %r, and count as missing.", faults, column, role, unread[0][:60]
        )
