"""What an architecture adds to the training pipeline. Only rsbe-plus adds anything."""

from typing import Any

from torch import Tensor

from rsbe.config import Settings
from rsbe.datasets.batches import Examples
from rsbe.text.reviews import Reviews
from rsbe.text.vectors import Matrix
from rsbe.text.vocabulary import Vocabulary
from rsbe.training.distilled import distilled_start
from rsbe.training.initialise import start_head
from rsbe.training.loop import Feed
from rsbe.training.ngrams import fit_ngrams

Pretrained = tuple[Vocabulary, Matrix, dict[str, Tensor]]


class Stages:
    """A network that gradient descent alone trains."""

    def pretrained(self, own_words: Vocabulary, reviews: Reviews, settings: Settings) -> Pretrained | None:
        """A vocabulary, its vectors and an encoder's weights, if any ship for this network and language."""
        return None

    def begin(self, network: Any, reviews: Reviews) -> None:
        """Set whatever depends on the training reviews, before the first step."""

    def finish(self, network: Any, feed: Feed, settings: Settings) -> None:
        """Fit whatever gradient descent does not, after the last step."""


class _PlusStages(Stages):
    def pretrained(self, own_words: Vocabulary, reviews: Reviews, settings: Settings) -> Pretrained | None:
        return distilled_start(own_words, reviews, settings)

    def begin(self, network: Any, reviews: Reviews) -> None:
        start_head(network, reviews)

    def finish(self, network: Any, feed: Feed, settings: Settings) -> None:
        fit_ngrams(network, Examples.concatenate([feed.training.sample(), feed.stopping]), settings)


def stages_of(settings: Settings) -> Stages:
    return _PlusStages() if settings.is_plus else Stages()
