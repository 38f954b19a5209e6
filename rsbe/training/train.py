"""The one training pipeline: from a split corpus, in memory or in shards, to a calibrated model."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import numpy as np
import safetensors.torch
import torch
from torch import nn

from rsbe.arrays import Floats
from rsbe.calibration.length import Scored, evened, fit_lengths, stand_ins
from rsbe.calibration.probability import calibrate, to_store
from rsbe.calibration.threshold import SITE_BASE_RATE, at_prevalence
from rsbe.config import NetworkConfig, Settings
from rsbe.datasets.corpus import LabelledTokens, SplitCorpus, split_in_memory
from rsbe.datasets.held_out import Shares
from rsbe.datasets.labels import Labelled
from rsbe.datasets.splits import text_numbers
from rsbe.errors import RsbeError
from rsbe.io.paths import StoragePath
from rsbe.kernels.threads import without_spinning_threads
from rsbe.model.card import with_card
from rsbe.model.folder import HeldOut, Model
from rsbe.networks.architectures import build
from rsbe.scoring.forward import log_odds
from rsbe.text import TEXT_RULES
from rsbe.text.reading import Reader
from rsbe.text.tokenise import Tokenised, tokenise
from rsbe.text.vocabulary import known_share, word_counts
from rsbe.training.adapt import adapt
from rsbe.training.checkpoint import Checkpoint
from rsbe.training.learner import Learner, use_fast_scans
from rsbe.training.loop import Feed, fit
from rsbe.training.stages import stages_of
from rsbe.training.start import MakeNetwork, named_network, start
from rsbe.training.workers import WorkerGroup

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Work:
    """What a launcher sends to each worker. The weights go, and come back, through the checkpoint."""

    feed: Feed
    shape: NetworkConfig
    settings: Settings
    checkpoint: Checkpoint

    @without_spinning_threads()
    def __call__(self, workers: WorkerGroup) -> None:
        if not self.checkpoint.place.exists():
            raise RsbeError(f"A worker cannot see {self.checkpoint.place}. Use storage that every node shares.")
        fit(build(self.shape), self.feed, self.settings, workers, self.checkpoint)


Launch = Callable[[Work], None]


@dataclass(frozen=True)
class Trained:
    """A network that is not calibrated yet."""

    shape: NetworkConfig
    network: nn.Module
    reader: Reader
    record: dict[str, Any]

    def log_odds(self, texts: Tokenised) -> Floats:
        return log_odds(self.network, self.reader.read(self.reader.encode(texts)))


def train_model(
    data: Labelled,
    settings: Settings,
    checkpoint_beside: StoragePath | None = None,
    unlabelled: list[str] | None = None,
) -> Model:
    """Train on reviews that are held in memory."""
    texts = tokenise(data.texts, whole=True)
    usable = np.flatnonzero(~texts.too_short)
    if left_out := len(data.texts) - len(usable):
        log.info("Left out %d reviews that are empty or too short to score.", left_out)
    data = data.take(usable)
    weights = np.ones(len(usable)) if data.weights is None else data.weights
    shares = Shares.of(settings, len(usable), int((~data.fake).sum()))
    reviews = LabelledTokens(texts.take(usable), data.fake, weights)
    corpus = split_in_memory(reviews, data.groups, shares, settings, TEXT_RULES)
    corpus = replace(corpus, record={"text_columns": data.text_columns, "from_queue": data.from_queue})
    deciding = data.texts, data.fake.tobytes(), data.groups, weights.tobytes(), unlabelled, settings
    checkpoint = Checkpoint.beside(checkpoint_beside, *deciding) if checkpoint_beside else None
    return train_corpus(corpus, settings, unlabelled, checkpoint)


@without_spinning_threads()
def train_corpus(
    corpus: SplitCorpus,
    settings: Settings,
    unlabelled: list[str] | None = None,
    checkpoint: Checkpoint | None = None,
    launch: Launch | None = None,
) -> Model:
    """Fit, calibrate and, given unlabelled reviews, adapt."""
    trained = train_network(corpus.balanced_for(settings), settings, unlabelled, checkpoint=checkpoint, launch=launch)
    model = _calibrated(trained, corpus.calibration, settings)
    if corpus.record.get(
        "from_queue"
    ):  # Moderators saw the most suspect reviews, so their share of fakes is no site's.
        model = replace(model, calibration=at_prevalence(model.calibration, SITE_BASE_RATE))
    return with_card(model) if unlabelled is None else adapt(model, unlabelled)


def train_network(
    corpus: SplitCorpus,
    settings: Settings,
    unlabelled: list[str] | None = None,
    make: MakeNetwork = named_network,
    checkpoint: Checkpoint | None = None,
    launch: Launch | None = None,
    encoder: dict[str, torch.Tensor] | None = None,
) -> Trained:
    """Fit a network, here or on the workers that `launch` starts.

    `make` may bring a network of its own, and `encoder` first weights in place of the distilled encoder's.
    """
    shape, reader, network = start(corpus, settings, unlabelled, make, encoder)
    feed = Feed(corpus.training, corpus.stopping.read_by(reader))
    if launch and checkpoint:
        if not checkpoint.load():
            checkpoint.save(Learner(network, settings, feed.steps_per_epoch(settings)).state())
        launch(Work(feed, shape, settings, checkpoint))
    with torch.random.fork_rng(devices=[]):  # After a launch this only loads the workers' result.
        progress = fit(network, feed, settings, WorkerGroup(device=settings.device), checkpoint)
    use_fast_scans(network.cpu(), "cpu")  # The linear term and the calibration are fitted there.
    stages_of(settings).finish(network, feed, settings)
    record = {
        **corpus.record,
        "training_rows": len(feed.training),
        "stopping_rows": len(feed.stopping),
        "best_epoch": progress.best_epoch,
        "stopping_losses": progress.losses,
        "reviews_per_second": round(len(feed.training) / progress.last_epoch_seconds),
        "settings": msgspec.to_builtins(settings),
    }
    return Trained(shape, network, reader, record)


def _calibrated(trained: Trained, held_out: LabelledTokens, settings: Settings) -> Model:
    # Copies of one text are one piece of evidence.
    _, distinct = np.unique(2 * text_numbers(held_out.texts.reviews) + held_out.fake, return_index=True)
    held_out, reader = held_out.take(distinct), trained.reader
    rows, encoded = held_out.read_by(reader), reader.encode(held_out.texts)
    scores, honest = log_odds(trained.network, rows.reviews), np.flatnonzero(~rows.fake)
    made_up = stand_ins(rows.reviews.take(honest), reader, np.random.default_rng(settings.seed))
    lines = fit_lengths(
        Scored(scores[honest], rows.reviews.lengths[honest], rows.weights[honest]),
        Scored(log_odds(trained.network, made_up), made_up.lengths, np.ones(len(made_up))),
        settings.false_alarm_rate,
    )
    scores = evened(scores, rows.reviews.lengths, lines)
    genuine, fake = (to_store(scores[side], rows.weights[side]) for side in (~rows.fake, rows.fake))
    stored = HeldOut(genuine, fake, [word_counts(encoded).tolist()])
    calibration = calibrate(stored, known_share(held_out.texts, encoded), settings.false_alarm_rate, lines)
    weights = safetensors.torch.save(trained.network.state_dict())
    return Model(
        trained.shape, calibration, reader.vocabulary.words, weights, trained.record, stored, text_rules=reader.rules
    )
