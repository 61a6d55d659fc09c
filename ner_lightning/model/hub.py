"""Hub encoders and token classifiers, through the `transformers` library."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers import CONFIG_MAPPING
from transformers.models.auto import modeling_auto as auto

from ner_lightning.errors import NerError, first_line, quote
from ner_lightning.features.arrays import Array
from ner_lightning.features.hub_files import explain, hub_file
from ner_lightning.features.pieces import Pieces, require_fitting_tokenizer
from ner_lightning.recognizers.token_classifier import TokenClassifier, read_labels

_SETTING = "embedder.transformer"
_TOKENIZER_FILES = ("tokenizer.json", "*vocab*", "*.model", "*.spm")
# Without this, the library asks the hub to convert a model that has only `.bin` weights.
_NO_CONVERSION = "DISABLE_SAFETENSORS_CONVERSION"
# These types download compute kernels when they are built.
_FETCH_KERNELS = ("mra", "rwkv", "yoso")
# DeBERTa's layers read these keys, though its config class does not declare them.
_UNDECLARED_KEYS = (
    *("position_buckets", "share_att_key", "norm_rel_ebd", "embedding_size"),
    *("attention_head_size", "conv_kernel_size", "conv_groups", "conv_act"),
)


def architecture_keys(config: Mapping[str, Any]) -> dict[str, Any]:
    """Only the keys that describe the layers. Others, such as `attn_implementation`, can name a
    hub repository, whose code the library would fetch and run."""
    kind = config["model_type"]
    text_models = {*auto.MODEL_FOR_TOKEN_CLASSIFICATION_MAPPING_NAMES}
    text_models.update(auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES)
    if kind not in text_models or kind in _FETCH_KERNELS or CONFIG_MAPPING[kind].sub_configs:
        raise NerError(f"a transformer of type {quote(kind)} cannot be used; choose a text encoder")
    declared = CONFIG_MAPPING[kind]().to_dict().keys() - transformers.PreTrainedConfig().to_dict()
    wanted = {"model_type", *declared, *_UNDECLARED_KEYS}
    return {key: value for key, value in config.items() if key in wanted and key[0] != "_"}


def untrained_encoder(stored: Mapping[str, Any]) -> Any:
    """An encoder of a type that the library itself implements."""
    config = transformers.AutoConfig.for_model(**architecture_keys(stored))
    with _loading("the transformer's architecture"):
        return transformers.AutoModel.from_config(
            config, trust_remote_code=False, dtype=torch.float32
        )


def count_layers(stored: Mapping[str, Any]) -> int:
    return int(transformers.AutoConfig.for_model(**architecture_keys(stored)).num_hidden_layers)


def with_layers(stored: Mapping[str, Any], layers: int) -> dict[str, Any]:
    """The architecture of the first layers alone."""
    names = CONFIG_MAPPING[stored["model_type"]].attribute_map
    changes: dict[str, Any] = {names.get("num_hidden_layers", "num_hidden_layers"): layers}
    if stored.get("layer_types"):
        changes["layer_types"] = stored["layer_types"][:layers]
    return {**stored, **changes}


def trained_encoder(name: str, stored: Mapping[str, Any], **options: Any) -> Any:
    config = transformers.AutoConfig.for_model(**architecture_keys(stored))
    return _trained(transformers.AutoModel, name, config, **options)


def token_classifier(name: str, device: str, threads: int | None) -> TokenClassifier:
    """Only of a type that the library itself implements. The device `auto` is a GPU, if any."""
    if device == "auto":
        device = "cuda" if torch.cuda.is_available() else "cpu"
    config = _read_config(name, "model")
    kinds = config.architectures or ["no named class"]
    if not set(kinds).intersection(auto.MODEL_FOR_TOKEN_CLASSIFICATION_MAPPING_NAMES.values()):
        raise NerError(
            f"{name} is {quote(kinds[0])}, not a token classifier of the transformers library",
            "choose a model that was trained to tag entities",
        )
    tags = read_labels([str(label) for _, label in sorted(config.id2label.items())], name)
    stored, tokenizer, longest = _described(name, config, "model")
    config = transformers.AutoConfig.for_model(**stored, num_labels=len(tags))
    model = _trained(transformers.AutoModelForTokenClassification, name, config).eval()
    try:
        model.to(device)
        if threads is not None:
            torch.set_num_threads(threads)
    except (RuntimeError, AssertionError) as error:  # torch asserts when built without CUDA
        problem = f"cannot use the device {device!r} with threads={threads} ({first_line(error)})"
        raise NerError(problem, "use cpu, and 1 or more threads") from error

    @torch.inference_mode()
    def classify(pieces: Array) -> Array:
        logits: Array = model(torch.from_numpy(pieces).to(device)).logits.cpu().numpy()
        return logits

    return TokenClassifier(classify, tags, Pieces(tokenizer), longest)


def _trained(kind: Any, name: str, config: Any, **options: Any) -> Any:
    with _loading(f"the weights of {name}"):
        encoder, report = kind.from_pretrained(
            name,
            config=config,
            trust_remote_code=False,
            dtype=torch.float32,
            output_loading_info=True,
            ignore_mismatched_sizes=True,  # so that the report names them
            **options,
        )
    # The library leaves these weights random, and only warns. Tagging never uses a pooler.
    faults = dict.fromkeys(report["missing_keys"], "is missing")
    for key, found, wanted in report["mismatched_keys"]:
        faults[key] = f"has the shape {list(found)}, not {list(wanted)}"
    if needed := sorted(key for key in faults if not key.startswith("pooler.")):
        raise NerError(
            f"the weights of {name} do not match its config.json in {len(needed)} tensors "
            f"({needed[0]} {faults[needed[0]]}); take both from the same model"
        )
    return encoder


def tokenizer_definition(name: str, setting: str) -> str:
    """As JSON, whichever files it is made from."""
    if Path(name).is_dir() and not any(any(Path(name).glob(each)) for each in _TOKENIZER_FILES):
        raise NerError(
            f"{name} has no tokenizer files; save its tokenizer there, or choose another {setting}"
        )
    with _loading(f"the tokenizer of {name}"):
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise NerError(
            f"the tokenizer of {name} ({type(tokenizer).__name__}) runs only in Python, so a "
            f"model cannot store it; choose another {setting}"
        )
    return str(tokenizer.backend_tokenizer.to_str())


def describe_encoder(name: str) -> tuple[dict[str, Any], str, int]:
    """A hub model's architecture, without paths; its tokenizer's JSON; and its longest window."""
    return _described(name, _read_config(name, _SETTING), _SETTING)


def _read_config(name: str, setting: str) -> Any:
    hub_file(name, "config.json", setting)  # it tells a wrong name from a lost connection
    with _loading(f"the config.json of {name}"):
        return transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)


def _described(name: str, config: Any, setting: str) -> tuple[dict[str, Any], str, int]:
    if config.is_encoder_decoder:
        raise NerError(f"{name} is an encoder-decoder; {setting} needs an encoder")
    described = architecture_keys(config.to_dict())
    definition = tokenizer_definition(name, setting)
    if "vocab_size" in described:
        require_fitting_tokenizer(name, definition, config.vocab_size)
    for key in described.keys() & {"attention_probs_dropout_prob", "attention_dropout"}:
        described[key] = 0.0  # with it, attention leaves the fused kernel on a CPU
    # RoBERTa keeps two of its positions for itself.
    return described, definition, getattr(config, "max_position_embeddings", 514) - 2


@contextmanager
def _loading(what: str) -> Iterator[None]:
    """Keep the library's reports, progress bars and tracebacks out of a run's output."""
    logging = transformers.logging
    with ExitStack() as stack:
        stack.callback(logging.set_verbosity, logging.get_verbosity())
        logging.set_verbosity_error()
        if logging.is_progress_bar_enabled():
            stack.callback(logging.enable_progress_bar)
            logging.disable_progress_bar()
        if _NO_CONVERSION not in os.environ:
            os.environ[_NO_CONVERSION] = "1"
            stack.callback(os.environ.pop, _NO_CONVERSION)
        try:
            yield
        except Exception as error:  # the errors of its many readers share no narrower base
            raise NerError(f"cannot load {what}: {explain(error)}") from error
