"""Training from a prepared folder, in this process or on workers, with memory that does not grow with the corpus."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from rsbe.arrays import Floats
from rsbe.config import NetworkConfig, Settings
from rsbe.datasets.batches import Examples, shuffled_batches
from rsbe.datasets.held_out import too_few
from rsbe.datasets.prepared import CALIBRATION, SPLITS, STOPPING, TRAINING, Prepared, record_batches, shard_reader
from rsbe.errors import RsbeError
from rsbe.io.paths import StoragePath
from rsbe.model.folder import Model
from rsbe.networks.architectures import build
from rsbe.text.vocabulary import UNKNOWN, Vocabulary
from rsbe.training.checkpoint import Checkpoint
from rsbe.training.learner import Learner
from rsbe.training.loop import Feed, fit
from rsbe.training.start import start
from rsbe.training.train import Trained, fit_here
from rsbe.training.workers import WorkerGroup

_ROWS_IN_MEMORY = 32_768


def _windows(pieces: Iterable[Examples], size: int) -> Iterator[Examples]:
    """Exactly `size` rows at a time, however a reader cuts them up."""
    held: list[Examples] = []
    for piece in pieces:
        held.append(piece)
        while sum(map(len, held)) >= size:
            whole = Examples.concatenate(held)
            held = [whole.take(np.arange(size, len(whole)))]
            yield whole.take(np.arange(size))
    if sum(map(len, held)):
        yield Examples.concatenate(held)


@dataclass(frozen=True)
class Shards:
    prepared: Prepared
    reader: str
    vocabulary_size: int  # Ids run from the commonest word, so a smaller vocabulary is the lower ones.

    def _pieces(self, shards: Iterable[StoragePath]) -> Iterator[Examples]:
        for reviews, fake in chain.from_iterable(map(shard_reader(self.reader), shards)):
            reviews.ids[reviews.ids >= self.vocabulary_size] = UNKNOWN
            yield Examples(reviews, fake)

    def whole(self, split: str) -> Examples:
        return Examples.concatenate(list(self._pieces(self.prepared.shards(split))))

    def known_share(self, split: str) -> Floats:
        """As `prepare` found it, less the share of those known words that this vocabulary drops."""
        batches = chain.from_iterable(map(record_batches, self.prepared.shards(split)))
        stored = np.concatenate([batch["known_share"].to_numpy() for batch in batches])
        words = self.prepared.manifest.words
        uncut = replace(self, vocabulary_size=len(words)).whole(split).reviews
        is_word = np.array([word[0].isalpha() for word in words])[uncut.ids]
        kept, known = uncut.count(is_word & (uncut.ids < self.vocabulary_size)), uncut.count(is_word)
        share: Floats = stored * (kept / np.maximum(known, 1))
        return share

    def sample(self) -> Examples:
        return next(_windows(self._pieces(self.prepared.shards(TRAINING)), _ROWS_IN_MEMORY))

    def feed(self, settings: Settings) -> Feed:
        """Every worker reads every shard. That is cheap beside training, and no worker ever runs out first."""
        shards, size = self.prepared.shards(TRAINING), settings.batch_size

        def batches(rng: np.random.Generator) -> Iterator[Examples]:
            pieces = self._pieces([shards[number] for number in rng.permutation(len(shards))])
            for window in _windows(pieces, -(-_ROWS_IN_MEMORY // size) * size):
                yield from shuffled_batches(window, settings, rng)

        return Feed(batches, self.prepared.rows(TRAINING), self.whole(STOPPING), self.sample)


@dataclass(frozen=True)
class Work:
    """What a launcher sends to each worker. The weights go, and come back, through the checkpoint."""

    shards: Shards
    shape: NetworkConfig
    settings: Settings
    checkpoint: Checkpoint

    def __call__(self, workers: WorkerGroup) -> None:
        if not self.checkpoint.place.exists():
            raise RsbeError(f"A worker cannot see {self.checkpoint.place}. Use storage that every node shares.")
        fit(build(self.shape), self.shards.feed(self.settings), self.settings, workers, self.checkpoint)


def train_from_shards(
    shards: Shards,
    settings: Settings,
    model_folder: StoragePath,
    unlabelled: list[str] | None = None,
    launch: Callable[[Work], None] | None = None,
) -> Model:
    prepared, manifest = shards.prepared, shards.prepared.manifest
    _check_usable(prepared)
    shape, vocabulary, network = start(
        Vocabulary(manifest.words[: shards.vocabulary_size]), shards.sample().reviews, settings, unlabelled
    )
    feed, checkpoint = (
        shards.feed(settings),
        Checkpoint.beside(model_folder, manifest.content, manifest.words, unlabelled, settings),
    )
    if launch:
        if not checkpoint.load():
            checkpoint.save(Learner(network, settings, feed.steps_per_epoch(settings)).state())
        launch(Work(shards, shape, settings, checkpoint))
    trained = Trained(shape, network, vocabulary, fit_here(network, feed, settings, checkpoint), feed.stopping)
    trained.record["text_columns"] = manifest.text_columns
    return trained.calibrated(shards.whole(CALIBRATION), shards.known_share(CALIBRATION), settings, unlabelled)


def _check_usable(prepared: Prepared) -> None:
    manifest = prepared.manifest
    fake, genuine = sum(manifest.fake.values()), sum(manifest.genuine.values())
    if manifest.rows and not fake + genuine:
        raise RsbeError(f"{prepared.folder} has no labels. Prepare it again, with --label-column and --fake-label.")
    if not all(manifest.fake[split] and manifest.genuine[split] for split in SPLITS):
        raise too_few(fake, genuine)
    prepared.check_whole()
