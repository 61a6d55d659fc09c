"""Score any tool's predictions against the gold.

The files may be of any format and have different tokens, as long as their text is the same.

  ner score test.conll predicted.jsonl --map PERSON=PER --map DATE=
  ner score output.txt                      conlleval's layout: token, ..., gold, predicted
  ner score test.conll old.conll new.conll  their difference; exit status 1 if the second is worse
"""

import argparse
import gc
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, cast

from ner_lightning.cli.reading import add_reading_flags, read_options
from ner_lightning.cli.score_output import (
    add_scoring_flags,
    print_gate,
    print_scores,
    say_unused_types,
)
from ner_lightning.errors import NerError
from ner_lightning.formats.lines import STDIN, source_name
from ner_lightning.text.display import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("gold", metavar="GOLD")
    parser.add_argument("predicted", nargs="*", metavar="PREDICTED", help="- for standard input")
    add_scoring_flags(parser)
    parser.add_argument("--train", metavar="FILE", help="also score seen and unseen phrases apart")
    parser.add_argument(
        "--predicted-column",
        metavar="COLUMN",
        help="the predictions' column or key; --tag-column and the other layout flags are GOLD's",
    )
    parser.add_argument(
        "--predicted-offsets", default="auto", metavar="OFFSETS", help="their --offsets"
    )
    add_reading_flags(parser)


def run(flags: argparse.Namespace) -> None:
    if len(flags.predicted) > 2:
        raise NerError("too many files; give GOLD and one or two files of predictions")
    with ExitStack() as stack:
        # Scoring makes many small lists and no cycles; the collector would only rescan them.
        gc.disable()
        stack.callback(gc.enable)
        paths = [stack.enter_context(_on_disk(file)) for file in (flags.gold, *flags.predicted)]
        _score(paths, flags)


def _score(paths: list[str], flags: argparse.Namespace) -> None:
    import numpy as np

    from ner_lightning.evaluation.evaluation import Evaluation
    from ner_lightning.evaluation.mistakes import phrase_checksum
    from ner_lightning.evaluation.pairing import in_order_of, pair
    from ner_lightning.evaluation.prediction_files import (
        accuracy_as_written,
        read_both,
        read_gold,
        read_predictions,
    )
    from ner_lightning.formats.options import ReadOptions
    from ner_lightning.text.type_map import TypeMap

    # 1. Read the files.
    type_map, options = TypeMap.parse(flags.map), read_options(flags)
    if flags.predicted:
        own = ReadOptions(options.encoding, options.labels)
        own = replace(own, tag_column=flags.predicted_column, offsets=flags.predicted_offsets)
        corpora = [read_gold(paths[0], options), *(read_predictions(p, own) for p in paths[1:])]
    else:
        corpora = read_both(paths[0], options)

    # 2. Give them the same types, and make each file of predictions a recognizer of the gold.
    gold, *files = map(type_map.corpus, corpora)
    files = [in_order_of(gold, each.spelled_like(gold.type_counts)) for each in files]
    paired, recognizers = pair(gold, files)
    if flags.train:
        sentences = read_gold(flags.train, options).sentences
        seen = np.array([phrase_checksum(s.phrase(span)) for s in sentences for span in s.spans])
        for each in recognizers:
            each.seen_entities = seen

    # 3. Say what reading changed.
    remedy = "--map OLD=NEW renames them" if flags.predicted else "is its last column predicted?"
    for corpus in (gold, *files):
        remarks = corpus.remarks()
        if gold.type_counts and corpus.type_counts and not gold.type_counts & corpus.type_counts:
            remarks.append(f"{corpus.source}: none of its types is the gold's; {remedy}")
        sys.stderr.writelines(printable(remark) + "\n" for remark in remarks)
    say_unused_types(type_map.unused(name for each in corpora for name in each.type_counts))

    # 4. Score them as `ner evaluate` does a model.
    results = [Evaluation.run(each, paired) for each in recognizers]
    if len(results) == 2:
        print_gate([each.source for each in files], results, flags)
    elif flags.predicted or flags.map or gold.is_raw:
        print_scores(results[0], flags)
    else:
        print_scores(results[0], flags, accuracy=accuracy_as_written(paths[0], options))


class _PipeCopy(NamedTuple):
    """A path that opens the copy, and that messages show as the user named it."""

    copy: str
    name: str

    def __fspath__(self) -> str:
        return self.copy

    def __str__(self) -> str:
        return self.name


@contextmanager
def _on_disk(file: str) -> Iterator[str]:
    """A file is read more than once, which a pipe cannot be."""
    if file != STDIN and not Path(file).is_fifo():
        yield file
        return
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "piped")
        copy.write_bytes(sys.stdin.buffer.read() if file == STDIN else Path(file).read_bytes())
        yield cast(str, _PipeCopy(str(copy), source_name(file)))
