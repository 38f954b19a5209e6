"""A training epoch on one core, beside RSBE as it is usually trained: packed nn.LSTM on shuffled batches."""

from functools import partial
from typing import Any

import numpy as np
import torch
from torch import nn

from benchmarks.inputs import long_reviews, short_reviews, untrained_model, vocabulary
from benchmarks.measure import best_seconds, seconds, show
from benchmarks.peers import packed_lstm
from rsbe.config import Settings, make_settings
from rsbe.datasets.batches import Examples, shuffled_batches
from rsbe.scoring.scorer import reference_network
from rsbe.text.tokenise import tokenise
from rsbe.training.learner import Learner


def _ours(learner: Learner, examples: Examples, settings: Settings) -> None:
    for batch in shuffled_batches(examples, settings, np.random.default_rng(0)):
        learner.step(batch)


def _usual(network: Any, optimiser: torch.optim.Optimizer, examples: Examples, size: int) -> None:
    for rows in np.split(np.random.default_rng(0).permutation(len(examples)), len(examples) // size):
        batch = examples.take(rows)
        optimiser.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(
            network(batch.reviews), torch.tensor(batch.fake).float()
        ).backward()
        optimiser.step()


def main() -> None:
    for texts in (long_reviews()[:256], short_reviews()[:512]):
        examples = Examples(vocabulary().encode(tokenise(texts)), np.arange(len(texts)) % 2 == 0)
        contenders = {}
        for architecture in ("rsbe", "rsbe-plus"):
            settings = make_settings(architecture=architecture, word_dropout=0)  # Dropped words would be less work.
            learner = Learner(reference_network(untrained_model(architecture)), settings, len(texts))
            contenders[architecture] = partial(_ours, learner, examples, settings)
        times = best_seconds(contenders)
        usual = packed_lstm(reference_network(untrained_model("rsbe"))).train()
        usual.words.vectors = nn.Parameter(usual.words.vectors.detach())
        epoch = partial(_usual, usual, torch.optim.Adam(usual.parameters(), fused=True), size=settings.batch_size)
        epoch(examples.take(np.arange(settings.batch_size)))
        times["RSBE on packed nn.LSTM"] = seconds(partial(epoch, examples))
        title = (
            f"A training epoch in fp32, one core, {len(texts)} reviews of {examples.reviews.lengths.mean():.0f} tokens"
        )
        show(title, {name: len(texts) / time for name, time in times.items()})


if __name__ == "__main__":
    main()
