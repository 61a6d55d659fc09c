"""What runs the network's stages: ONNX Runtime on a CPU, otherwise torch."""

from ner_lightning.errors import NerError, bad_choice, first_line, needs_full_install
from ner_lightning.search.decoding import RunStage
from ner_lightning.storage.model import SavedModel

ENGINES = ("auto", "torch")


def runs_on_onnx(model: SavedModel, device: str, engine: str) -> bool:
    return bool(model.trained.graphs) and device == "cpu" and engine == "auto"


def start_engine(model: SavedModel, device: str, engine: str) -> RunStage:
    if engine not in ENGINES:
        raise bad_choice("engine", engine, ENGINES)
    if runs_on_onnx(model, device, engine):
        return model.onnx_stages()
    with needs_full_install("a model without ONNX graphs, a GPU or engine='torch'"):
        from ner_lightning.model.saving import load_network

    network = load_network(model)
    try:
        return network.to(device).run_on_arrays
    except (RuntimeError, AssertionError) as error:  # torch asserts when built without CUDA
        cause = first_line(error)
        raise NerError(f"cannot use the device {device!r} ({cause}); use cpu") from error
