"""The first weights that ship with the package. starter/distil.py makes them."""

import logging
from functools import cache
from pathlib import Path

import msgspec
import numpy as np
import safetensors.torch
from torch import Tensor

from rsbe.config import Settings
from rsbe.text.reviews import Reviews
from rsbe.text.vectors import Matrix
from rsbe.text.vocabulary import UNKNOWN, Vocabulary

log = logging.getLogger(__name__)

FOLDER = Path(__file__).parents[1] / "distilled"
WEIGHTS, VOCABULARY = "weights.safetensors", "vocabulary.json"
_LEAST_KNOWN_TOKENS = 0.8


@cache
def load_distilled() -> tuple[Vocabulary, dict[str, Tensor]]:
    words = msgspec.json.decode((FOLDER / VOCABULARY).read_bytes(), type=list[str])
    return Vocabulary(words), safetensors.torch.load_file(FOLDER / WEIGHTS)


def distilled_start(
    own_words: Vocabulary, reviews: Reviews, settings: Settings
) -> tuple[Vocabulary, Matrix, dict[str, Tensor]] | None:
    """The vocabulary, filled up with English, its vectors and the encoder's weights. None where they do not fit."""
    english, weights = load_distilled()
    table, encoder = weights["words.weight"], {name: weights[name] for name in weights if name != "words.weight"}
    sizes = table.shape[1], weights["directions.0.state.weight"].shape[1]
    if (settings.embedding_size, settings.hidden_size) != sizes:
        log.info("The distilled weights are for embedding_size %d and hidden_size %d.", *sizes)
        return None
    if (known := np.mean(english.ids_of(own_words.words)[reviews.ids] != UNKNOWN)) < _LEAST_KNOWN_TOKENS:
        log.info("The distilled weights are for English, and know only %.0f%% of these tokens.", 100 * known)
        return None
    log.info("Word vectors and encoder: distilled from RoBERTa.")
    vocabulary = Vocabulary.of([*own_words.words, *english.words], settings.vocabulary_size)
    return vocabulary, table.float().numpy()[english.ids_of(vocabulary.words)], encoder
