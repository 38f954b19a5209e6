"""From a table to texts, labels and groups."""

import logging
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from decimal import Decimal, InvalidOperation

import numpy as np
import pandas as pd

from rsbe.arrays import Flags, Floats, Ints
from rsbe.columns import USUAL_LABEL, WEIGHT, find_column, simplified, text_columns, usual_column
from rsbe.errors import RsbeError
from rsbe.io.formulas import restored

log = logging.getLogger(__name__)

_MEANS_FAKE = {"deceptive", "fake", "spam"}
_MEANS_GENUINE = {"genuine", "truthful", "real"}


@dataclass(frozen=True)
class Labelled:
    texts: list[str]
    fake: Flags
    groups: list[object] | None = None
    weights: Floats | None = None  # how many of the corpus's reviews each stands for
    sampled_by: frozenset[str] = frozenset()  # the models whose scores a sample was drawn by
    text_columns: list[str] = field(default_factory=list)  # where the texts were read from
    from_queue: bool = False  # moderators' decisions, which are no sample of the site

    def take(self, rows: Ints) -> "Labelled":
        groups = self.groups and [self.groups[row] for row in rows]
        weights = None if self.weights is None else self.weights[rows]
        return replace(
            self, texts=[self.texts[row] for row in rows], fake=self.fake[rows], groups=groups, weights=weights
        )


@dataclass(frozen=True)
class LabelledColumns:
    text: list[str]
    label: str
    group: str | None
    weight: str | None
    model: str | None

    @staticmethod
    def find(
        columns: Sequence[str], text: str | Sequence[str] | None, label: str | None, group: str | None
    ) -> "LabelledColumns":
        return LabelledColumns(
            text_columns(columns, text),
            find_column(columns, label) if label else usual_column(columns, USUAL_LABEL, "label"),
            find_column(columns, group) if group else None,
            weight := weight_column(columns),
            "model_id" if weight and "model_id" in columns else None,
        )

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.text, self.label, *filter(None, [self.group, self.weight, self.model])]))

    def read(self, table: pd.DataFrame, fake_label: object) -> Labelled:
        weights = None
        if self.weight:
            table, weights = _labelled_part(table, self.label, self.weight)
        cells = {name: _strings(table[name]) for name in self.names}
        pieces = (map(restored, cells[name]) if self.weight else cells[name] for name in self.text)
        texts = [" ".join(parts) for parts in zip(*pieces, strict=True)]
        plain = {value: plain_label(value) for value in set(cells[self.label])}
        labels = [plain[value] for value in cells[self.label]]
        # A sample in which every review proved genuine is a finding, not a mistake.
        all_genuine = self.weight and len(set(labels)) == 1 and labels[0] in _MEANS_GENUINE
        chosen = None if all_genuine else choose_fake_label(Counter(labels), self.label, fake_label)
        groups: list[object] | None = [group.strip() or None for group in cells[self.group]] if self.group else None
        return Labelled(
            texts,
            np.array([label == chosen for label in labels], bool),
            groups,
            weights,
            frozenset(cells.get(self.model or "", ())),
            self.text,
        )


def weight_column(columns: Sequence[str]) -> str | None:
    return next((name for name in columns if simplified(name) == simplified(WEIGHT)), None)


def _labelled_part(table: pd.DataFrame, label: str, weight: str) -> tuple[pd.DataFrame, Floats]:
    """A sample need not be finished: its labelled rows also stand for the others that have their weight."""
    written = pd.Series(_strings(table[weight]), dtype=object)
    weights = pd.to_numeric(written.str.replace(",", "."), "coerce").astype(float)
    if len(faults := written[~(np.isfinite(weights) & (weights > 0))]):
        raise RsbeError(
            f"{weight!r} must hold numbers above 0, and {len(faults):,} are not, such as {faults.iloc[0]!r}."
        )
    done = pd.Series([bool(value.strip()) for value in _strings(table[label])], dtype=bool)
    share = done.groupby(weights).transform("mean")
    if len(untouched := weights[share == 0]):
        raise RsbeError(
            f"No row whose {weight!r} is {untouched.iloc[0]:g} has a label in {label!r}. Label some of them."
        )
    if not done.all():
        log.info("Left out %d rows without a label. The estimates take them to be like the others.", (~done).sum())
    return table[done.to_numpy()], (weights / share)[done].to_numpy()


def _strings(column: pd.Series) -> list[str]:
    return ["" if missing else str(value) for value, missing in zip(column.tolist(), column.isna(), strict=True)]


def plain_label(value: object) -> str:
    """One spelling for `Deceptive` and ` deceptive`, and one for `TRUE`, `1` and `1.0`."""
    label = str(value).strip().casefold()
    with suppress(InvalidOperation):
        if abs(number := Decimal(label.replace(",", "."))) < 1e9 and number == int(number):
            return str(int(number))
    return {"true": "1", "false": "0"}.get(label, label)


def choose_fake_label(counts: Counter[str], column: str, wanted: object) -> str:
    """The plain label that marks a fake, once the counts show exactly two classes."""
    found = ", ".join(f"{label!r} ({count:,})" for label, count in counts.most_common(8)) or "nothing"
    if counts[""]:
        raise RsbeError(f"The label in {column!r} is empty in {counts['']:,} rows. Label those rows, or remove them.")
    if len(counts) != 2:
        problem = "more than two values" if len(counts) > 2 else "only one class" if counts else "no rows"
        raise RsbeError(f"{column!r} has {problem}: {found}. It must hold one value for fake and one for genuine.")
    if wanted is not None:
        candidates = {plain_label(wanted)}
    else:  # In a column named `label`, 1 could mean either.
        candidates = _MEANS_FAKE | ({"1", "yes"} if simplified(column).removeprefix("is") in _MEANS_FAKE else set())
    if len(matches := candidates & counts.keys()) != 1:
        problem = "Which label marks a fake?" if wanted is None else f"No row has the label {wanted!r}."
        raise RsbeError(f"{problem} {column!r} holds {found}. Name one with --fake-label (fake_label= in Python).")
    return matches.pop()
