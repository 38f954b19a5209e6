import copy

import numpy as np
import pytest
import torch

import rsbe
from rsbe.config import make_settings
from rsbe.datasets.batches import Examples
from rsbe.kernels.gpu import for_gpu_scoring, library_scan
from rsbe.model.folder import Model
from rsbe.networks.architectures import build
from rsbe.networks.recurrent import Cell, Recurrent, reference_scan, with_scan
from rsbe.networks.sequences import Sequences
from rsbe.scoring.forward import log_odds
from rsbe.scoring.scorer import Scorer, reference_network
from rsbe.text.tokenise import tokenise
from rsbe.text.vocabulary import Vocabulary
from rsbe.training.learner import Learner
from rsbe.training.workers import WorkerGroup

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
on_each_device = pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
LENGTHS = np.array([5, 0, 1, 30, 2, 2, 9, 14, 3, 7, 1, 40] * 3)


def ragged(device):
    torch.manual_seed(0)
    return Sequences(
        torch.randn(11, 6).to(device), np.random.default_rng(0).integers(0, 11, LENGTHS.sum(), np.int32), LENGTHS
    )


@on_each_device
@pytest.mark.parametrize("architecture", ["rsbe-plus", "rsbe", "cnn-rnn-lstm"])
def test_the_gpu_network_equals_the_reference(synthetic, small, tmp_path, architecture, device):
    rsbe.train(synthetic(200), **small | {"architecture": architecture, "device": device, "epochs": 1}).save(tmp_path)
    model = Model.load(tmp_path)
    for texts in (synthetic(40).text, ["one sentence and so no middle"]):
        reviews = Vocabulary(model.words).encode(tokenise(texts))
        found = log_odds(for_gpu_scoring(reference_network(model), device), reviews)
        np.testing.assert_allclose(found, log_odds(reference_network(model), reviews), atol=2e-3)


@on_each_device
@pytest.mark.parametrize("architecture", ["rsbe-plus", "rsbe", "rnn"])
def test_the_library_s_gradients_equal_the_reference_s(synthetic, small, architecture, device):
    torch.manual_seed(0)
    reference = build(make_settings(**small | {"architecture": architecture, "vocabulary_size": 100})).eval()
    library, reviews = (
        with_scan(copy.deepcopy(reference), library_scan).to(device),
        tokenise(synthetic(20).text).reviews,
    )
    for network in (reference, library):
        network(reviews).sum().backward()
    for expected, found in zip(reference.parameters(), library.parameters(), strict=True):
        torch.testing.assert_close(found.grad.to_dense().cpu(), expected.grad.to_dense(), atol=5e-3, rtol=5e-3)


@on_each_device
@pytest.mark.parametrize("cell", [Cell.LSTM, Cell.RNN])
def test_the_library_gives_a_whole_batch_the_first_recurrent_dropout_mask(cell, device):
    inputs, layer = ragged(device), Recurrent(cell, 6, 32, 0.3, reverse=True).to(device)
    masks = layer.recurrent_dropout(torch.ones(len(LENGTHS), 32, device=device))
    results = [
        [states, *torch.autograd.grad(states.square().mean(), layer.parameters())]
        for states in (library_scan(layer, inputs, masks), reference_scan(layer, inputs, masks[0].expand_as(masks)))
    ]
    torch.testing.assert_close(*results, atol=2e-3, rtol=1e-3)


@needs_cuda
@pytest.mark.parametrize("architecture", ["rsbe-plus", "rsbe", "cnn-rnn"])
def test_a_step_copies_nothing_to_the_host(synthetic, small, architecture):
    settings = make_settings(**small | {"architecture": architecture, "vocabulary_size": 100, "device": "cuda"})
    learner = Learner(build(settings), settings, 10, WorkerGroup(device="cuda"))
    batch = Examples(tokenise(synthetic(20).text).reviews, np.arange(20) % 2 == 0)
    with torch.profiler.profile() as profile:
        learner.step(batch)
    names = [event.name for event in profile.events()]
    assert any("HtoD" in name for name in names)
    assert not [name for name in names if "DtoH" in name]


@needs_cuda
@pytest.mark.parametrize("architecture", ["rsbe-plus", "rsbe"])
def test_a_model_learns_in_mixed_precision_and_scores_on_cuda(synthetic, small, tmp_path, architecture):
    rsbe.train(synthetic(1_200), device="cuda", architecture=architecture, **small).save(tmp_path)
    fresh = synthetic(200, seed=1)
    decided = Scorer(Model.load(tmp_path), "cuda").score(list(fresh.text)).fake_probability > 0.5
    assert (decided == (fresh.label == "deceptive")).mean() > 0.8
