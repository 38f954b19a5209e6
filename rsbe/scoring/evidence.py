"""The sentences that raise a review's score most, measured by removing each."""

from collections.abc import Callable, Sequence
from typing import TypedDict

import numpy as np

from rsbe.arrays import Floats, runs_within
from rsbe.text.sentences import sentence_spans

_SENTENCES_GIVEN = 3
# Each removal costs a pass over the review, so in a longer one neighbouring sentences go together.
_MOST_REMOVALS = 50
_CHARACTERS_AT_ONCE = 2_000_000


class Sentence(TypedDict):
    start: int
    end: int
    rise: float  # in the log-odds of fake_probability
    text: str


def _passages(text: str) -> list[tuple[int, int]]:
    spans = sentence_spans(text)
    size = -(-len(spans) // _MOST_REMOVALS) or 1
    return [(spans[first][0], spans[first : first + size][-1][1]) for first in range(0, len(spans), size)]


def find_evidence(texts: Sequence[str], log_odds: Callable[[list[str]], Floats]) -> list[list[Sentence]]:
    """For each text, its strongest sentence first."""
    passages = [_passages(text) for text in texts]
    # Removing nothing, which comes first, gives the text's own score.
    removals = [(text, *span) for text, spans in zip(texts, passages, strict=True) for span in [(0, 0), *spans]]
    scores = np.zeros(len(removals))
    for run in runs_within(np.array([len(text) for text, _, _ in removals], np.int64), _CHARACTERS_AT_ONCE):
        scores[run] = log_odds([f"{text[:start]} {text[end:]}" for text, start, end in map(removals.__getitem__, run)])
    evidence, first = [], 0
    for text, spans in zip(texts, passages, strict=True):
        rises = (scores[first] - scores[first + 1 : first + 1 + len(spans)]).tolist()
        ranked = sorted(zip(rises, spans, strict=True), reverse=True)[:_SENTENCES_GIVEN]
        evidence.append(
            [
                Sentence(start=start, end=end, rise=rise, text=text[start:end])
                for rise, (start, end) in ranked
                if rise > 0
            ]
        )
        first += 1 + len(spans)
    return evidence
