"""Our networks on ready-made runtimes. Each peer is a drop-in for the reference, so its answers can be checked."""

import copy
import logging
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import torch
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import quantize_dynamic
from torch import Tensor, nn

from rsbe.arrays import Ids, Ints, offsets_of, positions_of
from rsbe.kernels.tuned import WholeVocabulary
from rsbe.networks.recurrent import Cell
from rsbe.networks.rsbe import BiLstm
from rsbe.networks.sequences import Sequences
from rsbe.networks.stack import KERNEL, Convolution
from rsbe.text.reviews import Reviews


def _padded(ids: Ids, starts: Ints, lengths: Ints, least: int = 1) -> NDArray[np.int64]:
    """[time, batch]"""
    inside = np.arange(lengths.max(initial=least)) < lengths[:, None]
    batch = np.zeros(inside.shape, np.int64)
    batch[inside] = ids[positions_of(starts, lengths)]
    return np.ascontiguousarray(batch.T)


def _swap_encoders(rsbe: Any, make: Any) -> Any:
    peer = copy.deepcopy(rsbe)
    peer.words = WholeVocabulary(rsbe.words.weight)
    peer.part_encoders = nn.ModuleList(map(make, rsbe.part_encoders))
    peer.whole_encoder = make(rsbe.whole_encoder)
    return peer


class _PackedBiLstm(nn.Module):
    def __init__(self, encoder: BiLstm) -> None:
        super().__init__()
        layers: Any = encoder.directions
        self.lstm = nn.LSTM(layers[0].input.in_features, layers[0].hidden_size, bidirectional=True)
        for suffix, layer in zip(("l0", "l0_reverse"), layers, strict=True):
            own = layer.input.weight, layer.state.weight, layer.input.bias, 0 * layer.input.bias
            for name, weight in zip(("weight_ih", "weight_hh", "bias_ih", "bias_hh"), own, strict=True):
                self.lstm.get_parameter(f"{name}_{suffix}").data.copy_(weight)

    def forward(self, words: Sequences) -> Tensor:
        lengths = torch.from_numpy(words.lengths)
        ids = words.indices(_padded(words.rows, offsets_of(words.lengths)[:-1], words.lengths))
        vectors = nn.functional.embedding(ids, words.vectors)
        _, (last, _) = self.lstm(nn.utils.rnn.pack_padded_sequence(vectors, lengths.clamp(min=1), enforce_sorted=False))
        return torch.cat([*last], dim=1) * (lengths > 0)[:, None].to(last.device)


def packed_lstm(rsbe: nn.Module) -> Any:
    """RSBE as it is usually written."""
    return _swap_encoders(rsbe, _PackedBiLstm)


class _Graph:
    """From `ids`, [time, batch], and `lengths` to one vector a sequence."""

    def __init__(self, embedding: Tensor) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self.words = self.add("Gather", embedding, "ids")

    def add(self, operator: str, *inputs: Any, output: int = 0, **attributes: Any) -> str:
        names = []
        for value in inputs:
            if not isinstance(value, str):
                array = value.detach().numpy() if isinstance(value, Tensor) else value
                self._constants.append(numpy_helper.from_array(array, value := f"constant{len(self._constants)}"))
            names.append(value)
        result = f"node{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [""] * output + [result], result, **attributes))
        return result

    def recurrent(self, x: str, lengths: str, directions: Any) -> str:
        first = directions[0]

        def in_onnx_order(weight: Tensor) -> Tensor:
            return weight if first.cell == Cell.RNN else torch.cat([weight.chunk(4)[gate] for gate in (0, 3, 1, 2)])

        w, r, b = (
            torch.stack([in_onnx_order(layer.get_parameter(name)) for layer in directions])
            for name in ("input.weight", "state.weight", "input.bias")
        )
        hard = {"activations": ["HardSigmoid", "Tanh", "Tanh"], "activation_alpha": [0.2], "activation_beta": [0.5]}
        states = self.add(
            "RNN" if first.cell == Cell.RNN else "LSTM",
            *(x, w, r, torch.cat([b, 0 * b], dim=1), lengths),
            output=0 if first.every_state else 1,
            hidden_size=first.hidden_size,
            direction="bidirectional" if len(directions) == 2 else "forward",
            **(hard if first.cell == Cell.HARD_LSTM else {}),
        )
        if first.every_state:
            return self.add("Squeeze", states, np.array([1]))
        return self.add("Flatten", self.add("Transpose", states, perm=[1, 0, 2]))

    def convolution(self, x: str, layer: Convolution) -> str:
        kernel = layer.input.weight.view(KERNEL, len(layer.bias), -1).permute(1, 2, 0).contiguous()
        windows = self.add("Relu", self.add("Conv", self.add("Transpose", x, perm=[1, 2, 0]), kernel, layer.bias))
        if layer.every_state:
            return self.add("Transpose", windows, perm=[2, 0, 1])
        return self.add("ReduceMax", windows, axes=[2], keepdims=0)

    def session(self, result: str, int8: bool) -> onnxruntime.InferenceSession:
        inputs = [
            helper.make_tensor_value_info("ids", TensorProto.INT64, ["time", "batch"]),
            helper.make_tensor_value_info("lengths", TensorProto.INT32, ["batch"]),
        ]
        outputs = [helper.make_tensor_value_info(result, TensorProto.FLOAT, ["batch", "width"])]
        graph = helper.make_graph(self._nodes, "peer", inputs, outputs, self._constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        if not int8:
            return onnxruntime.InferenceSession(model.SerializeToString(), options)
        with tempfile.TemporaryDirectory() as folder:
            logging.disable(logging.WARNING)  # Advice about a preprocessing step that these graphs do not need.
            quantize_dynamic(model, Path(folder, "int8.onnx"), ["LSTM", "Conv"])
            logging.disable(logging.NOTSET)
            return onnxruntime.InferenceSession(Path(folder, "int8.onnx"), options)


class OnnxEncoder(nn.Module):
    """Runs a graph on batches of sequences sorted by length."""

    batch_size = 16

    def __init__(self, session: onnxruntime.InferenceSession, least_length: int = 1) -> None:
        super().__init__()
        self.session, self.least_length = session, least_length

    def forward(self, words: Sequences) -> Tensor:
        order, starts = np.argsort(words.lengths), offsets_of(words.lengths)
        order = order[words.lengths[order] > 0]
        out = np.zeros((len(words.lengths), self.session.get_outputs()[0].shape[1]), np.float32)
        for first in range(0, len(order), self.batch_size):
            rows = order[first : first + self.batch_size]
            lengths = words.lengths[rows]
            ids = _padded(words.rows, starts[rows], lengths, self.least_length)
            feed = {"ids": ids, "lengths": np.maximum(lengths, self.least_length).astype(np.int32)}
            out[rows] = self.session.run(None, feed)[0]
        return torch.from_numpy(out)


class _OnnxStack(nn.Module):
    """A final convolution also sees the padding of its batch. That changes the answer a little, not the time."""

    def __init__(self, stack: Any, int8: bool) -> None:
        super().__init__()
        graph = _Graph(stack.words.weight)
        x, lengths, least = graph.words, "lengths", 1
        for layer in stack.layers:
            if isinstance(layer, Convolution):
                x, lengths = graph.convolution(x, layer), graph.add("Sub", lengths, np.array(KERNEL - 1, np.int32))
                least += KERNEL - 1
            else:
                x = graph.recurrent(x, lengths, [layer])
        self.encoder = OnnxEncoder(graph.session(x, int8), least)
        self.head = nn.Sequential(stack.dense, stack.output, nn.Flatten(0))

    def forward(self, reviews: Reviews) -> Any:
        return self.head(self.encoder(Sequences(torch.empty(0), reviews.ids, reviews.lengths)))


def onnx_runtime(network: Any, int8: bool) -> Any:
    """The layers that read sequences run on ONNX Runtime. Each encoder sorts its own input, which suits it best."""
    if hasattr(network, "layers"):
        return _OnnxStack(network, int8).eval()

    def encoder(bilstm: BiLstm) -> OnnxEncoder:
        graph = _Graph(network.words.weight)
        return OnnxEncoder(graph.session(graph.recurrent(graph.words, "lengths", bilstm.directions), int8))

    return _swap_encoders(network, encoder)
