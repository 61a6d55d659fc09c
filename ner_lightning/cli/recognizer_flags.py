"""The flags of the commands that run a recognizer, and what they load."""

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ner_lightning.errors import NerError

if TYPE_CHECKING:
    from ner_lightning.recognizers.base import Recognizer, Threshold
    from ner_lightning.recognizers.redaction import Redactor


MODEL_HELP = "a run's folder, a model's folder, or OWNER/NAME on the hub; any token classifier too"


def add_recognizer_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="RUN", help=MODEL_HELP)
    parser.add_argument(
        "--map",
        action="append",
        default=[],
        metavar="OLD=NEW",
        help="rename one of the model's types; OLD= drops it; repeat for more",
    )
    parser.add_argument("--gazetteer", metavar="FILE", help="more names for the model's list")
    add_rules_flag(parser)
    parser.add_argument("--device", default="cpu", help="such as cuda")
    parser.add_argument("--threads", type=int, help="default: every core, up to 8")


def add_rules_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rules", metavar="FILE", help="patterns and phrases to add to the model")


def load_recognizer(flags: argparse.Namespace) -> Recognizer:
    from ner_lightning.recognizers.renamed import renamed
    from ner_lightning.tagging import loading

    model = loading.load_recognizer(
        flags.model, flags.device, flags.threads, flags.gazetteer, flags.rules
    )
    return renamed(model, flags.map, "--map")


def add_threshold_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--threshold",
        action="append",
        default=[],
        metavar="[TYPE=]P",
        help="the least confidence kept, of one type or of all the others; repeat for more",
    )


def read_threshold(flags: argparse.Namespace, types: Sequence[str]) -> Threshold:
    from ner_lightning.recognizers.base import spelled_like

    by_type = {}
    for given in flags.threshold:
        name, _, number = given.rpartition("=")
        try:
            by_type[name] = float(number)
        except ValueError:
            by_type[name] = -1
        if not 0 <= by_type[name] <= 1:
            raise NerError(f"--threshold {given} is not valid", "give a number from 0 to 1")
    others = by_type.pop("", 0.0)
    if not by_type:
        return others
    return dict.fromkeys(types, others) | {spelled_like(k, types): v for k, v in by_type.items()}


def add_recall_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--recall",
        type=float,
        default=0.99,
        help="the share of entities that redaction aims to hide wholly (default: 0.99)",
    )
    parser.add_argument(
        "--keep", action="append", default=[], metavar="A,B", help="types that redaction leaves"
    )


def add_redaction_flags(parser: argparse.ArgumentParser) -> None:
    add_recall_flags(parser)
    parser.add_argument(
        "--replace",
        choices=("type", "numbered", "mask"),
        default="type",
        help="redact with [PER], with [PER-1], or with a block for each character",
    )


def load_redactor(flags: argparse.Namespace, recognizer: Recognizer) -> Redactor:
    from ner_lightning.recognizers.redaction import Redactor

    keep = [name.strip() for names in flags.keep for name in names.split(",") if name.strip()]
    return Redactor(recognizer, flags.recall, vars(flags).get("replace", "type"), keep)
