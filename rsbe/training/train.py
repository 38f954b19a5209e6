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

from rsbe.arrays import Flags, Floats, Ints
from rsbe.calibration.probability import calibrate, to_store
from rsbe.config import NetworkConfig, Settings
from rsbe.datasets.batches import Examples, shuffled_batches
from rsbe.datasets.held_out import held_out_shares
from rsbe.datasets.labels import Labelled
from rsbe.datasets.splits import hold_out, inseparable, text_numbers
from rsbe.io.paths import StoragePath
from rsbe.model.card import write_card
from rsbe.model.folder import HeldOut, Model
from rsbe.networks.plus import RsbePlus
from rsbe.scoring.forward import log_odds
from rsbe.text.tokenise import Tokenised, tokenise
from rsbe.text.vocabulary import Vocabulary, known_share, word_counts
from rsbe.training.adapt import adapt
from rsbe.training.checkpoint import Checkpoint
from rsbe.training.loop import Feed, fit
from rsbe.training.ngrams import fit_ngrams
from rsbe.training.start import named_network, start
from rsbe.training.workers import WorkerGroup

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trained:
    """A network that is not calibrated yet."""

    shape: NetworkConfig
    network: nn.Module
    vocabulary: Vocabulary
    record: dict[str, Any]
    stopping: Examples

    def log_odds(self, texts: Tokenised) -> Floats:
        return log_odds(self.network, self.vocabulary.encode(texts))

    def calibrated(self, held_out: Examples, known: Floats, settings: Settings, unlabelled: list[str] | None) -> Model:
        # Copies of one text are one piece of evidence.
        _, distinct = np.unique(2 * text_numbers(held_out.reviews) + held_out.fake, return_index=True)
        rows = held_out.take(distinct)
        scores = log_odds(self.network, rows.reviews)
        genuine, fake = (to_store(scores[side], rows.weights[side]) for side in (~rows.fake, rows.fake))
        stored = HeldOut(genuine, fake, [word_counts(rows.reviews).tolist()])
        calibration = calibrate(stored, known[distinct], settings.false_alarm_rate)
        weights = safetensors.torch.save(self.network.state_dict())
        record = {**self.record, "settings": msgspec.to_builtins(settings)}
        model = Model(self.shape, calibration, self.vocabulary.words, weights, record, stored)
        model = replace(model, card=write_card(model))
        return model if unlabelled is None else adapt(model, unlabelled)


def train_model(
    data: Labelled,
    settings: Settings,
    checkpoint_beside: StoragePath | None = None,
    unlabelled: list[str] | None = None,
) -> Model:
    corpus, weights = tokenise(data.texts), np.ones(len(data.fake)) if data.weights is None else data.weights
    units = inseparable(corpus.reviews, data.groups)
    usable = np.flatnonzero(~corpus.too_short)
    if left_out := len(units) - len(usable):
        log.info("Left out %d reviews that are empty or too short to score.", left_out)
    corpus, fake, units, weights = corpus.take(usable), data.fake[usable], units[usable], weights[usable]

    calibration_share, _ = held_out_shares(settings, len(fake), int((~fake).sum()))
    rest, held_out = hold_out(fake, units, calibration_share, settings.seed)
    deciding = data.texts, data.fake.tobytes(), data.groups, weights.tobytes(), unlabelled, settings
    checkpoint = Checkpoint.beside(checkpoint_beside, *deciding) if checkpoint_beside else None
    trained = train_network(
        corpus.take(rest), fake[rest], units[rest], settings, weights[rest], unlabelled, checkpoint=checkpoint
    )
    texts = corpus.take(held_out)
    examples = Examples(trained.vocabulary.encode(texts), fake[held_out], weights[held_out])
    trained.record["text_columns"] = data.text_columns
    return trained.calibrated(examples, known_share(texts, examples.reviews), settings, unlabelled)


def train_network(
    corpus: Tokenised,
    fake: Flags,
    units: Ints,
    settings: Settings,
    weights: Floats | None = None,
    unlabelled: list[str] | None = None,
    make: Callable[[NetworkConfig, Vocabulary, Examples], nn.Module] = named_network,
    checkpoint: Checkpoint | None = None,
) -> Trained:
    """Train on these reviews, less the share that decides when to stop. `make` may bring a network of its own."""
    _, stopping_share = held_out_shares(settings, len(fake), int((~fake).sum()))
    training, stopping = hold_out(fake, units, stopping_share, settings.seed + 1)
    texts, examples = corpus.take(training), Examples(corpus.reviews, fake, weights).rescaled(settings.balance_classes)
    own_words = Vocabulary.build(texts, settings.vocabulary_size)
    learnt = replace(examples.take(training), reviews=own_words.encode(texts))
    shape, vocabulary, network = start(
        own_words, learnt.reviews, settings, unlabelled, lambda size, words: make(size, words, learnt)
    )
    held_out = replace(examples.take(stopping), reviews=vocabulary.encode(corpus.take(stopping)))
    feed = Feed(lambda rng: shuffled_batches(learnt, settings, rng), len(learnt), held_out, lambda: learnt)
    return Trained(shape, network, vocabulary, fit_here(network, feed, settings, checkpoint), held_out)


def fit_here(network: nn.Module, feed: Feed, settings: Settings, checkpoint: Checkpoint | None) -> dict[str, Any]:
    """Do whatever training is left in this process, and give the record of the whole run."""
    with torch.random.fork_rng(devices=[]):
        progress = fit(network, feed, settings, WorkerGroup(device=settings.device), checkpoint)
    if isinstance(network.cpu(), RsbePlus):
        fit_ngrams(network, Examples.concatenate([feed.sample(), feed.stopping]), settings)  # type: ignore[arg-type]
    return {
        "training_rows": feed.rows,
        "stopping_rows": len(feed.stopping),
        "best_epoch": progress.best_epoch,
        "stopping_losses": progress.losses,
        "reviews_per_second": round(feed.rows / progress.last_epoch_seconds),
    }
