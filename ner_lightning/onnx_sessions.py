"""ONNX Runtime, set up in one way for every graph."""

import os
from collections.abc import Mapping
from typing import Any

WEIGHTS_FILE = "weights.safetensors"  # what a graph calls the weights that it does not hold itself


def open_session(graph: bytes, weights: bytes = b"") -> Any:
    """Each call runs on its caller's thread alone: sentences divide among cores better than one
    layer does, and a session without a pool survives a fork."""
    # Read at import. Without it ONNX Runtime reports usage, and keeps a device id in ~/.cache.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # in case the program had imported it already
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # it would keep a plan for every shape
    options.log_severity_level = 3
    if weights:
        options.add_external_initializers_from_files_in_memory(
            [WEIGHTS_FILE], [weights], [len(weights)]
        )
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


class OnnxStages:
    def __init__(self, graphs: Mapping[str, bytes], weights: bytes) -> None:
        self._sessions = {}
        for stage, graph in graphs.items():
            session = open_session(graph, weights)
            # The exporter drops the inputs that a model does not use.
            inputs = [
                (each.name, int(each.name.removeprefix("input"))) for each in session.get_inputs()
            ]
            self._sessions[stage] = session, inputs, [each.name for each in session.get_outputs()]

    def __call__(self, stage: str, *arrays: Any) -> list[Any]:
        session, inputs, outputs = self._sessions[stage]
        return session.run(outputs, {name: arrays[i] for name, i in inputs})


def usable_cores() -> int:
    """The cores that this process may use, or fewer if a launcher has shared them out."""
    share = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(os.process_cpu_count() or 1, int(share) if share.isdigit() else 8))
