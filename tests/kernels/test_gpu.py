import copy

import numpy as np
import pytest
import torch

import rsbe
from rsbe.config import make_settings
from rsbe.kernels.gpu import on_gpu
from rsbe.model.folder import Model
from rsbe.networks.architectures import build
from rsbe.scoring.forward import log_odds
from rsbe.scoring.scorer import Scorer, reference_network
from rsbe.text.tokenise import tokenise
from rsbe.text.vocabulary import Vocabulary

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
@pytest.mark.parametrize("architecture", ["rsbe-plus", "rsbe", "cnn-rnn-lstm"])
def test_the_gpu_network_equals_the_reference(synthetic, small, tmp_path, architecture, device):
    rsbe.train(synthetic(200), **small | {"architecture": architecture, "device": device, "epochs": 1}).save(tmp_path)
    model = Model.load(tmp_path)
    for texts in (synthetic(40).text, ["one sentence and so no middle"]):
        reviews = Vocabulary(model.words).encode(tokenise(texts))
        expected = log_odds(reference_network(model), reviews)
        np.testing.assert_allclose(log_odds(on_gpu(reference_network(model), device), reviews), expected, atol=2e-3)


@needs_cuda
def test_a_model_learns_in_mixed_precision_and_scores_on_cuda(synthetic, small, tmp_path):
    rsbe.train(synthetic(1_200), device="cuda", **small).save(tmp_path)
    fresh = synthetic(200, seed=1)
    decided = Scorer(Model.load(tmp_path), "cuda").score(list(fresh.text)).fake_probability > 0.5
    assert (decided == (fresh.label == "deceptive")).mean() > 0.8


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
@pytest.mark.parametrize("architecture", ["rsbe-plus", "rnn"])
def test_the_library_s_gradients_equal_the_reference_s(synthetic, small, architecture, device):
    torch.manual_seed(0)
    reference = build(make_settings(**small | {"architecture": architecture, "vocabulary_size": 100})).eval()
    library, reviews = on_gpu(copy.deepcopy(reference), device), tokenise(synthetic(20).text).reviews
    for network in (reference, library):
        network(reviews).sum().backward()
    for expected, found in zip(reference.parameters(), library.parameters(), strict=True):
        torch.testing.assert_close(found.grad.to_dense().cpu(), expected.grad.to_dense(), atol=5e-3, rtol=5e-3)
