"""What a scoring job was asked for, and how it went, wherever it runs."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pyarrow as pa

from rsbe.calibration.threshold import adjusted
from rsbe.columns import score_names
from rsbe.model.folder import Model

STATUSES = ("ok", "truncated", "empty", "too_short", "unknown_language", "malformed", "boilerplate")
_SENTENCE = pa.struct({"start": pa.int32(), "end": pa.int32(), "rise": pa.float64(), "text": pa.string()})


def score_schema(explain: bool) -> pa.Schema:
    types = pa.float64(), pa.bool_(), pa.string(), pa.string(), pa.list_(_SENTENCE)
    return pa.schema(zip(score_names(explain), types, strict=False))


@dataclass(frozen=True)
class Job:
    saved_model: Model
    prefix: str = ""
    explain: bool = False
    false_alarm_rate: float | None = None
    prevalence: float | None = None

    @cached_property
    def model(self) -> Model:
        return adjusted(self.saved_model, self.false_alarm_rate, self.prevalence)

    @property
    def names(self) -> list[str]:
        return score_names(self.explain)

    def record(self, address: str, text_columns: list[str]) -> dict[str, Any]:
        options = {"false_alarm_rate": self.false_alarm_rate, "prevalence": self.prevalence}
        return {"input": address, "text_columns": text_columns, "model_id": self.model.id, **options}


@dataclass(frozen=True)
class Summary:
    counts: Mapping[str, int]  # rows, flagged and each status
    seconds: float
    output: str
    model: Model

    def __str__(self) -> str:
        counts = self.counts
        rows, scored = counts["rows"], counts["ok"] + counts["truncated"]
        lines = [
            f"Wrote {rows:,} rows to {self.output} in {self.seconds:.1f} s ({rows / self.seconds:,.0f} rows/s).",
            f"Flagged: {counts['flagged']:,} of {scored:,} scored ({counts['flagged'] / max(scored, 1):.1%}). "
            f"Model {self.model.id} flags {self.model.calibration.false_alarm_rate:.1%} of genuine reviews like those "
            "it was trained on, and may flag more of others.",
            "Status: " + (", ".join(f"{name} {counts[name]:,}" for name in STATUSES if counts[name]) or "no rows"),
        ]
        if counts["unknown_language"]:
            lines.append(
                "This model knows too few of the words in the unknown_language rows. For another language, train on "
                "labelled reviews in it: rsbe train --input FILE --output DIR --label-column NAME --fake-label VALUE"
            )
        return "\n".join(lines)
