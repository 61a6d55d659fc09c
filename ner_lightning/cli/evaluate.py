"""Score a saved model on a labelled file, and analyse its mistakes.

ner evaluate logs/my-run test.conll
ner evaluate logs/my-run export.jsonl --map PER=person --map MISC= --worst 50
"""

import argparse
import sys

from ner_lightning.cli.reading import add_reading_flags, read_options, say_remarks
from ner_lightning.cli.score_output import add_scoring_flags, print_scores, say_unused_types


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="RUN", help="a run's folder, or its model folder")
    parser.add_argument("file", metavar="FILE", help="in any format that training reads")
    add_scoring_flags(parser)
    parser.add_argument("--types", metavar="A,B", help="the only types that the file labels")
    parser.add_argument("--gazetteer", metavar="FILE", help="more names for the model's list")
    parser.add_argument("--device", default="cpu", help="such as cuda")
    add_reading_flags(parser)


def run(flags: argparse.Namespace) -> None:
    from ner_lightning.evaluation.checks import list_counts, missing_types
    from ner_lightning.evaluation.evaluation import Evaluation
    from ner_lightning.evaluation.type_map import TypeMap
    from ner_lightning.formats.read import read_corpus, require_tags
    from ner_lightning.tagging.tagger import Tagger
    from ner_lightning.text.display import printable

    type_map = TypeMap.parse(flags.map)
    tagger = Tagger.load(flags.model, flags.device, gazetteer=flags.gazetteer)
    corpus = require_tags(read_corpus(flags.file, read_options(flags)))
    say_unused_types(type_map.unused([*tagger.types, *corpus.type_counts]))
    types = type_map.types(tagger.types)
    corpus = type_map.corpus(corpus).spelled_like(types)
    if flags.types:
        named = type_map.types(name.strip() for name in flags.types.split(","))
        labelled = set(map(str.casefold, named))
        corpus = corpus.not_labelling(t for t in types if t.casefold() not in labelled)
    say_remarks(corpus)
    if missing := missing_types(corpus, types):
        remark = f"Types that the model lacks, each a miss: {list_counts(missing)}."
        print(printable(remark), file=sys.stderr)
    print_scores(Evaluation.run(tagger, corpus, type_map), flags)
