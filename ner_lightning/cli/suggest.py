"""Choose the texts that are most worth labelling next.

They are those that the model is least sure of, for their length, whether or not it found an entity.
Near-duplicates and the run's own labelled texts are left out. Each has the model's entities.

  ner suggest logs/my-run unlabelled.txt --count 50 --to label-studio > tasks.json
  ner suggest logs/my-run unlabelled.txt --exclude round-2.jsonl
"""

import argparse
import sys
from itertools import islice

from ner_lightning.cli.recognizer_flags import MODEL_HELP, add_rules_flag
from ner_lightning.cli.text_input import add_text_flags, read_documents
from ner_lightning.errors import NerError, offering
from ner_lightning.formats.preannotations import TOOLS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="RUN", help=MODEL_HELP)
    parser.add_argument(
        "files", nargs="*", default=["-"], metavar="TEXT", help="default: standard input"
    )
    parser.add_argument("--count", type=int, default=50, help="texts to choose (default: 50)")
    parser.add_argument("--to", choices=("jsonl", *TOOLS), default="jsonl")
    parser.add_argument(
        "--exclude",
        action="append",
        default=[],
        metavar="FILE",
        help="a labelled file whose texts are left out too; repeat for more",
    )
    add_text_flags(parser)
    add_rules_flag(parser)
    parser.add_argument("--device", default="cpu", help="such as cuda")


def run(flags: argparse.Namespace) -> None:
    from ner_lightning.formats.options import ReadOptions
    from ner_lightning.formats.read import read_corpus
    from ner_lightning.labelling.known_texts import KnownTexts
    from ner_lightning.labelling.labelled_files import labelled_corpora
    from ner_lightning.labelling.suggest import suggest
    from ner_lightning.tagging.loading import load_recognizer
    from ner_lightning.tagging.outputs import write_tagged
    from ner_lightning.text.display import printable

    if flags.count < 1:
        raise NerError(f"--count {flags.count} is not valid; give 1 or more")
    tagger = load_recognizer(flags.model, flags.device, rules=flags.rules)
    labelled, problems = labelled_corpora(flags.model)
    as_training = ReadOptions(flags.encoding, guess_unannotated=True)
    with offering(encoding="--encoding"):
        labelled += [read_corpus(file, as_training) for file in flags.exclude]

    pool = [record for group in read_documents(flags) for record in group]
    ranked = suggest(tagger, pool, KnownTexts(labelled))
    chosen = list(islice(ranked, flags.count))

    for problem in problems:
        remark = f"{problem}; to leave labelled texts out, name their file with --exclude"
        print(printable(remark), file=sys.stderr)
    if len(chosen) < flags.count:
        remark = f"Only {len(chosen):,} of {len(pool):,} texts are neither labelled nor repeated."
        print(remark, file=sys.stderr)
    tagged = zip(chosen, tagger.annotate(chosen), strict=True)
    sys.stdout.writelines(write_tagged(tagger, tagged, flags.to, flags.into))
