"""Whether a corpus reads like the reviews that a model was calibrated on."""

import numpy as np
from scipy.special import rel_entr

from rsbe.arrays import Ints
from rsbe.model.folder import Model
from rsbe.text.tokenise import tokenise
from rsbe.text.vocabulary import UNKNOWN, Vocabulary, word_counts

# In bits. docs/queue.md says which corpora fall on which side.
_MOST_DIVERGENCE = 0.04
_MOST_UNKNOWN_WORDS = 0.15
_MOST_UNKNOWN_LANGUAGE = 0.1


def divergence(ours: Ints, theirs: Ints) -> float:
    """Jensen and Shannon's in bits, less what two samples of one corpus would show by chance."""
    one, other = ours / ours.sum(), theirs / theirs.sum()
    measured = sum(rel_entr(each, (one + other) / 2).sum() for each in (one, other)) / 2
    by_chance = np.count_nonzero(ours + theirs) * (1 / ours.sum() + 1 / theirs.sum()) / 8
    return float((measured - by_chance) / np.log(2))


def compare(model: Model, texts: list[str], unknown_language_share: float) -> tuple[float | None, list[str]]:
    """The divergence of these texts' words from the model's, and a sentence for each way in which they are unlike."""
    counts, bits, found = word_counts(Vocabulary(model.words).encode(tokenise(texts))), None, []
    if unknown_language_share > _MOST_UNKNOWN_LANGUAGE:
        found.append(f"{unknown_language_share:.0%} of its reviews are in a language that the model does not know.")
    if counts.any() and model.held_out and model.held_out.word_counts:
        bits = round(min(divergence(np.array(kind), counts) for kind in model.held_out.word_counts), 4)
        if bits > _MOST_DIVERGENCE:
            found.append("Its wording differs from that of the reviews that the model learnt from.")
    elif (unknown := counts[UNKNOWN] / max(counts.sum(), 1)) > _MOST_UNKNOWN_WORDS:
        found.append(f"The model does not know {unknown:.0%} of its words.")
    return bits, found
