"""MinHash fingerprints of reviews, and their long first and last sentences."""

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from rsbe.analysis.hashing import stable_hash
from rsbe.arrays import Ints, hash_runs, offsets_of, runs_within
from rsbe.compiled import compiled
from rsbe.text.reviews import Reviews
from rsbe.text.sentences import three_parts
from rsbe.text.tokenise import BY_CHARACTER, WORD_START, split, tokenise_parts

HASHES = 96
# A text of fifteen words has thirteen phrases. Strangers do write the same shorter one.
LEAST_SHARED_PHRASES = 13
_PHRASE_WORDS = 3
_LONG_SENTENCE_WORDS = 10
_WORDS_PER_CHARACTER = 0.4  # in scripts where each character is a token
_CHARACTERS_AT_ONCE = 2_000_000
_MULTIPLIERS = np.random.default_rng(0).integers(2**32, size=HASHES, dtype=np.uint32) | np.uint32(1)

ENDS = {"opening": 0, "closing": 2}  # and their numbers among a review's three parts


@compiled
def _min_hashes(words: Ints, offsets: Ints, multipliers: NDArray[np.uint32]) -> tuple[NDArray[np.uint32], Ints]:
    """Each review's least hash under each multiplier, and how many distinct phrases it has."""
    least = np.full((len(offsets) - 1, len(multipliers)), 2**32 - 1, np.uint32)
    distinct = np.zeros(len(least), np.int64)
    seen_in = np.full(1 << 16, -1, np.int32)  # Small enough for the cache. A rare collision undercounts by one.
    for review in range(len(least)):
        own = least[review]
        for start in range(offsets[review], offsets[review + 1] - _PHRASE_WORDS + 1):
            mixed = 0
            for word in range(start, start + _PHRASE_WORDS):
                mixed = (mixed + words[word]) * 0x1E3779B97F4A7C15
            phrase = np.uint32(mixed >> 32)
            distinct[review] += seen_in[phrase >> 16] != review
            seen_in[phrase >> 16] = review
            for number in range(len(own)):
                own[number] = min(own[number], np.uint32(phrase * multipliers[number]))
    return least, distinct


def fingerprint(reviews: pl.DataFrame, sentences: bool) -> pl.DataFrame:
    """For each distinct `text` that is long enough to be in a campaign: `text_id`, `phrases` and `signature`.

    With `sentences`, which are a third of the work, also its long `opening` and `closing` and a hash of each.
    """
    texts = reviews["text"].unique()
    texts = texts.filter(texts.str.len_bytes() >= 2 * LEAST_SHARED_PHRASES)
    runs = runs_within(texts.str.len_bytes().to_numpy().astype(np.int64), _CHARACTERS_AT_ONCE)
    return pl.concat(_fingerprint(texts.gather(run), sentences) for run in runs)


def _fingerprint(written: pl.Series, sentences: bool) -> pl.DataFrame:
    parts = split(written, three_parts if sentences else lambda text: (text, "", ""))
    texts = tokenise_parts(parts)
    words: Reviews = texts.reviews.keep_tokens(texts.starting_with(WORD_START)[texts.reviews.ids])
    hashes = stable_hash(texts.tokens).to_numpy()
    least, distinct = _min_hashes(hashes[words.ids], offsets_of(words.lengths), _MULTIPLIERS)
    characters = words.count(texts.starting_with(BY_CHARACTER)[words.ids]) / np.maximum(words.lengths, 1)
    words_per_token = 1 - characters * (1 - _WORDS_PER_CHARACTER)

    # The high bits of a least hash are mostly zero, so the low ones are kept.
    signatures = pa.FixedSizeBinaryArray.from_buffers(
        pa.binary(2 * HASHES), len(written), [None, pa.py_buffer(least.astype(np.uint16))]
    )
    columns = {
        "text_id": stable_hash(written),
        "phrases": distinct * words_per_token,
        "signature": pl.Series(signatures.cast(pa.binary())),
    }
    for end, part in ENDS.items() if sentences else ():
        ids, lengths = words.part(part)
        short = (lengths * words_per_token < _LONG_SENTENCE_WORDS) | (lengths == words.lengths)
        columns[end] = parts.gather_every(3, part).str.strip_chars().set(pl.Series(short), None)
        columns[f"{end}_id"] = hash_runs(hashes[ids], lengths)
    return pl.DataFrame(columns).filter(pl.col("phrases") >= LEAST_SHARED_PHRASES)
