"""From labelled texts to a calibrated model, in steps that training from shards shares."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import numpy as np
import safetensors.torch
import torch
from torch import nn

from rsbe.config import Network, Settings
from rsbe.models.architectures import build
from rsbe.scoring.model import Model
from rsbe.scoring.run import log_odds
from rsbe.storage import Place
from rsbe.text.reviews import Flags, Floats, Ints, Reviews
from rsbe.text.tokenise import Tokenised, tokenise
from rsbe.text.vectors import initial_vectors
from rsbe.text.vocabulary import Vocabulary
from rsbe.training.batches import Examples, shuffled_batches
from rsbe.training.calibration import calibrate
from rsbe.training.card import write_card
from rsbe.training.checkpoint import Checkpoint
from rsbe.training.initialise import initialise
from rsbe.training.labels import Labelled
from rsbe.training.loop import Feed, fit
from rsbe.training.shares import held_out_shares
from rsbe.training.splits import hold_out, inseparable, text_numbers
from rsbe.training.team import Team

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trained:
    """A network that is not calibrated yet."""

    shape: Network
    network: nn.Module
    vocabulary: Vocabulary
    record: dict[str, Any]
    stopping: Examples

    def log_odds(self, texts: Tokenised) -> Floats:
        return log_odds(self.network, self.vocabulary.encode(texts))

    def calibrated(self, held_out: Examples, known_share: Floats, settings: Settings) -> Model:
        # Copies of one text are one piece of evidence.
        _, distinct = np.unique(2 * text_numbers(held_out.reviews) + held_out.fake, return_index=True)
        rows = held_out.take(distinct)
        scores = log_odds(self.network, rows.reviews)
        calibration = calibrate(scores, rows.fake, known_share[distinct], settings.false_alarm_rate)
        weights = safetensors.torch.save(self.network.state_dict())
        record = {**self.record, "settings": msgspec.to_builtins(settings)}
        model = Model(self.shape, calibration, self.vocabulary.words, weights, record)
        return replace(model, card=write_card(model))


def _named_network(shape: Network, *_: object) -> nn.Module:
    return build(shape)


def train_model(data: Labelled, settings: Settings, checkpoint_beside: Place | None = None) -> Model:
    corpus = tokenise(data.texts)
    units = inseparable(corpus.reviews, data.groups)
    usable = np.flatnonzero(~corpus.too_short)
    if left_out := len(units) - len(usable):
        log.info("Left out %d reviews that are empty or too short to score.", left_out)
    corpus, fake, units = corpus.take(usable), data.fake[usable], units[usable]

    calibration_share, _ = held_out_shares(settings, len(fake), int((~fake).sum()))
    rest, held_out = hold_out(fake, units, calibration_share, settings.seed)
    deciding = data.texts, data.fake.tobytes(), data.groups, settings
    checkpoint = Checkpoint.beside(checkpoint_beside, *deciding) if checkpoint_beside else None
    trained = train_network(corpus.take(rest), fake[rest], units[rest], settings, checkpoint=checkpoint)
    texts, vocabulary = corpus.take(held_out), trained.vocabulary
    return trained.calibrated(
        Examples(vocabulary.encode(texts), fake[held_out]), vocabulary.known_share(texts), settings
    )


def train_network(
    corpus: Tokenised,
    fake: Flags,
    units: Ints,
    settings: Settings,
    make: Callable[[Network, Vocabulary, Examples], nn.Module] = _named_network,
    checkpoint: Checkpoint | None = None,
) -> Trained:
    """Train on these reviews, less the share that decides when to stop. `make` may bring a network of its own."""
    _, stopping_share = held_out_shares(settings, len(fake), int((~fake).sum()))
    training, stopping = hold_out(fake, units, stopping_share, settings.seed + 1)
    texts = corpus.take(training)
    own_words = Vocabulary.build(texts, settings.vocabulary_size)
    learnt = Examples(own_words.encode(texts), fake[training])
    shape, vocabulary, network = start(
        own_words, learnt.reviews, settings, lambda size, words: make(size, words, learnt)
    )
    held_out = Examples(vocabulary.encode(corpus.take(stopping)), fake[stopping])
    feed = Feed(lambda rng: shuffled_batches(learnt, settings, rng), len(learnt), held_out)
    return Trained(shape, network, vocabulary, fit_here(network, feed, settings, checkpoint), held_out)


def start(
    own_words: Vocabulary,
    reviews: Reviews,
    settings: Settings,
    make: Callable[[Network, Vocabulary], nn.Module] = _named_network,
) -> tuple[Network, Vocabulary, nn.Module]:
    """A network with its first weights. Pretrained vectors may add words after the corpus's own."""
    vocabulary, vectors = initial_vectors(own_words, reviews, settings)
    shape = shape_of(settings, len(vocabulary))
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(settings.seed)
        network = make(shape, vocabulary)
        initialise(network, vectors)
    return shape, vocabulary, network


def fit_here(network: nn.Module, feed: Feed, settings: Settings, checkpoint: Checkpoint | None) -> dict[str, Any]:
    """Do whatever training is left in this process, and give the record of the whole run."""
    with torch.random.fork_rng(devices=[]):
        progress = fit(network, feed, settings, Team(device=settings.device), checkpoint)
    network.cpu()
    return {
        "training_rows": feed.rows,
        "stopping_rows": len(feed.stopping),
        "best_epoch": progress.best_epoch,
        "stopping_losses": progress.losses,
        "reviews_per_second": round(feed.rows / progress.last_epoch_seconds),
    }


def shape_of(settings: Settings, words: int) -> Network:
    shape = Network(**{name: getattr(settings, name) for name in Network.__struct_fields__})
    # The stacks' paper gives the embedding its full size, however few words there are.
    return shape if shape.is_stack else msgspec.structs.replace(shape, vocabulary_size=words)
