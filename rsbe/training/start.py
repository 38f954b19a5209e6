"""A network with its vocabulary and first weights."""

from collections.abc import Callable

import msgspec
import numpy as np
import torch
from torch import nn

from rsbe.config import NetworkConfig, Settings
from rsbe.datasets.batches import Examples
from rsbe.datasets.corpus import SplitCorpus
from rsbe.networks.architectures import build
from rsbe.text.reading import Reader
from rsbe.text.reviews import Reviews
from rsbe.text.tokenise import Tokenised, tokenise
from rsbe.text.vectors import Matrix, initial_vectors
from rsbe.text.vocabulary import Vocabulary, known_share
from rsbe.training.adapt import check_enough
from rsbe.training.initialise import initialise
from rsbe.training.stages import stages_of

_LEAST_KNOWN_SHARE = 0.5
MakeNetwork = Callable[[NetworkConfig, Vocabulary, Examples], nn.Module]


def named_network(shape: NetworkConfig, *_: object) -> nn.Module:
    return build(shape)


def start(
    corpus: SplitCorpus,
    settings: Settings,
    unlabelled: list[str] | None = None,
    make: MakeNetwork = named_network,
    own_encoder: dict[str, torch.Tensor] | None = None,
) -> tuple[NetworkConfig, Reader, nn.Module]:
    """The network's sizes, its reader and the network. Words may be added after the corpus's own, whose ids stay."""
    own, sample, stages = corpus.reader, corpus.training.sample(), stages_of(settings)
    room = settings if corpus.may_add_words else msgspec.structs.replace(settings, vocabulary_size=len(own.vocabulary))
    pretrained = stages.pretrained(own.vocabulary, sample.reviews, room) if settings.vectors == "distilled" else None
    vocabulary, vectors, encoder = pretrained or (*_vectors(own, sample.reviews, room, unlabelled), {})
    reader = Reader(vocabulary, own.rules)
    if unlabelled is not None:  # Now, and not when the training is done.
        check_enough(len(_in_the_language(unlabelled, reader).reviews))
    shape = shape_of(settings, len(vocabulary))
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(settings.seed)
        network = make(shape, vocabulary, sample)
        initialise(network, vectors)
        network.load_state_dict(own_encoder or encoder, strict=False)
        stages.begin(network, sample.reviews)
    return shape, reader, network


def _vectors(
    reader: Reader, reviews: Reviews, settings: Settings, unlabelled: list[str] | None
) -> tuple[Vocabulary, Matrix | None]:
    words = reader.vocabulary
    if settings.vectors == "distilled":
        settings = msgspec.structs.replace(settings, vectors="corpus")
    if unlabelled and settings.vectors != "random":
        texts = _in_the_language(unlabelled, reader)  # Or the model would seem to know another.
        theirs = Vocabulary.build(texts, settings.vocabulary_size)
        words = Vocabulary.of([*words.words, *theirs.words], settings.vocabulary_size)
        reviews = Reviews.concatenate([reviews, words.encode(texts)])
    return initial_vectors(words, reviews, settings)


def _in_the_language(unlabelled: list[str], reader: Reader) -> Tokenised:
    texts = tokenise(unlabelled, reader.rules)
    return texts.take(
        np.flatnonzero(~texts.too_short & (known_share(texts, reader.encode(texts)) >= _LEAST_KNOWN_SHARE))
    )


def shape_of(settings: Settings, words: int) -> NetworkConfig:
    shape = NetworkConfig(**{name: getattr(settings, name) for name in NetworkConfig.__struct_fields__})
    # The stacks' paper gives the embedding its full size, however few words there are.
    return shape if shape.is_stack else msgspec.structs.replace(shape, vocabulary_size=words)
