"""Training from a prepared folder, in this process or on workers."""

from rsbe.config import Settings
from rsbe.datasets.shards import Shards
from rsbe.io.paths import StoragePath
from rsbe.model.folder import Model
from rsbe.training.checkpoint import Checkpoint
from rsbe.training.train import Launch, train_corpus

__all__ = ["Shards", "train_from_shards"]


def train_from_shards(
    shards: Shards,
    settings: Settings,
    model_folder: StoragePath,
    unlabelled: list[str] | None = None,
    launch: Launch | None = None,
) -> Model:
    corpus, manifest = shards.split_corpus(), shards.prepared.manifest
    settings = shards.prepared.with_its_shares(settings)
    checkpoint = Checkpoint.beside(model_folder, manifest.content, manifest.words, unlabelled, settings)
    return train_corpus(corpus, settings, unlabelled, checkpoint, launch)
