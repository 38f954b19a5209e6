"""As many of a corpus's unlabelled reviews as adapting to it needs."""

import heapq
from collections.abc import Iterable
from itertools import islice
from zlib import crc32

MOST_TEXTS = 30_000


def sample_texts(texts: Iterable[str]) -> list[str]:
    """Distinct texts, chosen by a hash, so that neither their order nor their copies count. Memory is bounded."""
    kept: list[str] = []
    stream = iter(texts)
    while more := list(islice(stream, 4 * MOST_TEXTS)):
        kept = heapq.nsmallest(MOST_TEXTS, {*kept, *more}, lambda text: (crc32(text.encode(errors="replace")), text))
    return kept
