"""Computing a transformer's products with its weight matrices in 8-bit integers."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from ner_lightning.features.arrays import Array
from ner_lightning.features.frozen import SCALED_BY_TOKEN
from ner_lightning.onnx_sessions import open_session

_SMOOTHING = 0.4
_DOMAIN = "com.microsoft"  # ONNX Runtime's own operators


def quantised(model: onnx.ModelProto, probe: Mapping[str, Array]) -> onnx.ModelProto:
    """`probe` is a typical input. Each token gets its own scale, so a window's result does not
    depend on the others in its batch."""
    graph = model.graph
    stored = {each.name: each for each in graph.initializer}
    products = [node for node in graph.node if node.op_type == "MatMul" and node.input[1] in stored]
    seen = _activations(model, list(dict.fromkeys(node.input[0] for node in products)), probe)
    new, rounded, merged = _Graph(), {}, set()
    for node in graph.node:
        if node.output[0] in merged:
            continue
        if node not in products:
            new.nodes.append(node)
            continue
        source = node.input[0]
        # A few dimensions are far larger than the rest, and would use up the integers' range. As
        # in SmoothQuant (Xiao et al., 2023), they are scaled down, and their weights up.
        peaks = np.abs(seen[source]).max(0)
        factors = np.maximum(peaks, np.median(peaks) + 1e-9) ** _SMOOTHING
        typical = seen[source] / factors
        if source not in rounded:
            rounded[source] = _by_token(new, new.add("Mul", source, 1 / factors), typical)
        tokens, token_scales, zero = rounded[source]
        weights = numpy_helper.to_array(stored[node.input[1]]) * factors[:, None]
        integers, scales = _by_column(weights)
        # What rounding the weights takes from the mean result is added back (Nagel et al., 2019).
        lost = typical.mean(0) @ (weights - integers * scales)
        operands = tokens, integers, np.float32(1), scales, zero
        product = new.add("MatMulIntegerToFloat", *operands, domain=_DOMAIN)
        result, readers = node.output[0], [n for n in graph.node if node.output[0] in n.input]
        if len(readers) == 1 and readers[0].op_type == "Add" and readers[0].input[0] in stored:
            lost = lost + numpy_helper.to_array(stored[readers[0].input[0]])  # the layer's bias
            result = readers[0].output[0]
            merged.add(result)
        new.add("Add", new.add("Mul", product, token_scales), lost, result=result)
    used = {name for node in new.nodes for name in node.input}
    tensors = new.tensors + [each for each in graph.initializer if each.name in used]
    return helper.make_model(
        helper.make_graph(new.nodes, SCALED_BY_TOKEN, graph.input, graph.output, tensors),
        opset_imports=[*model.opset_import, helper.make_opsetid(_DOMAIN, 1)],
        ir_version=model.ir_version,
    )


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.tensors: list[onnx.TensorProto] = []

    def add(self, operator: str, *operands: Any, result: str = "", **attributes: Any) -> str:
        """Append a node, whose operands are names or constants, and name its result."""
        names = []
        for operand in operands:
            if not isinstance(operand, str):
                name = f"constant{len(self.tensors)}"
                self.tensors.append(numpy_helper.from_array(np.asarray(operand), name))
            names.append(operand if isinstance(operand, str) else name)
        result = result or f"step{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [result], **attributes))
        return result


def _activations(
    model: onnx.ModelProto, names: list[str], probe: Mapping[str, Array]
) -> dict[str, Array]:
    """The value (tokens, K) that each name takes."""
    outputs = len(model.graph.output)
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    seen = open_session(model.SerializeToString()).run(names, probe)
    del model.graph.output[outputs:]
    return {name: each.reshape(-1, each.shape[-1]) for name, each in zip(names, seen, strict=True)}


def _by_token(graph: _Graph, source: str, typical: Array) -> tuple[str, str, np.uint8]:
    """Add the steps from (B, T, K) to its integers, their scales (B, T, 1), and the integer that
    means zero. That is low after a GELU, whose results are hardly ever far below zero."""
    low, high = np.abs(typical.min(1)).mean(), np.abs(typical.max(1)).mean()
    zero = np.uint8(np.clip(255 * low / (low + high + 1e-9), 32, 223))
    above = graph.add("Div", graph.add("ReduceMax", source, [-1]), 255 - np.float32(zero))
    below = graph.add("Div", graph.add("ReduceMin", source, [-1]), -np.float32(zero))
    scales = graph.add("Max", above, below, np.float32(1e-12))
    rows, flat = graph.add("Flatten", source, axis=-1), graph.add("Reshape", scales, [-1])
    zeros = graph.add("Expand", zero, graph.add("Shape", flat))
    integers = graph.add("QuantizeLinear", rows, flat, zeros, axis=0)
    return graph.add("Reshape", integers, graph.add("Shape", source)), scales, zero


def _by_column(weights: Array) -> tuple[Array, Array]:
    """(K, N) to integers (K, N) and a scale (N,) for each column.

    Processors without VNNI add the products of rows 2k and 2k + 1 in 16 bits. With activations of
    up to 255, that is exact only if each such pair of weights sums to at most 128.
    """
    pairs = weights[:-1:2] + weights[1::2]
    scales = np.maximum(np.abs(np.vstack([weights, pairs])).max(0), 1e-12) / 127
    return np.rint(weights / scales).astype(np.int8), scales
