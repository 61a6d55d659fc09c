"""Between a torch network and a saved model: its weights, and its stages as ONNX graphs."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from ner_lightning.errors import first_line
from ner_lightning.features.arrays import Array
from ner_lightning.features.text import Text
from ner_lightning.model.graphs import export_graph, point_at_weights, require_same_output
from ner_lightning.model.network import Network
from ner_lightning.onnx_sessions import OnnxStages
from ner_lightning.storage.model import FORMAT_VERSION, SavedModel, Weights


def build_network(model: SavedModel) -> Network:
    """The model's network, untrained."""
    return Network(model.architecture, model.featurizer, model.labels)


def load_network(model: SavedModel) -> Network:
    with torch.random.fork_rng([]):  # loading must not move the caller's random state
        network = build_network(model)
    network.load_state_dict(safetensors.torch.load(model.trained.state))
    return network.eval()


def with_weights(model: SavedModel, network: Network) -> SavedModel:
    # Copies: a GPU's recurrent layers share one buffer, which safetensors refuses.
    state = {name: value.to("cpu", copy=True) for name, value in network.state_dict().items()}
    weights = Weights(safetensors.torch.save(state), network.transitions, network.decoder.lattice)
    return replace(model, weights=weights)


class _Stage(nn.Module):
    def __init__(self, network: Network, stage: str) -> None:
        super().__init__()
        self.network, self.stage = network, stage

    def forward(self, *inputs: Tensor) -> Any:
        return self.network.run(self.stage, *inputs)


def with_graphs(model: SavedModel) -> SavedModel:
    """Export each stage from the modules that trained. A model with a part that cannot be
    exported stays on torch."""
    network, state = load_network(model), model.trained.state
    graphs = {}
    for name, examples in _example_inputs(model, network, [["a", "bc", "def"]]).items():
        try:
            inputs = {f"input{i}": torch.as_tensor(each) for i, each in enumerate(examples)}
            free_axes = 2 if name in ("encode", *network.embedder.token_level) else 1
            graph = export_graph(_Stage(network, name), inputs, free_axes, with_weights=False)
            graphs[name] = point_at_weights(graph, state, "network.").SerializeToString()
            if network.stages()[name] in network.pretrained_parts:
                _check_graph(model, network, name, graphs[name])
        except Exception as error:  # the exporter's and the runtime's errors share no narrower base
            print(
                f"The {name} stage cannot be exported to ONNX ({first_line(error)}), "
                "so this model needs torch to tag.",
                file=sys.stderr,
            )
            return model
    return replace(
        model, weights=replace(model.trained, graphs=graphs, graph_format=FORMAT_VERSION)
    )


def _example_inputs(
    model: SavedModel, network: Network, sentences: list[list[str]]
) -> dict[str, Sequence[Array]]:
    """For each of the network's stages."""
    states = np.zeros((3, network.state_size), np.float32)
    hidden, numbers = np.zeros((3, network.decoder.first.out_features), np.float32), np.arange(3)
    examples: dict[str, Sequence[Array]] = {
        "embed": list(model.featurizer.word_arrays(sentences[0]).values()),
        "encode": [np.zeros((5, 3, network.embedder.output_size), np.float32)],
        "mix": [states, numbers],
        "score": [states],
        "advance": [hidden, hidden.copy(), numbers],
        "classify": [hidden, numbers[:2], numbers[1:] + 1],
    }
    for name, source in model.featurizer.token_inputs.items():
        examples[name] = source.for_tagging(Text.of([[tokens] for tokens in sentences]))
    return {name: examples[name] for name in network.stages()}


def _check_graph(model: SavedModel, network: Network, stage: str, graph: bytes) -> None:
    """Another library's code, on more and longer sentences than it was traced with."""
    arrays = _example_inputs(model, network, [["one", "two"] * 20, ["three"]])[stage]
    exported = OnnxStages({stage: graph}, model.trained.state)(stage, *arrays)
    require_same_output(exported, network.run_on_arrays(stage, *arrays)[0])
