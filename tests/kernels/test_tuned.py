import os
import subprocess
import sys

import numpy as np
import pytest
import torch

from rsbe.config import make_settings
from rsbe.kernels.dense import Dense
from rsbe.kernels.simd import FEATURES, HAS_VNNI
from rsbe.kernels.tuned import tune
from rsbe.model.folder import Model
from rsbe.networks.architectures import build
from rsbe.scoring.scorer import Scorer
from rsbe.text.reviews import Reviews


def probabilities(scorer, texts):
    return scorer.score(list(texts)).fake_probability.to_numpy(float)


@torch.no_grad()
@pytest.mark.parametrize("rounded", [False, True])
@pytest.mark.parametrize("architecture", ["rsbe-plus", "rsbe", "cnn", "lstm", "rnn", "cnn-rnn-lstm", "lstm-cnn-cnn"])
def test_every_architecture_equals_its_reference(architecture, rounded):
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    sizes = {"vocabulary_size": 90, "embedding_size": 20, "hidden_size": 32, "dense_size": 21}
    network = build(make_settings(architecture=architecture, **sizes)).eval()
    for weight in network.parameters():
        weight.normal_(std=1 if len(weight) == 90 else 0.12)
    spans = np.vstack([rng.integers(0, 40, (100, 3)), [[0, 0, 0], [1, 0, 0], [1, 0, 1], [9, 900, 9]]])
    reviews = Reviews(rng.integers(0, 90, spans.sum(), np.int32), spans)
    allowed = (0.01 if HAS_VNNI else 0.001) if rounded else 2e-5
    torch.testing.assert_close(tune(network, 90, rounded)(reviews), network(reviews), atol=allowed, rtol=0)


@pytest.mark.parametrize("depth", [16, 512, 8_192])
def test_the_largest_integer_sums_do_not_overflow(depth):
    signs = torch.tensor([1.0, -1.0]).repeat(8)[:, None]
    weight, tokens = signs.expand(16, depth), signs[:5].expand(5, depth)
    np.testing.assert_allclose(Dense(weight, None, rounded=True)(tokens), tokens @ weight.T, rtol=0.01)


@pytest.mark.parametrize("path", [None, "fp32"])
@pytest.mark.parametrize("starter", [False, True])
def test_a_trained_model_agrees_with_its_reference(model_folder, synthetic, starter, path):
    model, texts = Model.load(None if starter else model_folder), synthetic(300, seed=1).text
    gap = np.abs(probabilities(Scorer(model, path), texts) - probabilities(Scorer(model, "reference"), texts))
    assert gap.mean() < 0.002
    assert gap.max() < 0.02


@pytest.mark.skipif("+avx2" not in FEATURES, reason="needs an x86 CPU")
def test_a_cpu_without_vnni_or_onednn_agrees_closely(model_folder, synthetic, tmp_path):
    texts = list(synthetic(50, seed=1).text)
    script = f"""
import numpy, torch
from rsbe.model.folder import Model
from rsbe.scoring.scorer import Scorer
torch.backends.mkldnn.enabled = False
scorer = Scorer(Model.load({str(model_folder)!r}))
assert scorer.path == "integer"
numpy.save({str(tmp_path / "p.npy")!r}, scorer.score({texts!r}).fake_probability.to_numpy(float))
"""
    older = {"ONEDNN_MAX_CPU_ISA": "AVX2", "NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma,+f16c"}
    subprocess.run([sys.executable, "-c", script], env=os.environ | older, check=True)
    expected = probabilities(Scorer(Model.load(model_folder), "reference"), texts)
    np.testing.assert_allclose(np.load(tmp_path / "p.npy"), expected, atol=1e-4)


def test_a_score_does_not_depend_on_its_batch_or_on_threads(model_folder, synthetic):
    scorer, texts = Scorer(Model.load(model_folder)), synthetic(3_000, seed=2).text
    together = probabilities(scorer, texts)
    np.testing.assert_allclose([probabilities(scorer, [text])[0] for text in texts[:20]], together[:20], atol=1e-5)
    threads = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        np.testing.assert_allclose(probabilities(scorer, texts[::-1]), together[::-1], atol=1e-5)
    finally:
        torch.set_num_threads(threads)
