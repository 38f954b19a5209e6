"""Reviews' texts as HTML: readable, with the evidence or the differences between copies marked."""

import re
from collections import Counter
from itertools import pairwise

from markupsafe import Markup, escape

from rsbe.report.findings import Review
from rsbe.text.normalise import unescaped

# Any other markup stays in view, as a link's address may be the evidence.
_LINE_BREAKS = re.compile(r"(?i)(?:</?(?:br|p|div|li|ul|ol) ?/?>\s*)+")
_EMPHASIS = re.compile(r"(?i)</?(?:b|i|u|em|strong)>")
_DATE = re.compile(r"(\d{4}-\d\d-\d\d)")
# These scripts have no spaces, so each character is compared.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+")


def readable(text: str) -> str:
    """The text without line-break tags and entities. A model reads the same words in it."""
    return unescaped(_EMPHASIS.sub("", _LINE_BREAKS.sub("\n", text)))


def with_whole_dates(sentence: str) -> Markup:
    """So that no line breaks inside a date."""
    return _joined(_DATE.split(sentence), "time")


def with_evidence(review: Review) -> Markup:
    return _joined([readable(piece) for piece in _cut(review.text, review.marks)], "mark")


def with_differences(copies: list[Review]) -> list[Markup]:
    """Each text, with the words marked that at most half of the copies have."""
    texts = [readable(review.text) for review in copies]
    words = {text: set(_WORD.findall(text.lower())) for text in texts}
    counts = Counter(word for text in texts for word in words[text])
    shared = {word for word, count in counts.items() if 2 * count > len(texts)}
    marked = {text: _joined(_cut(text, _runs_outside(shared, text)), "ins") for text in words}
    return [marked[text] for text in texts]


def _runs_outside(shared: set[str], text: str) -> list[tuple[int, int]]:
    runs: list[tuple[int, int]] = []
    in_run = False
    for word in _WORD.finditer(text):
        differs = word[0].lower() not in shared
        if differs:
            runs.append((runs.pop()[0] if in_run else word.start(), word.end()))
        in_run = differs
    return runs


def _cut(text: str, spans: list[tuple[int, int]]) -> list[str]:
    """The pieces outside and inside the spans, in turn."""
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    return [text[start:end] for start, end in pairwise(edges)]


def _joined(pieces: list[str], tag: str) -> Markup:
    escaped = map(escape, pieces)
    return Markup("".join(f"<{tag}>{piece}</{tag}>" if turn % 2 else piece for turn, piece in enumerate(escaped)))
