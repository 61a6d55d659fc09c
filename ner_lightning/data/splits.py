"""From the `data` settings to train, dev and test corpora."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from ner_lightning.bundled import bundled
from ner_lightning.cache import content_key
from ner_lightning.data.holdout import fold_out, hold_out, select
from ner_lightning.data.overlap import leaving_out
from ner_lightning.download import fetch
from ner_lightning.errors import NerError
from ner_lightning.formats.columns.layout import CHUNK_TYPES
from ner_lightning.formats.offsets.unannotated import ANSWERED
from ner_lightning.formats.options import ReadOptions, parse_labels
from ner_lightning.formats.read import read_corpus, require_review, require_tags
from ner_lightning.settings.data import DataSettings, TrainFile
from ner_lightning.storage.format_2 import OldSplitter
from ner_lightning.text.corpus import Corpus
from ner_lightning.text.spans import Span, gaps
from ner_lightning.text.splitter import Splitter

SPLITS = ("train", "dev", "test")
_STEMS = {"train": ["train"], "dev": ["dev", "valid", "validation", "val"], "test": ["test"]}


@dataclass(frozen=True)
class Splits:
    train: Corpus  # empty, where all that a run learns comes from a teacher
    dev: Corpus | None
    test: Corpus | None
    notes: list[str]
    answered: Corpus | None = None  # the part of `train` that a language model has labelled
    kept_types: Sequence[str] = ()  # of the `init_from` model, which the new data never labels
    printed: set[str] = field(default_factory=set)  # notes that a run with these splits has shown

    def named(self) -> dict[str, Corpus]:
        return {name: corpus for name in SPLITS if (corpus := getattr(self, name))}

    @property
    def gold(self) -> Corpus:
        """The part of `train` before the `answered` one."""
        count = len(self.train.documents) - len(self.answered.documents if self.answered else ())
        return replace(self.train, documents=self.train.documents[:count])

    def spelled_like(self, types: Collection[str]) -> Splits:
        named: Any = {name: each.spelled_like(types) for name, each in self.named().items()}
        return replace(self, **named)


def read_options(data: DataSettings, training: bool = False) -> ReadOptions:
    return ReadOptions(
        encoding=data.encoding,
        labels=parse_labels(data.labels),
        format=data.format,
        separator=data.separator,
        token_column=data.token_column,
        tag_column=data.tag_column,
        keep_unannotated=data.keep_unannotated,
        offsets=data.offsets,
        skip_bad_records=data.skip_bad_records,
        guess_unannotated=training or data.split_version < 3,  # older runs guessed in every file
        splitter=OldSplitter if data.split_version < 3 else Splitter,
    )


def load_splits(
    data: DataSettings,
    continuing: bool = False,
    already_trained: Callable[[Corpus], set[int]] = lambda _: set(),
) -> Splits:
    """With `continuing`, a trained model goes on from these, so it knows already what O is.
    `already_trained` gives the numbers of the sentences that must not be held out."""
    paths, options = find_files(data), read_options(data, training=True)
    files = data.train_files or ([TrainFile(str(paths["train"]), None)] if data.has_train else [])
    parts = [require_tags(read_once(Path(f.path), options), for_training=True) for f in files]
    dev, test = (
        read_once(paths[name], read_options(data)) if name in paths else None for name in SPLITS[1:]
    )
    train, notes = Corpus("data.train", []), _remarks(filter(None, [*parts, dev, test]))
    answered = None
    if parts:
        train = _joined(parts, files)
        _require_both_kinds_of_token(train, continuing)
        if paths["train"].parent == bundled("data/sample"):
            notes.append(
                "This run trains on the bundled sample, which is too small for its scores to mean "
                "much. For real data: data.train=FILE, or data=conll2003 data.dir=DIR"
            )
        train, answered = _gold_and_answered(train, parts)
    if train.type_counts:
        train, dev = _with_dev(data, train, dev, already_trained, notes)
    elif data.fold is not None:
        raise NerError("data.fold needs gold sentences to hold out", "give them in data.train")
    gold_documents = len(train.documents)
    if answered:
        others = Splits(train, dev, test, []).named()
        answered = leaving_out(others, Splitter(), data.split_version)(answered)
        train = replace(train, documents=[*train.documents, *answered.documents])
        if not train.type_counts:
            raise NerError("all its entities lie in dev or test", "give others", train.source)
    if data.limit is not None and data.limit < len(train.sentences):
        train = select(train, range(data.limit))
        if not train.type_counts:
            raise NerError("no entities within data.limit", "raise it", train.source)
        notes.append(f"Training on the first {data.limit:,} sentences only (data.limit).")
    answered = answered and replace(answered, documents=train.documents[gold_documents:])
    if dev is not None:
        dev = require_tags(dev).spelled_like(train.type_counts)
    if test is not None:
        test = require_review(test).spelled_like(train.type_counts)
        types = test.type_counts.keys()
        known = train.type_counts.keys() or types - CHUNK_TYPES
        if types & CHUNK_TYPES and not types & known:
            # CoNLL's columns without the last: what looks like tags are syntactic chunks.
            test = Corpus(test.source, test.renamed(lambda _: "").documents, test.format)
        if not test.tagged:
            notes.append(f"{test.source} has no tags: it will be tagged but not scored.")
    return Splits(train, dev, test, notes, answered)


def _gold_and_answered(train: Corpus, parts: list[Corpus]) -> tuple[Corpus, Corpus | None]:
    """The joined `parts` again, with those apart that a language model has labelled."""
    if all(part.scheme != ANSWERED for part in parts):
        return train, None
    kinds = (part.scheme == ANSWERED for part in parts for d in part.documents if d.text.strip())
    pairs = list(zip((d for d in train.documents if d.text.strip()), kinds, strict=True))
    gold = [document for document, is_answer in pairs if not is_answer]
    answered = [document for document, is_answer in pairs if is_answer]
    scheme = next((part.scheme for part in parts if part.scheme != ANSWERED), ANSWERED)
    return replace(train, documents=gold, scheme=scheme), replace(train, documents=answered)


def _with_dev(
    data: DataSettings,
    train: Corpus,
    dev: Corpus | None,
    already_trained: Callable[[Corpus], set[int]],
    notes: list[str],
) -> tuple[Corpus, Corpus | None]:
    """Train and dev, which is held out of it if no file gives it."""
    if data.fold is not None and dev:
        notes.append(f"{dev.source} is not used, since a fold takes its place.")
    if data.fold is not None or dev is None:
        known = already_trained(train) if data.split_version > 2 else set()
        train, dev, note = (hold_out if data.fold is None else fold_out)(train, data, known)
        notes.append(note)
    return train, dev


def _remarks(corpora: Iterable[Corpus]) -> list[str]:
    """Each once, after the names of the files of which it is true."""
    files: dict[str, dict[str, None]] = {}
    for corpus in corpora:
        for remark in corpus.remarks():
            files.setdefault(remark.removeprefix(f"{corpus.source}: "), {})[corpus.source] = None
    return [f"{', '.join(names)}: {remark}" for remark, names in files.items()]


def _joined(corpora: list[Corpus], files: list[TrainFile]) -> Corpus:
    """The training files as one corpus."""
    types: dict[str, None] = {}
    for number, corpus in enumerate(corpora):
        corpora[number] = corpus.spelled_like(types)
        types |= dict.fromkeys(corpora[number].type_counts)
    for number, file in enumerate(files):
        if file.types is None:
            continue
        declared = {str(name).casefold() for name in file.types}
        if unknown := declared - set(map(str.casefold, types)):
            problem = f"no training file has the type {min(unknown)}"
            raise NerError(f"{file.path}: {problem}; choose its types from {', '.join(types)}")
        others = (name for name in types if name.casefold() not in declared)
        corpora[number] = corpora[number].not_labelling(others)
    if len(corpora) == 1:
        return corpora[0]
    documents = [document for corpus in corpora for document in corpus.documents]
    if any(corpus.is_raw for corpus in corpora):  # then one splitter must serve them all
        split = Splitter().offsets
        documents = [
            replace(d, raw=d.text).with_spans(d.spans, split(d.text)) if d.raw is None else d
            for d in documents
            if d.text.strip()
        ]
    source = " + ".join(corpus.source for corpus in corpora)
    return Corpus(source, documents, corpora[0].format, corpora[0].scheme)


def _require_both_kinds_of_token(train: Corpus, continuing: bool) -> None:
    if not train.type_counts:
        raise NerError("no entities to learn from", "check data.tag_column", train.source)
    if continuing and any(each.unknowns for each in train.sentences):
        return
    marked = (
        [*each.spans, *(Span(*unknown[:3]) for unknown in each.unknowns)]
        for each in train.sentences
    )
    if not any(map(gaps, marked, (len(each.tokens) for each in train.sentences), strict=True)):
        raise NerError(
            "no token has the tag O, so a tagger would take every word for an entity",
            "give whole sentences with O outside the entities, or check data.tag_column",
            train.source,
        )


def read_once(path: Path, options: ReadOptions) -> Corpus:
    """So that a sweep reads its files once."""
    if path.is_fifo():  # a checksum would use it up
        return read_corpus(path, options)
    # Either file of a brat pair stands for both.
    stem = Path(path.name.removesuffix(".gz")).stem
    pair = (path.parent / f"{stem}{end}" for end in (".ann", ".txt", ".ann.gz", ".txt.gz"))
    return _read(path, options, content_key(path, *filter(Path.is_file, pair)))


@lru_cache(maxsize=8)
def _read(path: Path, options: ReadOptions, _content: str) -> Corpus:
    return read_corpus(path, options)


def find_files(data: DataSettings) -> dict[str, Path]:
    """Files named one by one win. The sample never fills in beside the user's training file."""
    first = next((file.path for file in data.train_files), None)
    given = {"train": first, "dev": data.dev, "test": data.test}
    paths = {name: Path(file) for name, file in given.items() if file is not None}
    if data.dir is not None:
        folder = Path(data.dir)
        for name in SPLITS:
            if name not in paths and (found := _find(folder, name, data.files.get(name, []))):
                paths[name] = found
    elif "train" not in paths and data.name == "sample":
        return {name: bundled("data/sample") / f"{name}.conll" for name in SPLITS} | paths
    if "train" in paths or not data.has_train:
        return paths
    if data.download and data.dir is None:
        remedy = "put the files in a folder and set data.dir"
        for name, source in data.download.items():
            if name not in paths:
                cached = f"{data.name}/{name}.txt"
                paths[name] = fetch(source.url, source.sha256, cached, remedy)
        return paths
    expected = " or ".join([*data.files.get("train", []), "train.txt"])
    raise NerError(f"no {expected} in {data.dir}; {data.source}put the files there or set data.dir")


def _find(folder: Path, split: str, names: list[str]) -> Path | None:
    files = sorted(path for path in folder.iterdir() if path.is_file()) if folder.is_dir() else []
    for wanted in [*names, f"{split}.txt"]:
        for path in files:
            if path.name.casefold() == wanted.casefold():
                return path
    matches = [path for path in files if path.name.casefold().split(".")[0] in _STEMS[split]]
    if len(matches) > 1:
        found = " and ".join(path.name for path in matches)
        raise NerError(f"{folder} holds {found}; choose one with data.{split}=FILE")
    return matches[0] if matches else None
