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
from rsbe.columns import (
    LABEL_SOURCE,
    SAMPLE_ID,
    USUAL_LABEL,
    WEIGHT,
    find_column,
    simplified,
    text_columns,
    usual_column,
)
from rsbe.errors import RsbeError
from rsbe.io.formulas import restored

log = logging.getLogger(__name__)

_MEANS_FAKE = {"deceptive", "fake", "spam"}
_MEANS_GENUINE = {"genuine", "truthful", "real"}
UNSURE = "unsure"  # a label that counts as none
QUEUE = "queue"  # in LABEL_SOURCE


@dataclass(frozen=True)
class Labelled:
    """Reviews and their labels."""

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
    """The columns of a labelled table."""

    text: list[str]
    label: str
    group: str | None
    weight: str | None
    model: str | None
    sample: str | None = None
    source: str | None = None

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
            SAMPLE_ID if weight and SAMPLE_ID in columns else None,
            LABEL_SOURCE if LABEL_SOURCE in columns else None,
        )

    @property
    def names(self) -> list[str]:
        optional = self.group, self.weight, self.model, self.sample, self.source
        return list(dict.fromkeys([*self.text, self.label, *filter(None, optional)]))

    def read(self, table: pd.DataFrame, fake_label: object) -> Labelled:
        """Rows marked unsure are left out. So are rows with no label, in a sample or in moderators' decisions."""
        from_queue = bool(self.source) and QUEUE in map(plain_label, set(_strings(table[self.source])))
        ours = bool(self.weight) or from_queue  # rsbe wrote the file, and a person filled it in
        written = _strings(table[self.label])
        plain = {value: plain_label(value) for value in set(written)}
        done = np.array([plain[value] not in missing_labels(ours) for value in written], bool)
        if not done.all():
            log.info("Left out %d rows that have no label, or are marked unsure.", (~done).sum())
        weights = self._weights(table, self.weight, done) if self.weight else None
        cells = {name: _strings(table[name][done]) for name in self.names}
        pieces = (map(restored, cells[name]) if ours else cells[name] for name in self.text)
        texts = [" ".join(parts) for parts in zip(*pieces, strict=True)]
        labels = [plain[value] for value in cells[self.label]]
        # That every review proved genuine, or every queued one fake, is a finding and not a mistake.
        only = labels[0] if len(set(labels)) == 1 else None
        if ours and only in _MEANS_GENUINE:
            chosen = None
        elif from_queue and only in _MEANS_FAKE:
            chosen = only
        else:
            chosen = choose_fake_label(Counter(labels), self.label, fake_label)
        groups: list[object] | None = [group.strip() or None for group in cells[self.group]] if self.group else None
        return Labelled(
            texts,
            np.array([label == chosen for label in labels], bool),
            groups,
            weights,
            frozenset(cells.get(self.model or "", ())),
            self.text,
            from_queue,
        )

    def _weights(self, table: pd.DataFrame, weight: str, done: Flags) -> Floats:
        """A sample need not be finished: its labelled rows also stand for the others that have their weight."""
        written = pd.Series(_strings(table[weight]), dtype=object)
        weights = pd.to_numeric(written.str.replace(",", "."), "coerce").astype(float)
        if len(faults := written[~(np.isfinite(weights) & (weights > 0))]):
            raise RsbeError(
                f"{weight!r} must hold numbers above 0, and {len(faults):,} are not, such as {faults.iloc[0]!r}."
            )
        samples = pd.Series(_strings(table[self.sample]) if self.sample else "", weights.index, dtype=object)
        labelled = pd.Series(done)
        share = labelled.groupby([samples, weights]).transform("mean")
        if len(untouched := weights[share == 0]):
            raise RsbeError(
                f"No row whose {weight!r} is {untouched.iloc[0]:g} has a label in {self.label!r}. Label some of them."
            )
        # Each sample's weights add up to its corpus. Samples of one corpus share that, by their numbers of labels.
        corpus_size = weights.groupby(samples).transform("sum").round()
        own_part = labelled.groupby(samples).transform("sum") / labelled.groupby(corpus_size).transform("sum")
        pooled: Floats = (weights / share * own_part)[done].to_numpy()
        return pooled


def missing_labels(may_be_unfinished: bool) -> set[str]:
    """The plain labels whose rows are left out. Elsewhere an empty label is a mistake."""
    return {UNSURE, ""} if may_be_unfinished else {UNSURE}


def weight_column(columns: Sequence[str]) -> str | None:
    return next((name for name in columns if simplified(name) == simplified(WEIGHT)), None)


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
