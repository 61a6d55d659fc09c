"""Finds the subcommand, and turns a user's error into one line."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from ner_lightning.cli import (
    audit,
    check,
    compare,
    convert,
    evaluate,
    redact,
    score,
    suggest,
    tag,
    train,
)
from ner_lightning.errors import NerError, describe, needs_full_install, offering

_COMMANDS = (train, evaluate, score, tag, redact, suggest, compare, check, audit, convert)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message}; see {self.prog} --help\n")


def _dispatch(arguments: Sequence[str]) -> None:
    parser = _Parser(prog="ner", description="Train, compare and run named-entity taggers.")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in _COMMANDS:
        name, manual = command.__name__.rpartition(".")[2], command.__doc__ or ""
        subparser = subparsers.add_parser(
            name,
            help=manual.partition("\n")[0],
            description=manual,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        command.add_arguments(subparser)
        subparser.set_defaults(command=command)
    if arguments[:1] == ["train"] and not {"-h", "--help"}.intersection(arguments):
        train.run(argparse.Namespace(overrides=arguments[1:]))  # Hydra has flags of its own
        return
    options = parser.parse_args(arguments)
    with offering(**{name: f"--{name.replace('_', '-')}" for name in vars(options)}):
        options.command.run(options)


def main(arguments: Sequence[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Results are UTF-8 whatever the locale. Half a surrogate pair becomes its JSON escape.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with needs_full_install("this command"):
            _dispatch(sys.argv[1:] if arguments is None else arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader has had enough, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (NerError, OSError) as error:
        print(f"error: {describe(error)}", file=sys.stderr)
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
