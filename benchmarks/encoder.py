"""The frozen encoder's speed on one thread, and its states' error against fp32.

    python -m benchmarks.encoder FILE... [--encoder NAME] [--beside RUN]

`--beside` also measures the graph that a saved model holds, which must be of the same encoder.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from ner_lightning import Tagger
from ner_lightning.features.frozen import FrozenEncoder
from ner_lightning.features.text import Text
from ner_lightning.formats.read import read_corpus
from ner_lightning.model import hub
from ner_lightning.model.freezing import FirstLayers, freeze
from ner_lightning.model.graphs import export_graph


def unquantised(encoder: FrozenEncoder, name: str, layers: int) -> FrozenEncoder:
    config = hub.with_layers(hub.describe_encoder(name)[0], layers)
    model = hub.trained_encoder(name, config, attn_implementation="eager")
    table = model.get_input_embeddings().weight.detach().numpy()
    example = {"embeddings": torch.from_numpy(table[None, :9])}
    graph = export_graph(FirstLayers(model), example, 2, with_weights=True).SerializeToString()
    scales = np.ones_like(encoder.scales)
    return replace(encoder, table=table, scales=scales, graph=np.frombuffer(graph, np.uint8))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--encoder", default="FacebookAI/xlm-roberta-base")
    parser.add_argument("--layers", type=int, default=8)
    parser.add_argument("--beside")
    parser.add_argument("--sentences", type=int, default=100)
    options = parser.parse_args()
    encoders = {"8 bits": freeze(options.encoder, options.layers, 384, 24)}
    exact = unquantised(encoders["8 bits"], options.encoder, options.layers)
    if options.beside:
        saved = Tagger.load(options.beside).model.featurizer.inputs["transformer"]
        assert isinstance(saved, FrozenEncoder)
        encoders["saved"] = replace(saved, window=exact.window, context=exact.context)
    for file in options.files:
        sentences = [each.tokens for each in read_corpus(file).sentences][: options.sentences]
        shapes = {"sentences": [[each] for each in sentences], "one document": [sentences]}
        for shape, documents in shapes.items():
            text = Text.of(documents)
            expected = exact(text).astype(np.float32)
            seconds, errors = dict.fromkeys(encoders, np.inf), {}
            for name, encoder in 3 * list(encoders.items()):  # in turns, so that both meet any load
                start = time.thread_time()
                states = encoder(text)
                seconds[name] = min(seconds[name], time.thread_time() - start)
                errors[name] = np.sqrt(np.mean(((states - expected) / expected.std(0)) ** 2))
            for name, error in errors.items():
                speed = len(text.tokens) / seconds[name]
                print(f"{file}, {shape}, {name}: {speed:,.0f} tokens/s, error {error:.3f} s.d.")


if __name__ == "__main__":
    main()
