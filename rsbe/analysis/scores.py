"""A corpus's scores: those that it came with, or else new ones."""

import logging
from dataclasses import dataclass

import numpy as np
import polars as pl
import pyarrow as pa

from rsbe.analysis.roles import number
from rsbe.columns import SCORE_COLUMNS, listed, score_prefixes
from rsbe.engines.base import Corpus
from rsbe.errors import RsbeError
from rsbe.io.cells import field_text, joined_text
from rsbe.model.folder import Model

log = logging.getLogger(__name__)

_USUAL_FALSE_ALARM_RATE = 0.02
_ROWS_CHECKED = 200
_TOLERANCE = 0.03  # Probabilities differ by up to 0.01 from one kind of CPU to another.


@dataclass(frozen=True)
class Scores:
    """A staged corpus, and which of its columns and rows hold one model's scores. A corpus without text has none."""

    corpus: Corpus
    prefix: str | None = None
    model_id: str | None = None
    model: Model | None = None  # None where the model that made the scores is not at hand
    other_rows: int = 0  # that other models scored

    @property
    def false_alarm_rate(self) -> float:
        return (self.model and self.model.calibration.false_alarm_rate) or _USUAL_FALSE_ALARM_RATE


def newly_scored(corpus: Corpus, model: Model, prefix: str) -> Scores:
    if not corpus.text_columns:
        return Scores(corpus.staged())
    return Scores(corpus.scored(model, prefix).staged(), prefix, model.id, model)


def spare_prefix(corpus: Corpus) -> str:
    """For scores that reach no output, and so need not ask the user when a name such as `status` is taken."""
    prefix, taken = "", {name.lower() for name in corpus.columns}
    while not taken.isdisjoint(prefix + name for name in SCORE_COLUMNS):
        prefix += "rsbe_"
    return prefix


def find_scores(
    corpus: Corpus,
    model: Model,
    prefix: str | None,
    *,
    must_match: bool,
    text_is_known: bool,
    new_prefix: str | None = None,
    last_id: str | None = None,
) -> Scores:
    """The corpus's own scores under `prefix`, or new ones by `model` if it has none or some rows lack them.

    Unless they `must_match` the model, another model's will do: those of `last_id`, or the only ones there are.
    """
    there = score_prefixes(corpus.columns)
    if not there:
        return newly_scored(corpus, model, spare_prefix(corpus) if new_prefix is None else new_prefix)
    # Where columns will be added, a prefix that names no scores is meant for those alone.
    chooses = prefix is not None and (new_prefix is None or prefix in there)
    found = [each for each in there if each == prefix or not chooses]
    if len(found) != 1:
        raise RsbeError(f"The input's scores have these prefixes: {listed(there)}. Choose one with --prefix.")
    corpus = corpus.staged()
    makers = dict(corpus.fields(model_id=found[0] + "model_id").tally("model_id").iter_rows())
    unscored = makers.pop(None, 0) + makers.pop("", 0)
    if not makers:
        raise RsbeError("No row has scores. Remove the score columns." if unscored else "The input has no rows.")
    others = [] if must_match else [last_id, *(makers if len(makers) == 1 else ())]
    model_id = next((each for each in (model.id, *others) if each and each in makers), None)
    if not model_id:
        raise RsbeError(
            f"Model {model.id} did not make these scores: they are by {', '.join(map(str, list(makers)[:5]))}. "
            "Give the --model, --false-alarm-rate and --prevalence that they were scored with."
        )
    if other_rows := sum(makers.values()) - makers[model_id]:
        log.info("%d rows that other models scored take no part.", other_rows)
    if model_id != model.id:
        log.info("These scores are by model %s, which is not at hand. Its flags are used as they are.", model_id)
    scores = Scores(corpus, found[0], model_id, model if model_id == model.id else None, other_rows)
    if not text_is_known:
        _check_text_was_scored(scores)
    if unscored and scores.model and corpus.text_columns and not other_rows:
        log.info("%d rows have no scores, so the input is scored again.", unscored)
        return newly_scored(corpus.without([found[0] + name for name in SCORE_COLUMNS]), model, found[0])
    if unscored:
        log.warning("%d rows have no scores, so only their behaviour and words are looked at.", unscored)
    return scores


def _check_text_was_scored(scores: Scores) -> None:
    """Refuse text columns that were only guessed, and that the scores did not come from.

    Where no other column holds prose, there is nothing to mistake. Otherwise some rows are scored again.
    """
    corpus, prefix = scores.corpus, scores.prefix
    if not scores.model or prefix is None:
        return
    written = corpus.fields(probability=prefix + "fake_probability", model_id=prefix + "model_id")
    is_scored = (pl.col("probability").str.strip_chars() != "") & (pl.col("model_id") == scores.model_id)
    some = written.map(lambda batch: batch.filter(is_scored).select("row").head(_ROWS_CHECKED)).collect()
    rows = corpus.join(some.sort("row").head(_ROWS_CHECKED), "semi").collect()
    others = [name for name in corpus.columns if name not in corpus.text_columns and _is_prose(rows, name)]
    if not others:
        return
    from rsbe.scoring.scorer import Scorer  # Only now, as torch is slow to import.

    again = Scorer(scores.model).score(joined_text(rows, corpus.text_columns).to_list()).fake_probability
    written_probability = field_text(rows, prefix + "fake_probability").to_frame("probability")
    stored = written_probability.select(number("probability")).to_series().to_numpy()
    ours = again.to_numpy(float, na_value=np.nan)
    agree = np.abs(ours - stored) <= _TOLERANCE * np.minimum(1, 10 * np.maximum(ours, stored))
    if agree.mean() < 0.9:
        raise RsbeError(
            f"These scores were not made from the text in {listed(corpus.text_columns) or 'any usual column'}. "
            "Name the columns that were scored with --text-column (text_column= in Python). "
            f"Others with text: {listed(others)}."
        )


def _is_prose(rows: pa.Table, name: str) -> bool:
    is_ours = name.endswith(("evidence", "reasons"))
    return not is_ours and field_text(rows, name).str.contains(r"\pL+\W+\pL+\W+\pL+|\p{Han}{3}").sum() > 0.1 * len(rows)
