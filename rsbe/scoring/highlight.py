"""Evidence as highlighted HTML, for notebooks and the report."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd
from markupsafe import Markup

_LONGEST_RUN = 700
_ROWS_SHOWN = 50
_MARK = Markup('<mark style="background:rgba(255,176,0,{:.2f});color:inherit" title="+{:.2f} log-odds">{}</mark>')
_ROW = Markup('<tr><th>{}</th><td>{}</td><td style="text-align:left;white-space:pre-line" dir="auto">{}</td></tr>')


def shortened(text: str, longest: int = _LONGEST_RUN) -> str:
    return text if len(text) <= longest else f"{text[: longest // 2]} […] {text[-longest // 2 :]}"


def highlighted(text: str, evidence: Iterable[Mapping[str, Any]]) -> Markup:
    """The stronger a sentence, the deeper its colour. Markup escapes whatever is put into it."""
    sentences = sorted(evidence, key=lambda sentence: sentence["start"])
    strongest, pieces, done = max((sentence["rise"] for sentence in sentences), default=1), [], 0
    for sentence in sentences:
        start, end, rise = sentence["start"], sentence["end"], sentence["rise"]
        pieces += [
            shortened(text[done:start]),
            _MARK.format(0.15 + 0.4 * rise / strongest, rise, shortened(text[start:end])),
        ]
        done = end
    return Markup().join([*pieces, shortened(text[done:])])


class Explanations(pd.DataFrame):
    """A DataFrame that a notebook shows as highlighted text."""

    @property
    def _constructor(self) -> type["Explanations"]:
        return Explanations

    def _repr_html_(self) -> str | None:
        if not {"text", "evidence", "fake_probability", "flagged", "status"} <= set(self.columns):
            return super()._repr_html_()  # type: ignore[no-any-return]
        rows = [
            _ROW.format(
                label, _verdict(row), highlighted(str(row.text), row.evidence if isinstance(row.evidence, list) else ())
            )
            for label, row in self.head(_ROWS_SHOWN).iterrows()
        ]
        more = f"<p>The first {_ROWS_SHOWN} of {len(self):,} reviews.</p>" if len(self) > _ROWS_SHOWN else ""
        # The classes keep a notebook from typesetting what stands between two prices as mathematics.
        return f'<table class="tex2jax_ignore mathjax_ignore">{Markup().join(rows)}</table>{more}'


def _verdict(row: pd.Series) -> str:
    if pd.isna(row.fake_probability):
        return str(row.status)
    return f"{row.fake_probability:.2f}, {'flagged' if row.flagged else 'not flagged'}"
