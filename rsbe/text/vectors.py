"""A vocabulary and its first word vectors: from the corpus, a vector file or a Hugging Face encoder."""

import logging
import re
from collections.abc import Callable
from functools import lru_cache
from itertools import compress, islice
from pathlib import Path
from typing import Any

import fsspec
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import eigh

from rsbe.config import Settings
from rsbe.errors import RsbeError
from rsbe.text.reviews import Reviews
from rsbe.text.tokenise import is_token
from rsbe.text.vocabulary import UNKNOWN, Vocabulary

log = logging.getLogger(__name__)

Matrix = NDArray[np.float32]
# A source is its own words, commonest first, and a function from any words to vectors (zero where it has none).
Source = tuple[list[str], Callable[[list[str]], Matrix]]

_SCALE = 0.1  # The root mean square of a vector's entries, whatever its source.
_WINDOW = 3
_CONTEXT_WORDS = 2_000
_FILE_WORDS = 500_000


def initial_vectors(vocabulary: Vocabulary, reviews: Reviews, settings: Settings) -> tuple[Vocabulary, Matrix | None]:
    """Pretrained vectors also fill spare room in the vocabulary. None leaves the network's own random vectors."""
    name, width = settings.vectors, settings.embedding_size
    if name == "random":
        log.info("Word vectors: random.")
        return vocabulary, None
    if name == "corpus":
        log.info("Word vectors: learnt from the training texts. --vectors takes pretrained ones.")
        vectors = _reduce(_association(reviews, len(vocabulary)), width)
    else:
        own_words, embed = _encoder(name.removeprefix("hf:")) if name.startswith("hf:") else _vector_file(name)
        # Lone characters stay out, or an English model would seem to know Chinese.
        spare = (word for word in compress(own_words, is_token(own_words)) if len(word) > 1)
        vocabulary = Vocabulary.of([*vocabulary.words, *spare], settings.vocabulary_size)
        vectors = embed(vocabulary.words)
        found = vectors.any(axis=1)
        log.info("Word vectors: %s, which covers %d of %d words.", name, found.sum(), len(vectors))
        vectors[found] -= vectors[found].mean(axis=0)
        vectors = _reduce(vectors, width)
    return vocabulary, _even_lengths(vectors, np.random.default_rng(settings.seed))


def _association(reviews: Reviews, size: int) -> sparse.csr_matrix:
    """Positive pointwise mutual information between each word and the common words near it."""
    owner = np.repeat(np.arange(len(reviews)), reviews.lengths)
    counts = sparse.csr_matrix((size, size), dtype=np.float32)
    for distance in range(1, _WINDOW + 1):
        together = owner[distance:] == owner[:-distance]
        pairs = reviews.ids[distance:][together], reviews.ids[:-distance][together]
        counts += sparse.csr_matrix((np.full(len(pairs[0]), 1 / distance, np.float32), pairs), (size, size))
    near = (counts + counts.T)[:, :_CONTEXT_WORDS].tocoo()
    word_total = np.bincount(near.row, near.data)
    context_share = np.bincount(near.col, near.data) ** 0.75
    context_share /= context_share.sum()
    near.data = np.maximum(np.log(near.data / (word_total[near.row] * context_share[near.col])), 0)
    return near.tocsr()


def _reduce(rows: Matrix | sparse.csr_matrix, width: int) -> Matrix:
    """The rows on their `width` main axes, or padded with zeros if they have fewer."""
    gram: Any = rows.T @ rows
    size = gram.shape[0]
    _, axes = eigh(gram.toarray() if sparse.issparse(gram) else gram, subset_by_index=(max(size - width, 0), size - 1))
    return np.pad(rows @ axes, ((0, 0), (0, width - axes.shape[1]))).astype(np.float32)


def _even_lengths(vectors: Matrix, rng: np.random.Generator) -> Matrix:
    missing = ~vectors.any(axis=1)
    vectors[missing] = rng.standard_normal((missing.sum(), vectors.shape[1]))
    vectors *= _SCALE / np.sqrt(np.mean(vectors**2, axis=1, keepdims=True))
    vectors[UNKNOWN] = 0
    return vectors


def _vector_file(path: str) -> Source:
    """fastText (.vec, with its header line) or GloVe text, plain or compressed."""
    table: dict[str, Matrix] = {}
    width = 0
    try:
        with fsspec.open(path, "rt", encoding="utf-8-sig", compression="infer") as lines:
            for number, line in enumerate(islice(lines, _FILE_WORDS), 1):
                if not line.strip() or (number == 1 and re.fullmatch(r"\d+\s+\d+\s*", line)):
                    continue
                line = line.rstrip().replace("\t", " ")
                width = width or line.count(" ")
                word, *numbers = line.rsplit(" ", width)  # Some GloVe entries hold spaces.
                vector = np.array(numbers, np.float32)
                if not 0 < width == len(vector) or not np.isfinite(vector).all():
                    raise ValueError(f"line {number} is not a word and {width or 'its'} numbers")
                table.setdefault(word.lower(), vector)
        if not table:
            raise ValueError("it is empty")
    except (OSError, ValueError) as error:
        raise RsbeError(
            f"Cannot read word vectors from {path}: {error}. Give a fastText or GloVe text file, "
            "hf:NAME for a Hugging Face encoder, 'corpus' or 'random'."
        ) from None
    nothing = np.zeros(width, np.float32)
    return list(table), lambda words: np.stack([table.get(word, nothing) for word in words])


@lru_cache(maxsize=1)
def _encoder(name: str) -> Source:
    """A word's vector is the mean of the input embeddings of its pieces."""
    try:
        from huggingface_hub import hf_hub_download
        from safetensors import safe_open
        from tokenizers import Tokenizer
    except ImportError:
        raise RsbeError(f"Vectors from hf:{name} need the extra [hf]: install rsbe with it.") from None

    def fetch(file: str) -> str:
        return str(Path(name, file)) if Path(name).is_dir() else hf_hub_download(name, file)

    try:
        tokenizer = Tokenizer.from_file(fetch("tokenizer.json")).compile()
        with safe_open(fetch("model.safetensors"), "numpy") as weights:
            names = weights.keys()
            [key] = [key for key in names if re.search(r"(word_embeddings|wte|shared|embed_tokens)\.weight$", key)][:1]
            table = weights.get_tensor(key).astype(np.float32)
    except Exception as error:  # The hub and the two Rust readers share no base class.
        raise RsbeError(
            f"Cannot load the input embeddings of {name}: {error}. Give the name or folder of an encoder "
            "that has tokenizer.json and model.safetensors."
        ) from None

    def embed(words: list[str]) -> Matrix:
        pieces = (tokenizer.encode(f" {word}", add_special_tokens=False).ids for word in words)
        return np.stack([table[ids].sum(axis=0) / max(len(ids), 1) for ids in pieces])

    return [tokenizer.decode([piece]).strip() for piece in range(len(table))], embed
