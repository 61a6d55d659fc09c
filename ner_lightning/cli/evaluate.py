"""Score a saved model on a labelled file, and analyse its mistakes.

ner evaluate logs/my-run test.conll
ner evaluate logs/my-run export.jsonl --map PER=person --map MISC= --worst 50
ner evaluate logs/new test.conll --against logs/old    exit status 1 if the new one is worse
ner evaluate logs/my-run test.conll --redaction        what ner redact would hide, and its leaks
"""

import argparse
import json
import sys
from typing import TYPE_CHECKING

from ner_lightning.cli.reading import add_reading_flags, read_options, say_remarks
from ner_lightning.cli.recognizer_flags import (
    MODEL_HELP,
    add_recall_flags,
    add_rules_flag,
    add_threshold_flag,
    load_redactor,
    read_threshold,
)
from ner_lightning.cli.score_output import (
    add_scoring_flags,
    print_gate,
    print_scores,
    say_unused_types,
)
from ner_lightning.errors import NerError

if TYPE_CHECKING:
    from ner_lightning.recognizers.base import Recognizer
    from ner_lightning.text.corpus import Corpus


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="RUN", help=MODEL_HELP)
    parser.add_argument("file", metavar="FILE", help="in any format that training reads")
    parser.add_argument("--against", metavar="OLD", help="fail if RUN is worse than this model")
    add_scoring_flags(parser)
    parser.add_argument("--types", metavar="A,B", help="the only types that the file labels")
    parser.add_argument("--gazetteer", metavar="FILE", help="more names for the model's list")
    add_rules_flag(parser)
    add_threshold_flag(parser)
    parser.add_argument("--redaction", action="store_true", help="score ner redact, not tagging")
    add_recall_flags(parser)
    parser.add_argument("--device", default="cpu", help="such as cuda")
    add_reading_flags(parser)


def run(flags: argparse.Namespace) -> None:
    from ner_lightning.evaluation.checks import list_counts, missing_types
    from ner_lightning.evaluation.evaluation import Evaluation
    from ner_lightning.formats.read import read_corpus, require_tags
    from ner_lightning.recognizers.base import Confident
    from ner_lightning.recognizers.renamed import Renamed
    from ner_lightning.tagging.loading import load_recognizer
    from ner_lightning.text.display import printable
    from ner_lightning.text.type_map import TypeMap

    if flags.redaction and (flags.against or flags.threshold):
        raise NerError("--redaction takes no --against or --threshold", "leave that flag out")
    type_map = TypeMap.parse(flags.map)
    names = [flags.model] if flags.against is None else [flags.against, flags.model]
    taggers = [
        load_recognizer(name, flags.device, gazetteer=flags.gazetteer, rules=flags.rules)
        for name in names
    ]
    known = [name for each in reversed(taggers) for name in each.types]
    corpus = require_tags(read_corpus(flags.file, read_options(flags)))
    say_unused_types(type_map.unused([*known, *corpus.type_counts]))
    types = type_map.types(known)
    corpus = type_map.corpus(corpus).spelled_like(types)
    if flags.types:
        named = type_map.types(name.strip() for name in flags.types.split(","))
        labelled = set(map(str.casefold, named))
        corpus = corpus.not_labelling(t for t in types if t.casefold() not in labelled)
    say_remarks(corpus)
    if missing := missing_types(corpus, type_map.types(taggers[-1].types)):
        remark = f"Types that the model lacks, each a miss: {list_counts(missing)}."
        print(printable(remark), file=sys.stderr)
    if flags.redaction:
        _print_leaks(Renamed(taggers[0], type_map), corpus, flags)
        return
    threshold = read_threshold(flags, types)
    results = [
        Evaluation.run(Confident(Renamed(each, type_map), threshold), corpus) for each in taggers
    ]
    if flags.against is None:
        print_scores(results[0], flags)
    else:
        print_gate(names, results, flags, lacking=missing)


def _print_leaks(recognizer: Recognizer, corpus: Corpus, flags: argparse.Namespace) -> None:
    from ner_lightning.evaluation.leaks import find_leaks, leak_report

    redactor = load_redactor(flags, recognizer)
    found = find_leaks(redactor, corpus)
    print(*redactor.notes, sep="\n", file=sys.stderr)
    print(json.dumps(found, ensure_ascii=False) if flags.json else leak_report(found, flags.worst))
