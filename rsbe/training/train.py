"""From labelled texts to a calibrated model."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace

import msgspec
import numpy as np
import safetensors.torch
import torch
from torch import nn

from rsbe.config import Network, Settings
from rsbe.errors import RsbeError
from rsbe.models.architectures import build
from rsbe.scoring.model import Model
from rsbe.scoring.run import log_odds
from rsbe.text.reviews import Flags, Floats, Ints
from rsbe.text.tokenise import Tokenised, tokenise
from rsbe.text.vectors import initial_vectors
from rsbe.text.vocabulary import Vocabulary
from rsbe.training.batches import Examples, shuffled_batches
from rsbe.training.calibration import calibrate, genuine_rows_needed
from rsbe.training.card import write_card
from rsbe.training.initialise import initialise
from rsbe.training.labels import Labelled
from rsbe.training.loop import Feed, fit
from rsbe.training.splits import inseparable, shuffled_places, text_numbers

log = logging.getLogger(__name__)

_LARGEST_CALIBRATION_SHARE = 0.3


@dataclass(frozen=True)
class Trained:
    """A network that is not calibrated yet."""

    shape: Network
    network: nn.Module
    vocabulary: Vocabulary
    record: dict[str, int]
    stopping: Examples

    def log_odds(self, texts: Tokenised) -> Floats:
        return log_odds(self.network, self.vocabulary.encode(texts))


def train_model(data: Labelled, settings: Settings) -> Model:
    corpus = tokenise(data.texts)
    units = inseparable(corpus.reviews, data.groups)
    usable = np.flatnonzero(~corpus.too_short)
    if left_out := len(units) - len(usable):
        log.info("Left out %d reviews that are empty or too short to score.", left_out)
    corpus, fake, units = corpus.take(usable), data.fake[usable], units[usable]

    share_needed = (genuine_rows_needed(settings.false_alarm_rate) + 1) / max((~fake).sum(), 1)
    share = max(settings.calibration_share, min(share_needed, _LARGEST_CALIBRATION_SHARE))
    rest, held_out = _hold_out(fake, units, share, settings.seed)
    trained = train_network(corpus.take(rest), fake[rest], units[rest], settings)

    # Copies of one text are one piece of evidence.
    _, distinct = np.unique(2 * text_numbers(corpus.reviews.take(held_out)) + fake[held_out], return_index=True)
    texts, labels = corpus.take(held_out[distinct]), fake[held_out[distinct]]
    known = trained.vocabulary.known_share(texts)
    calibration = calibrate(trained.log_odds(texts), labels, known, settings.false_alarm_rate)
    weights = safetensors.torch.save(trained.network.state_dict())
    record = {**trained.record, "settings": msgspec.to_builtins(settings)}
    model = Model(trained.shape, calibration, trained.vocabulary.words, weights, record)
    return replace(model, card=write_card(model))


def train_network(
    corpus: Tokenised,
    fake: Flags,
    units: Ints,
    settings: Settings,
    make: Callable[[Network, Vocabulary, Examples], nn.Module] = lambda shape, *_: build(shape),
) -> Trained:
    """Train on these reviews, less the share that decides when to stop. `make` may bring a network of its own."""
    training, stopping = _hold_out(fake, units, settings.stopping_share, settings.seed + 1)
    vocabulary, vectors = initial_vectors(corpus.take(training), settings)
    shape = shape_of(settings, len(vocabulary))
    examples = Examples(vocabulary.encode(corpus), fake)
    learnt = examples.take(training)
    steps = -(-len(training) // settings.batch_size)
    feed = Feed(lambda rng: shuffled_batches(learnt, settings, rng), steps, examples.take(stopping))
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(settings.seed)
        network = make(shape, vocabulary, learnt)
        initialise(network, vectors)
        best_epoch = fit(network, feed, settings)
    record = {"training_rows": len(training), "stopping_rows": len(stopping), "best_epoch": best_epoch}
    return Trained(shape, network, vocabulary, record, feed.stopping)


def shape_of(settings: Settings, words: int) -> Network:
    shape = Network(**{name: getattr(settings, name) for name in Network.__struct_fields__})
    # The stacks' paper gives the embedding its full size, however few words there are.
    return shape if shape.is_stack else msgspec.structs.replace(shape, vocabulary_size=words)


def _hold_out(fake: Flags, units: Ints, share: float, seed: int) -> tuple[Ints, Ints]:
    held_out = shuffled_places(fake, units, seed) < share
    if any(len(set(fake[side])) < 2 for side in (held_out, ~held_out)):
        raise RsbeError(
            f"Too few examples to hold any out: {fake.sum():,} fake and {(~fake).sum():,} genuine reviews of five "
            f"words or more are left, in {len(set(units)):,} distinct texts or groups. Training needs at least ten of "
            "each class, and hundreds to be of use. Label more reviews, or group by a finer column."
        )
    return np.flatnonzero(~held_out), np.flatnonzero(held_out)
