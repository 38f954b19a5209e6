import numpy as np
import pytest
import torch

from rsbe.kernels.backward import fused_scan
from rsbe.networks.recurrent import Cell, Recurrent, reference_scan
from rsbe.networks.sequences import Sequences


@pytest.mark.parametrize("cell", list(Cell))
@pytest.mark.parametrize(("reverse", "every_state"), [(False, False), (True, False), (False, True)])
@pytest.mark.parametrize("lengths", [[0, 0], [5, 0, 1, 30, 2, 2, 9, 14, 3, 7, 1, 40]], ids=["empty", "ragged"])
def test_the_fused_gradient_equals_autograd_under_recurrent_dropout(cell, reverse, every_state, lengths):
    torch.manual_seed(0)
    layer = Recurrent(cell, 6, 32, 0.3, reverse, every_state)
    vectors = (3 * torch.randn(11, 6)).requires_grad_()
    inputs = Sequences(vectors, np.random.default_rng(0).integers(0, 11, sum(lengths), np.int32), np.array(lengths))
    results = []
    for layer.scan in (reference_scan, fused_scan):
        torch.manual_seed(1)
        states = layer(inputs)
        loss = (states * torch.randn_like(states)).sum()
        results.append([states, *torch.autograd.grad(loss, [vectors, *layer.parameters()])])
    torch.testing.assert_close(*results, atol=2e-4, rtol=1e-4)
