"""python -m benchmarks.gpu [DEVICE]: scoring and training on a GPU, checked against the CPU. It needs no Spark."""

import sys
from functools import partial

import numpy as np
import torch

from benchmarks.inputs import long_reviews, untrained_model, vocabulary
from benchmarks.measure import best_seconds, show
from benchmarks.peers import packed_lstm
from benchmarks.scoring import check_same_model, in_batches
from rsbe.arrays import Floats
from rsbe.calibration.threshold import sigmoid
from rsbe.config import make_settings
from rsbe.datasets.batches import Examples
from rsbe.kernels.gpu import for_gpu_scoring
from rsbe.scoring.forward import log_odds
from rsbe.scoring.scorer import reference_network
from rsbe.text.reviews import Reviews
from rsbe.text.tokenise import tokenise
from rsbe.training.learner import Learner
from rsbe.training.workers import WorkerGroup


def _scores(network: torch.nn.Module, reviews: Reviews) -> Floats:
    return sigmoid(log_odds(network, reviews))


def main(device: str = "cuda") -> None:
    """`cpu` as the device tries this benchmark itself, on few reviews."""
    if device != "cpu" and not torch.cuda.is_available():
        sys.exit("This torch sees no GPU. Install a CUDA build of torch, on a machine that has one.")
    model, texts = untrained_model("rsbe"), long_reviews()[:32] if device == "cpu" else long_reviews() * 10
    reviews = vocabulary().encode(tokenise(texts))
    cudnn = packed_lstm(reference_network(model).to(device)).to(device)
    with torch.no_grad():
        contenders = {
            "ours": partial(_scores, for_gpu_scoring(reference_network(model), device), reviews),
            **{
                f"packed nn.LSTM, batches of {size}": partial(in_batches, cudnn, reviews, size)
                for size in (256, 2_048, 8_192)
            },
        }
        check_same_model(_scores(reference_network(model), reviews), contenders)
        show(
            f"RSBE on {device}, from token ids",
            {name: len(texts) / time for name, time in best_seconds(contenders).items()},
        )

    batch = Examples(reviews.take(np.arange(32)), np.arange(32) % 2 == 0)
    learners = {
        name: Learner(
            reference_network(model).eval(),
            make_settings(architecture="rsbe", bfloat16=False),
            1,
            WorkerGroup(device=where),
        )
        for name, where in {f"on {device}": device, "the CPU's kernels": "cpu"}.items()
    }

    def step(learner: Learner) -> Floats:
        learner.network.eval()  # Without dropout, the two take the same steps.
        learner.step(batch)
        return _scores(learner.network, batch.reviews)

    steps = {name: partial(step, learner) for name, learner in learners.items()}
    check_same_model(steps["the CPU's kernels"](), dict([next(iter(steps.items()))]))
    show("A training step and its scores", {name: len(batch) / time for name, time in best_seconds(steps).items()})


if __name__ == "__main__":
    main(*sys.argv[1:])
