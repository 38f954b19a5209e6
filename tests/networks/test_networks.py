import numpy as np
import pytest
import torch
from torch import nn

from benchmarks.peers import onnx_runtime, packed_lstm
from rsbe.config import make_settings
from rsbe.networks.architectures import build
from rsbe.networks.sequences import Sequences
from rsbe.networks.stack import Convolution
from rsbe.text.reviews import Reviews


def random_reviews(spans):
    spans = np.array(spans)
    return Reviews(np.random.default_rng(0).integers(0, 50, spans.sum(), np.int32), spans)


def network(architecture):
    torch.manual_seed(0)
    built = build(make_settings(architecture=architecture, vocabulary_size=50, embedding_size=8, hidden_size=16))
    built.words.weight.data.normal_()
    return built.eval()


@torch.no_grad()
@pytest.mark.parametrize("peer", [packed_lstm, lambda rsbe: onnx_runtime(rsbe, int8=False)])
def test_rsbe_equals_other_libraries_lstms(peer):
    rsbe, reviews = network("rsbe"), random_reviews([[3, 20, 4], [6, 0, 0], [1, 0, 2], [9, 5, 1]])
    torch.testing.assert_close(rsbe(reviews), peer(rsbe)(reviews), atol=1e-5, rtol=0)


@torch.no_grad()
@pytest.mark.parametrize("architecture", ["lstm", "rnn", "cnn-rnn-lstm", "lstm-cnn"])
def test_stacks_equal_onnx_runtime(architecture):
    stack, reviews = network(architecture), random_reviews([[3, 6, 3], [12, 0, 0]])
    torch.testing.assert_close(stack(reviews), onnx_runtime(stack, int8=False)(reviews), atol=1e-5, rtol=0)


@torch.no_grad()
def test_the_head_follows_the_equations():
    rsbe, review = network("rsbe"), random_reviews([[3, 5, 4]])
    rsbe.adapt_bias.normal_()
    s = torch.cat([encoder(rsbe.words(*review.part(n))) for n, encoder in enumerate(rsbe.part_encoders)])
    s_c = rsbe.whole_encoder(rsbe.words(review.ids, review.lengths))
    angles = [[pos / 10_000 ** (2 * (i // 2) / 32) for i in range(32)] for pos in range(3)]
    positions = torch.tensor(np.where(np.arange(32) % 2, np.cos(angles), np.sin(angles)), dtype=torch.float32)
    z = torch.tanh(rsbe.adapt.weight @ s.T + rsbe.adapt_bias).softmax(1) @ s + positions
    o = torch.tanh(s_c @ rsbe.query.weight.T + rsbe.key.weight @ z.T + rsbe.query.bias).softmax(1) @ z
    expected = rsbe.output(rsbe.dense(o).tanh()).softmax(1)[:, 1]
    torch.testing.assert_close(rsbe(review).sigmoid(), expected)


@torch.no_grad()
@pytest.mark.parametrize("length", [0, 1, 3, 7])
def test_the_convolution_equals_conv1d(length):
    layer, tokens = Convolution(4, 5, every_state=True), torch.randn(length, 4)
    layer.bias.normal_()
    padded = nn.functional.pad(tokens.T, (0, max(3 - length, 0)))
    expected = nn.functional.conv1d(padded, layer.input.weight.view(3, 5, 4).permute(1, 2, 0), layer.bias).relu().T
    torch.testing.assert_close(layer(Sequences.of(tokens, np.array([length]))), expected)


def test_the_cnn_has_the_parameters_of_table_4():
    cnn = build(make_settings(architecture="cnn"))
    counts = [
        sum(weight.numel() for weight in layer.parameters()) for layer in (cnn.words, cnn.layers, cnn.dense, cnn.output)
    ]
    assert counts == [10_240_000, 384_250, 62_750, 251]
    assert sum(weight.numel() for weight in cnn.parameters()) == sum(counts)
