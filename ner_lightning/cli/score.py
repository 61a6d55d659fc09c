"""Score any tool's predictions against the gold.

The files may be of any format and have different tokens, as long as their text is the same.

  ner score test.conll predicted.jsonl --map PERSON=PER --map DATE=
  ner score output.txt                      conlleval's layout: token, ..., gold, predicted
  ner score test.conll old.conll new.conll  whether two tools differ by more than noise
"""

import argparse
import gc
import json
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from ner_lightning.cli.reading import add_reading_flags, read_options
from ner_lightning.cli.scoring import add_scoring_flags, print_scores, say_unused_types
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
    from ner_lightning.evaluation import file_scores
    from ner_lightning.evaluation.mistakes import WORST
    from ner_lightning.evaluation.pairing import in_order_of
    from ner_lightning.evaluation.prediction_files import read_both, read_gold, read_predictions
    from ner_lightning.evaluation.type_map import TypeMap
    from ner_lightning.formats.options import ReadOptions

    # 1. Read the files.
    type_map, options, accuracy = TypeMap.parse(flags.map), read_options(flags), None
    if len(paths) == 1:
        gold, only, accuracy = read_both(paths[0], options)
        systems = [only]
    else:
        gold = read_gold(paths[0], options)
        own = ReadOptions(options.encoding, options.labels)
        own = replace(own, tag_column=flags.predicted_column, offsets=flags.predicted_offsets)
        systems = [read_predictions(path, own) for path in paths[1:]]
    train = read_gold(flags.train, options) if flags.train else None

    # 2. Give them the same types, and their texts the same order.
    corpora = [gold, *(each.corpus for each in systems)]
    unused = type_map.unused(name for corpus in corpora for name in corpus.type_counts)
    gold, *renamed = map(type_map.corpus, corpora)
    renamed = [in_order_of(gold, each.spelled_like(gold.type_counts)) for each in renamed]
    systems = [replace(each, corpus=new) for each, new in zip(systems, renamed, strict=True)]

    # 3. Score each alone, so that its tokens are not cut where only the other needs it.
    worst = WORST if flags.worst is None else flags.worst
    scores = [file_scores.evaluate(gold, [each], train)[0].scores(worst) for each in systems]
    if accuracy is not None and not flags.map:
        scores[0]["accuracy"] = accuracy

    # 4. Report.
    names = [source_name(file) for file in (flags.gold, *(flags.predicted or [flags.gold]))]
    remedy = "--map OLD=NEW renames them" if flags.predicted else "is its last column predicted?"
    for name, corpus in zip(names, [gold, *renamed], strict=True):
        remarks = replace(corpus, source=name).remarks()
        if gold.type_counts and corpus.type_counts and not gold.type_counts & corpus.type_counts:
            remarks.append(f"{name}: none of its types is the gold's; {remedy}")
        sys.stderr.writelines(printable(remark) + "\n" for remark in remarks)
    say_unused_types(unused)
    if len(systems) == 1:
        print_scores(scores[0], flags)
        return
    comparison = {
        "files": names[1:],
        "first": scores[0],
        "second": scores[1],
        "difference": file_scores.difference(*file_scores.evaluate(gold, systems, train)),
    }
    if flags.json:
        print(json.dumps(comparison, ensure_ascii=False))
    else:
        print(file_scores.describe_comparison(comparison))


@contextmanager
def _on_disk(file: str) -> Iterator[str]:
    """A file is read more than once, which a pipe cannot be. Errors keep the name as typed."""
    if file != STDIN and not Path(file).is_fifo():
        yield file
        return
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "piped")
        with copy.open("wb") as target:
            if file == STDIN:
                shutil.copyfileobj(sys.stdin.buffer, target)
            else:
                target.write(Path(file).read_bytes())
        try:
            yield str(copy)
        except NerError as error:
            raise NerError(str(error).replace(str(copy), source_name(file))) from error
