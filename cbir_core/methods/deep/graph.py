"""DINOv2's vision transformer, written as an ONNX graph from its published weights (Oquab et al., 2023)."""

import itertools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

type Weights = Mapping[str, np.ndarray]
HEAD_WIDTH = 64


class _Graph:
    """Collects nodes. An input is either the name of an earlier result or an array, which becomes a constant."""

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(self, operator: str, *inputs: str | np.ndarray, name: str = "", **attributes: Any) -> str:
        name = name or f"{operator}{len(self.nodes)}"
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self.nodes.append(helper.make_node(operator, names, [name], **attributes))
        return name

    def _constant(self, value: np.ndarray) -> str:
        self.constants.append(numpy_helper.from_array(value, f"constant{len(self.constants)}"))
        return self.constants[-1].name


def build_graph(weights: Weights) -> bytes:
    """A serialised model for one picture of h × w patches.

    Its inputs are `patches` (h·w, 3·14·14), and the matrices `down` (h, 37) and `across` (w, 37) that resample the
    learned grid of positions. Its output is `tokens` (1 + h·w, width): the class token, then the patches by row.
    """
    graph = _Graph()
    tokens = _embedding(graph, weights)
    for number in itertools.count():
        layer = _under(weights, f"encoder.layer.{number}.")
        if not layer:
            break
        tokens = _perceptron(graph, layer, _attention(graph, layer, tokens))
    graph.add("Identity", _normalised(graph, _under(weights, "layernorm."), tokens), name="tokens")

    def matrices(*names: str) -> list[Any]:
        return [helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, None]) for name in names]

    inputs, outputs = matrices("patches", "down", "across"), matrices("tokens")
    body = helper.make_graph(graph.nodes, "dinov2", inputs, outputs, graph.constants)
    # Fixed versions, because onnx's newest are often ahead of what onnxruntime reads.
    return helper.make_model(body, ir_version=9, opset_imports=[helper.make_opsetid("", 20)]).SerializeToString()


def _embedding(graph: _Graph, weights: Weights) -> str:
    positions = weights["embeddings.position_embeddings"][0]
    side, width = math.isqrt(len(positions) - 1), positions.shape[1]
    rows = graph.add("MatMul", "down", positions[1:].reshape(side, side * width))
    grid = graph.add("MatMul", "across", graph.add("Reshape", rows, np.array([-1, side, width], np.int64)))
    patches = _linear(graph, _under(weights, "embeddings.patch_embeddings.projection."), "patches")
    placed = graph.add("Add", patches, graph.add("Reshape", grid, np.array([-1, width], np.int64)))
    return graph.add("Concat", weights["embeddings.cls_token"][0] + positions[0], placed, axis=0)


def _attention(graph: _Graph, layer: Weights, tokens: str) -> str:
    width = len(layer["norm1.weight"])
    normalised = _normalised(graph, _under(layer, "norm1."), tokens)

    def heads(role: str, axes: list[int], scale: float = 1.0) -> str:
        joined = _linear(graph, _under(layer, f"attention.attention.{role}."), normalised, scale)
        split = graph.add("Reshape", joined, np.array([-1, width // HEAD_WIDTH, HEAD_WIDTH], np.int64))
        return graph.add("Transpose", split, perm=axes)

    scores = graph.add("MatMul", heads("query", [1, 0, 2], HEAD_WIDTH**-0.5), heads("key", [1, 2, 0]))
    mixed = graph.add("MatMul", graph.add("Softmax", scores, axis=-1), heads("value", [1, 0, 2]))
    joined = graph.add("Reshape", graph.add("Transpose", mixed, perm=[1, 0, 2]), np.array([-1, width], np.int64))
    change = _linear(graph, _under(layer, "attention.output.dense."), joined, layer["layer_scale1.lambda1"])
    return graph.add("Add", tokens, change)


def _perceptron(graph: _Graph, layer: Weights, tokens: str) -> str:
    hidden = _linear(graph, _under(layer, "mlp.fc1."), _normalised(graph, _under(layer, "norm2."), tokens))
    change = _linear(graph, _under(layer, "mlp.fc2."), graph.add("Gelu", hidden), layer["layer_scale2.lambda1"])
    return graph.add("Add", tokens, change)


def _linear(graph: _Graph, part: Weights, tokens: str, scale: float | np.ndarray = 1.0) -> str:
    """scale · (W x + b), with the scale folded into the weights so that it costs nothing to run."""
    matrix = part["weight"].reshape(len(part["bias"]), -1).T
    return graph.add("Gemm", tokens, matrix * scale, part["bias"] * scale)


def _normalised(graph: _Graph, part: Weights, tokens: str) -> str:
    return graph.add("LayerNormalization", tokens, part["weight"], part["bias"], epsilon=1e-6)


def _under(weights: Weights, prefix: str) -> Weights:
    return {name.removeprefix(prefix): value for name, value in weights.items() if name.startswith(prefix)}
