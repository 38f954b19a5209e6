"""Whether a corpus reads like the reviews that a model was calibrated on."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from scipy.spatial.distance import jensenshannon

from rsbe.arrays import Ints
from rsbe.model.folder import Model
from rsbe.text.tokenise import tokenise
from rsbe.text.vocabulary import UNKNOWN, Vocabulary, word_counts

SCHEMA = pa.schema({"counts": pa.list_(pa.int64())})
# In bits. docs/report.md says which corpora fall on which side.
_MOST_DIVERGENCE = 0.04
_MOST_UNKNOWN_WORDS = 0.15
_MOST_UNKNOWN_LANGUAGE = 0.1


def count_words(batches: Iterator[pa.RecordBatch], words: list[str]) -> Iterator[pa.RecordBatch]:
    vocabulary = Vocabulary(words)
    for batch in batches:
        counts = word_counts(vocabulary.encode(tokenise(batch.column(0).to_pylist())))
        yield pa.RecordBatch.from_pydict({"counts": [counts]}, SCHEMA)


def divergence(ours: Ints, theirs: Ints) -> float:
    """Jensen and Shannon's, less what two samples of one corpus would show by chance."""
    by_chance = np.count_nonzero(ours + theirs) * (1 / ours.sum() + 1 / theirs.sum()) / (8 * np.log(2))
    return float(jensenshannon(ours, theirs, 2) ** 2 - by_chance)


def differences(model: Model, counts: Ints, unknown_language_share: float) -> list[str]:
    """Each way in which the corpus is unlike the model's, as a sentence."""
    found = []
    if unknown_language_share > _MOST_UNKNOWN_LANGUAGE:
        found.append(f"{unknown_language_share:.0%} of its reviews are in a language that the model does not know.")
    if not counts.any():
        return found
    if model.held_out:
        bits = min(divergence(np.array(kind), counts) for kind in model.held_out.word_counts)
        if bits > _MOST_DIVERGENCE:
            found.append(f"It uses other words: the divergence is {bits:.3f} bits, and the limit {_MOST_DIVERGENCE}.")
    elif (unknown := counts[UNKNOWN] / counts.sum()) > _MOST_UNKNOWN_WORDS:
        found.append(f"The model does not know {unknown:.0%} of its words.")
    return found
