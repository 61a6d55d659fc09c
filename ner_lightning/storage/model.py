"""A model's folder: safetensors, JSON and ONNX graphs, with no pickle and no paths.

`model.json` names the other files, each of which has its checksum in its name. A new version is
written beside the old one and takes over when `model.json` is replaced, so saving is atomic.
"""

import json
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from ner_lightning.atomic import write_file
from ner_lightning.errors import NerError
from ner_lightning.features import frozen, gazetteer, pieces, spelling, vectors, windows  # noqa: F401 (our own inputs)
from ner_lightning.features.arrays import Array
from ner_lightning.features.featurizer import Featurizer
from ner_lightning.features.inputs import Input
from ner_lightning.formats.rules import Rule
from ner_lightning.onnx_sessions import OnnxStages
from ner_lightning.plugins import find_subclass
from ner_lightning.search.calibration import Calibration
from ner_lightning.search.decoding import RunStage
from ner_lightning.search.labels import LabelSet
from ner_lightning.search.recall import RecallData
from ner_lightning.settings.model import Architecture, LatticeSettings
from ner_lightning.settings.parsing import as_plain, parse
from ner_lightning.storage import format_1, format_2, hub
from ner_lightning.storage.old_settings import upgrade_groups
from ner_lightning.text.splitter import Splitter

FORMAT_VERSION = 3
_PART_NAME = re.compile(r"\w+-[0-9a-f]{8}\.(json|safetensors|onnx)")
_INPUT_FILES = ("words.json", "tables.safetensors")
_TRANSITIONS = "transitions.safetensors"
_RULES, _RECALL = "rules.json", "recall.safetensors"
_BLOCK = 2**16  # bytes


@dataclass(frozen=True)
class Weights:
    """What training adds to a model."""

    state: bytes  # the network's state dict, as safetensors
    transitions: Array | None  # (K + 1, K + 1) what a search over tags needs of it
    lattice: LatticeSettings
    graphs: Mapping[str, bytes] = field(default_factory=dict)  # its stages, as ONNX
    graph_format: int = FORMAT_VERSION


@dataclass(frozen=True)
class SavedModel:
    architecture: Architecture
    types: list[str]
    featurizer: Featurizer
    splitter: Splitter
    seen_entities: Array  # checksums of the training split's entity phrases
    weights: Weights | None = None  # None before training
    calibration: Calibration = field(default_factory=Calibration)
    # Fingerprints of the sentences that it has trained on. Formats 1 and 2 have none.
    trained_on: Array | None = None
    rules: Sequence[Rule] = ()
    recall_data: RecallData = field(default_factory=RecallData.empty)

    @property
    def labels(self) -> LabelSet:
        return LabelSet(self.types, self.architecture.decoder.scheme)

    @property
    def trained(self) -> Weights:
        assert self.weights is not None
        return self.weights

    def onnx_stages(self) -> RunStage:
        stages = OnnxStages(self.trained.graphs, self.trained.state)
        if self.trained.graph_format == 1:
            return format_1.with_old_graphs(stages, list(self.featurizer.word_inputs))
        return stages

    def with_names(self, names: Iterable[tuple[str, str]]) -> SavedModel:
        """With more phrases and their types in its gazetteer."""
        known = self.featurizer.inputs.get("gazetteer")
        if not isinstance(known, gazetteer.Gazetteer):
            raise NerError("this model has no gazetteer to extend; train it with data.gazetteer")
        names = ((self.splitter.plain_letters(name), label) for name, label in names)
        inputs = self.featurizer.inputs | {"gazetteer": known.extended(names)}
        return replace(self, featurizer=Featurizer(inputs))

    def save(self, folder: Path, same_inputs: bool = False) -> None:
        """With `same_inputs` the folder holds this model already, but for its weights, so the
        vocabularies and tables need not be written again."""
        files = {}
        if same_inputs and (old := read_manifest(folder))["format_version"] == FORMAT_VERSION:
            files = {part: old["files"][part] for part in _INPUT_FILES}
        contents = self._weight_files() | ({} if files else self._input_files())
        for part, content in contents.items():
            files[part] = _file_name(part, [content])
            if not (folder / files[part]).exists():
                write_file(folder / files[part], content)
        inputs = {
            name: {"class": type(each).__name__, **{k: getattr(each, k) for k in each.in_manifest}}
            for name, each in self.featurizer.inputs.items()
        }
        manifest = {
            "format_version": FORMAT_VERSION,
            "types": self.types,
            "architecture": as_plain(self.architecture),
            "inputs": inputs,
            "lattice": asdict(self.trained.lattice),
            "graph_format": self.trained.graph_format,
            "calibration": asdict(self.calibration),
            "files": files,
        }
        write_file(folder / "model.json", json.dumps(manifest, indent=1, ensure_ascii=False))
        for path in folder.iterdir():
            if _PART_NAME.fullmatch(path.name) and path.name not in files.values():
                path.unlink()

    def _weight_files(self) -> dict[str, bytes]:
        weights = self.trained
        files = {f"{stage}.onnx": graph for stage, graph in weights.graphs.items()}
        if weights.transitions is not None:
            files[_TRANSITIONS] = safetensors.numpy.save({"transitions": weights.transitions})
        if self.rules:
            files[_RULES] = json.dumps(self.rules, ensure_ascii=False).encode()
        files[_RECALL] = safetensors.numpy.save(vars(self.recall_data))
        return files | {"weights.safetensors": weights.state}

    def _input_files(self) -> dict[str, bytes]:
        words: dict[str, Any] = {"splitter": asdict(self.splitter)}
        tables = {"seen_entities": self.seen_entities}
        if self.trained_on is not None:
            tables["trained_on"] = self.trained_on
        for name, source in self.featurizer.inputs.items():
            for key, value in source.stored().items():
                if key not in source.in_manifest:
                    (tables if isinstance(value, np.ndarray) else words)[f"{name}.{key}"] = value
        return {
            "words.json": json.dumps(words, ensure_ascii=False, separators=(",", ":")).encode(),
            "tables.safetensors": safetensors.numpy.save(tables),
        }

    @classmethod
    def load(cls, path: str | Path) -> SavedModel:
        """From a run's folder, its `model` folder, or a hub repository's name."""
        folder = model_folder(path)
        with _reading(folder):
            return cls._read(folder)

    @classmethod
    def _read(cls, folder: Path) -> SavedModel:
        manifest = read_manifest(folder)
        paths = {part: _checked(folder, part, name) for part, name in manifest["files"].items()}
        # Read, not mapped: a process is killed when a file that it has mapped is overwritten.
        tables = safetensors.numpy.load_file(paths.pop("tables.safetensors"))
        files = {part: path.read_bytes() for part, path in paths.items()}
        stored = json.loads(files.pop("words.json"))
        state = files["weights.safetensors"]
        if manifest["format_version"] == 1:
            manifest, stored, state = format_1.upgrade_model(manifest, stored, tables, state)
        if manifest["format_version"] <= 2:
            stored = format_2.upgrade_words(stored)
        stored |= tables
        inputs = {name: _input(name, own, stored) for name, own in manifest["inputs"].items()}
        try:
            lattice = parse(LatticeSettings, manifest["lattice"])
            architecture = parse(Architecture, manifest["architecture"])
        except NerError as error:  # its advice is for someone who has typed a setting
            raise ValueError(error.fault) from error
        transitions = None
        if _TRANSITIONS in files:
            transitions = safetensors.numpy.load(files[_TRANSITIONS])["transitions"]
        weights = Weights(
            state,
            transitions,
            lattice,
            {part.removesuffix(".onnx"): files[part] for part in files if part.endswith(".onnx")},
            manifest["graph_format"],
        )
        recall_data = RecallData.empty()
        if _RECALL in files:
            recall_data = RecallData(**safetensors.numpy.load(files[_RECALL]))
        model = cls(
            architecture,
            manifest["types"],
            Featurizer(inputs),
            Splitter(**stored["splitter"]),
            stored["seen_entities"],
            weights,
            Calibration(**manifest["calibration"]),
            stored.get("trained_on"),
            [Rule(*each) for each in json.loads(files.get(_RULES, b"[]"))],
            recall_data,
        )
        if transitions is not None and transitions.shape != model.labels.legal.shape:
            raise ValueError("its types do not fit its weights")
        return model


def model_folder(path: str | Path) -> Path:
    """Of a run's folder, a model's folder, or a hub repository that holds either."""
    on_hub = hub.is_hub_name(path)
    folder = hub.download(str(path)) if on_hub else Path(path).expanduser()
    if (folder / "model").is_dir():
        folder /= "model"
    if not (folder / "model.json").is_file():
        wanted = (
            "a model that ner-lightning saved" if on_hub else "a run's folder or its model folder"
        )
        raise NerError(f"{path} holds no model.json; give {wanted}")
    return folder


def read_manifest(folder: Path) -> dict[str, Any]:
    """`model.json`, with today's settings."""
    with _reading(folder):
        manifest = json.loads((folder / "model.json").read_bytes())
        if manifest["format_version"] > FORMAT_VERSION:
            raise NerError(
                f"{folder} has format version {manifest['format_version']}, from a newer release "
                f"than this one, which reads up to {FORMAT_VERSION}; upgrade ner-lightning"
            )
        if is_format_1 := manifest["format_version"] == 1:
            format_1.upgrade_manifest(manifest)
        upgrade_groups(manifest["architecture"], is_format_1)
    return dict(manifest)


def _input(name: str, described: Mapping[str, Any], stored: Mapping[str, Any]) -> Input:
    chosen = find_subclass(Input, described["class"])
    return chosen(
        **{
            key: described[key] if key in chosen.in_manifest else stored[f"{name}.{key}"]
            for key in (each.name for each in fields(chosen))
        }
    )


@contextmanager
def _reading(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise damaged(folder, error) from error


def damaged(folder: str | Path, error: Exception) -> NerError:
    cause = f"{Path(error.filename).name} cannot be read" if isinstance(error, OSError) else error
    if isinstance(error, json.JSONDecodeError | UnicodeError | KeyError):
        cause = "model.json is not whole"
    return NerError(f"the model in {folder} is damaged ({cause}); copy it again or retrain it")


def _checked(folder: Path, part: str, name: str) -> Path:
    if not _PART_NAME.fullmatch(name):
        raise ValueError(f"{name!r} is not one of a model's files")
    with (folder / name).open("rb") as file:
        if _file_name(part, iter(lambda: file.read(_BLOCK), b"")) != name:
            raise ValueError(f"{name} does not match its checksum")
    return folder / name


def _file_name(part: str, blocks: Iterable[bytes]) -> str:
    checksum = 0
    for block in blocks:
        checksum = zlib.crc32(block, checksum)
    return part.replace(".", f"-{checksum:08x}.")
