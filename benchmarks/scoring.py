"""Scoring on one core. We start from raw text, and every peer is handed token ids."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
import torch
from torch import nn

from benchmarks.inputs import long_reviews, short_reviews, untrained_model, vocabulary
from benchmarks.measure import best_seconds, seconds, show
from benchmarks.peers import OnnxEncoder, onnx_runtime, packed_lstm
from rsbe.arrays import Floats
from rsbe.calibration.threshold import sigmoid
from rsbe.detector import Detector
from rsbe.kernels.simd import HAS_VNNI
from rsbe.scoring.scorer import Scorer, reference_network
from rsbe.text.reviews import Reviews
from rsbe.text.tokenise import tokenise

_BATCH_SIZES = (1, 2, 4, 8, 16, 32)


def _run(network: nn.Module, reviews: Reviews, batch_size: int) -> Floats:
    OnnxEncoder.batch_size = batch_size
    return sigmoid(network(reviews).numpy())


def at_best_batch_size(name: str, network: nn.Module, reviews: Reviews) -> tuple[str, Callable[[], Floats]]:
    sample = reviews.take(np.arange(len(reviews) // 2))
    _run(network, sample, 16)
    best = min(_BATCH_SIZES, key=lambda size: seconds(partial(_run, network, sample, size)))
    return f"{name}, sorted, batches of {best}", partial(_run, network, reviews, best)


def in_batches(network: nn.Module, reviews: Reviews, size: int) -> Floats:
    batches = np.split(np.arange(len(reviews)), range(size, len(reviews), size))
    return sigmoid(torch.cat([network(reviews.take(rows)) for rows in batches]).cpu().numpy())


def check_same_model(ours: Floats, peers: Mapping[str, Callable[[], Floats]]) -> None:
    for name, peer in peers.items():
        if (gap := np.abs(peer() - ours).max()) > 0.02:
            raise SystemExit(f"{name} is {gap:.3f} away from our answers, so it is not the same model.")


def _matrix_rate() -> float:
    """The best product that torch has on this CPU, in operations a second. Its int8 one crawls without VNNI."""
    product, kind = (torch._int_mm, torch.int8) if HAS_VNNI else (torch.mm, torch.float32)
    left, right = (torch.randint(-63, 64, shape, dtype=kind) for shape in ((1_024, 512), (512, 512)))
    return 2 * 1_024 * 512 * 512 / min(seconds(partial(product, left, right)) for _ in range(200))


@torch.no_grad()
def main() -> None:
    model = untrained_model("rsbe")
    detector, fp32, network = Detector(model), Scorer(model, "fp32"), reference_network(model)
    plus = Detector(untrained_model("rsbe-plus"))
    runtimes = {f"ONNX Runtime {'int8' if int8 else 'fp32'}": onnx_runtime(network, int8) for int8 in (True, False)}
    for texts in (long_reviews(), short_reviews()[:4_000]):
        reviews = vocabulary().encode(tokenise(texts))
        peers = dict(at_best_batch_size(name, runtime, reviews) for name, runtime in runtimes.items())
        check_same_model(fp32.score(texts).fake_probability.to_numpy(float), peers)
        contenders = {
            "RSBE, Detector.predict": partial(detector.predict, texts),
            "rsbe-plus, Detector.predict": partial(plus.predict, texts),
            "RSBE in fp32": partial(fp32.score, texts),
        }
        rates = {name: len(texts) / time for name, time in best_seconds(contenders | peers, rounds=4).items()}
        few = reviews.take(np.arange(512))
        rates["packed nn.LSTM, unsorted, batches of 256"] = 512 / seconds(
            partial(in_batches, packed_lstm(network), few, 256)
        )
        rates["rsbe-plus, Detector.explain"] = 512 / seconds(partial(plus.explain, texts[:512]))
        show(f"One core, {len(texts):,} reviews of {reviews.lengths.mean():.0f} tokens", rates)
        # Four passes over each token, each a product of the state with four gates' weights.
        operations = rates["RSBE, Detector.predict"] * reviews.lengths.mean() * 4 * 2 * 4 * model.network.hidden_size**2
        print(
            f"\nRSBE's products, text included: {operations / 1e9:.0f} GOP/s. torch's best: {_matrix_rate() / 1e9:.0f}."
        )
    times = best_seconds(
        {"RSBE": partial(detector.predict, texts[:1]), "rsbe-plus": partial(plus.predict, texts[:1])}, 50
    )
    show("One review at a time", {name: 1 / time for name, time in times.items()})


if __name__ == "__main__":
    main()
