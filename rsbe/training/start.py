"""A network with its vocabulary and first weights."""

from collections.abc import Callable

import msgspec
import numpy as np
import torch
from torch import nn

from rsbe.config import NetworkConfig, Settings
from rsbe.networks.architectures import build
from rsbe.networks.plus import RsbePlus
from rsbe.text.reviews import Reviews
from rsbe.text.tokenise import Tokenised, tokenise
from rsbe.text.vectors import Matrix, initial_vectors
from rsbe.text.vocabulary import Vocabulary, known_share
from rsbe.training.adapt import check_enough
from rsbe.training.distilled import distilled_start
from rsbe.training.initialise import initialise, start_head

_LEAST_KNOWN_SHARE = 0.5


def named_network(shape: NetworkConfig, *_: object) -> nn.Module:
    return build(shape)


def start(
    own_words: Vocabulary,
    reviews: Reviews,
    settings: Settings,
    unlabelled: list[str] | None = None,
    make: Callable[[NetworkConfig, Vocabulary], nn.Module] = named_network,
) -> tuple[NetworkConfig, Vocabulary, nn.Module]:
    """Words may be added after the corpus's own, whose ids stay as they are."""
    distilled = distilled_start(own_words, reviews, settings) if settings.vectors == "distilled" else None
    vocabulary, vectors, encoder = distilled or (*_vectors(own_words, reviews, settings, unlabelled), {})
    if unlabelled is not None:  # Now, and not when the training is done.
        check_enough(len(_in_the_language(unlabelled, vocabulary).reviews))
    shape = shape_of(settings, len(vocabulary))
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(settings.seed)
        network = make(shape, vocabulary)
        initialise(network, vectors)
        network.load_state_dict(encoder, strict=False)
        if isinstance(network, RsbePlus):
            start_head(network, reviews)
    return shape, vocabulary, network


def _vectors(
    words: Vocabulary, reviews: Reviews, settings: Settings, unlabelled: list[str] | None
) -> tuple[Vocabulary, Matrix | None]:
    if settings.vectors == "distilled":
        settings = msgspec.structs.replace(settings, vectors="corpus")
    if unlabelled and settings.vectors != "random":
        texts = _in_the_language(unlabelled, words)  # Or the model would seem to know another.
        theirs = Vocabulary.build(texts, settings.vocabulary_size)
        words = Vocabulary.of([*words.words, *theirs.words], settings.vocabulary_size)
        reviews = Reviews.concatenate([reviews, words.encode(texts)])
    return initial_vectors(words, reviews, settings)


def _in_the_language(unlabelled: list[str], words: Vocabulary) -> Tokenised:
    texts = tokenise(unlabelled)
    return texts.take(
        np.flatnonzero(~texts.too_short & (known_share(texts, words.encode(texts)) >= _LEAST_KNOWN_SHARE))
    )


def shape_of(settings: Settings, words: int) -> NetworkConfig:
    shape = NetworkConfig(**{name: getattr(settings, name) for name in NetworkConfig.__struct_fields__})
    # The stacks' paper gives the embedding its full size, however few words there are.
    return shape if shape.is_stack else msgspec.structs.replace(shape, vocabulary_size=words)
