"""The one training loop, for one worker or many."""

import logging
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn
from tqdm import tqdm

from rsbe.config import Settings
from rsbe.datasets.batches import Examples, shuffled_batches
from rsbe.datasets.corpus import TrainingRows
from rsbe.errors import RsbeError
from rsbe.scoring.forward import log_odds
from rsbe.training.checkpoint import Checkpoint
from rsbe.training.learner import Learner, Progress
from rsbe.training.workers import ALONE, WorkerGroup

log = logging.getLogger(__name__)

# On a small corpus, an epoch is too few steps to tell a slow start from the end of learning.
_LEAST_PATIENCE_IN_STEPS = 150


@dataclass(frozen=True)
class Feed:
    """What a run trains on. Every worker gets the same global batches, and draws its own dropout."""

    training: TrainingRows
    stopping: Examples

    def steps_per_epoch(self, settings: Settings) -> int:
        return -(-len(self.training) // settings.batch_size)

    def batches(self, settings: Settings, rng: np.random.Generator, workers: WorkerGroup = ALONE) -> Iterator[Examples]:
        """One epoch."""
        for window in self.training.windows(rng, settings.batch_size, workers.read_in_turns):
            yield from shuffled_batches(window, settings, rng)


def fit(
    network: nn.Module,
    feed: Feed,
    settings: Settings,
    workers: WorkerGroup = ALONE,
    checkpoint: Checkpoint | None = None,
) -> Progress:
    """Train `network`, and leave in it the averaged weights of its best epoch."""
    steps = feed.steps_per_epoch(settings)
    learner = Learner(network, settings, steps, workers)
    if checkpoint and (state := checkpoint.load()):
        learner.restore(state)
    progress, patience = learner.progress, max(settings.patience, _LEAST_PATIENCE_IN_STEPS / steps)
    resuming = progress.epoch > 0
    while progress.epoch < settings.epochs and progress.epoch - progress.best_epoch < patience:
        if resuming:
            log.info("Resuming after epoch %d.", progress.epoch)
            resuming = False
        _run_epoch(learner, feed, settings, workers)
        if checkpoint and workers.rank == 0:
            checkpoint.save(learner.state())
    if not learner.best_weights:
        raise RsbeError("Training diverged: the held-out loss is not a number. Lower learning_rate.")
    network.eval().load_state_dict(learner.best_weights)
    return progress


def _run_epoch(learner: Learner, feed: Feed, settings: Settings, workers: WorkerGroup) -> None:
    progress, started = learner.progress, time.perf_counter()
    progress.epoch += 1
    # Seeded afresh, so that a resumed run repeats an uninterrupted one.
    rng = np.random.default_rng([settings.seed, progress.epoch])
    torch.manual_seed(rng.integers(2**62) + workers.rank)
    quiet = bool(workers.add_in_place) or not log.isEnabledFor(logging.INFO)
    pause = 0.1 if sys.stderr.isatty() else 10  # In a log file, every redrawing of the bar stays.
    steps = feed.steps_per_epoch(settings)
    for batch in tqdm(
        feed.batches(settings, rng, workers),
        f"Epoch {progress.epoch}",
        steps,
        leave=False,
        mininterval=pause,
        delay=pause,
        disable=quiet,
    ):
        learner.step(batch)
    learner.update_average()
    progress.last_epoch_seconds = time.perf_counter() - started

    stopping = feed.stopping
    own = workers.own_share(stopping)
    scores = log_odds(learner.average, own.reviews)
    loss = workers.total(float(own.weights @ np.logaddexp(0, np.where(own.fake, -scores, scores)))) / len(stopping)
    progress.losses.append(loss)
    log.info(
        "Epoch %d: held-out loss %.4f, %.0f reviews/s",
        progress.epoch,
        loss,
        len(feed.training) / progress.last_epoch_seconds,
    )
    if loss < progress.best_loss:
        progress.best_loss, progress.best_epoch = loss, progress.epoch
        learner.best_weights = {name: weight.clone() for name, weight in learner.average.state_dict().items()}
