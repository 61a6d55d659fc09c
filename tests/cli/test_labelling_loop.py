"""`ner suggest` and `ner audit`."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from ner_lightning import Tagger
from ner_lightning.formats.read import read_corpus
from ner_lightning.labelling.known_texts import KnownTexts
from ner_lightning.text.document import Document, Sentence
from ner_lightning.text.schemes import to_tags
from ner_lightning.text.spans import Span
from tests.tiny import SAMPLE, SMALL, assert_refused, ner, train, write_corpus

EASY = "the minister said that the talks were over ."
HARD = "Zorvath Quilmes told Brindle Xanadu of Vexmoor ."


def suggested(run, lines, *flags):
    Path("pool.txt").write_text("\n".join(lines), "utf-8")
    result = ner("suggest", run, "pool.txt", *flags)
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()], result.stderr


@pytest.mark.parametrize("decoder", ["crf", "structured", "recurrent"])
def test_a_tags_probability_is_the_sum_over_the_taggings_that_have_it(tmp_path, decoder):
    data = write_corpus(tmp_path / "a.conll", ["Lima/B-LOC won/O", "in/O Oslo/B-LOC"])
    settings = [f"data.train={data}", f"data.dev={data}", *SMALL, "decoder.scheme=iob2"]
    train(tmp_path / "run", *settings, f"decoder={decoder}", "trainer.max_epochs=1")
    tagger = Tagger.load("run")
    for text in ("a", "b c"):
        (marginals,), length = tagger.marginals([Document(raw=text)]), len(text.split())

        def tags(entities, length=length):
            spans = [Span(e.start // 2, e.end // 2 + 1, e.label) for e in entities]
            return np.array(to_tags(spans, length))

        (taggings,) = tagger.n_best(text, 8)
        certainty = sum(p * (tags(own) == tags(marginals.entities)) for own, p in taggings)
        in_entity = sum(p * (tags(own) != "O") for own, p in taggings)
        assert marginals.certainty == pytest.approx(certainty, abs=1e-4)
        assert marginals.in_entity == pytest.approx(in_entity, abs=1e-4)


def test_an_endless_sentence_has_the_entities_that_tagging_gives(tagger):
    document = Document([Sentence(HARD.split() * 800), Sentence(EASY.split())])
    (marginals,) = tagger.marginals([document])
    assert [marginals.entities] == list(tagger.annotate([document])) != [[]]
    assert len(marginals.certainty) == len(marginals.offsets) == len(document.text.split())


def test_the_uncertain_text_comes_first_as_ner_tags_record(sample_run, tagger):
    (record,), _ = suggested(sample_run, [EASY, "", HARD], "--count", 1)
    assert record == {"text": HARD, "entities": [e._asdict() for e in tagger.tag(HARD)]}
    assert_refused(ner("suggest", sample_run, "pool.txt", "--count", 0), "--count")


def test_texts_without_entities_are_ranked_too(sample_run, tagger):
    words = ["Afterwards", "Hence", "Whereupon", "Officials", "Yet", "Nobody"]
    unsure = next(t for word in words if not tagger.tag(t := f"{word} agreed ."))
    assert not tagger.tag(EASY)
    records, _ = suggested(sample_run, [EASY, unsure])
    assert [each["text"] for each in records] == [unsure, EASY]


def test_copies_and_labelled_texts_are_left_out(sample_run):
    trained_on = " ".join(read_corpus(SAMPLE / "train.conll").sentences[3].tokens)
    pool = [HARD, HARD.upper(), f"{HARD} Again", trained_on, EASY]
    records, said = suggested(sample_run / "model", pool)
    assert (len(records), records[1]["text"]) == (2, EASY)
    assert "Only 2 of 5" in said

    write_corpus(Path("done.conll"), [" ".join(f"{word}/O" for word in EASY.split())])
    shutil.copytree(sample_run / "model", "moved")
    records, said = suggested("moved", [trained_on, EASY], "--exclude", "done.conll")
    assert [each["text"] for each in records] == [trained_on]
    assert "--exclude" in said


def test_near_duplicates():
    known = KnownTexts()
    for text in ("Shares of Orbit rose 4.5 percent on Monday.", "张三昨天在北京大学发表了演讲"):
        known.add(text)
    assert known.has_similar("shares of Orbit rose 12.25 percent on Friday")
    assert known.has_similar("张三今天在北京大学发表了演讲")
    assert not known.has_similar("Shares of Vexmoor fell on Monday.")


def test_suggestions_as_preannotations(sample_run, tagger):
    Path("pool.txt").write_text("🎉 The minister flew to Japan.", "utf-8")
    (task,) = json.loads(ner("suggest", sample_run, "pool.txt", "--to", "label-studio").stdout)
    values = [each["value"] for each in task["predictions"][0]["result"]]
    assert "Japan" in [value["text"] for value in values]


def test_audit_finds_a_planted_error_and_names_its_file(tmp_path):
    sentences = [f"Ana/B-PER left/O Lima/B-LOC on/O day{n}/O" for n in range(40)]
    write_corpus(tmp_path / "b.conll", sentences[20:])
    sentences[4] = sentences[4].replace("B-LOC", "B-PER")
    write_corpus(tmp_path / "a.conll", sentences[:20])
    sweep = ["data.folds=2", "data.fold=0,1", "hydra.sweep.dir=folds", "trainer.max_epochs=25"]
    assert ner("train", "-m", "data.train=[a.conll,b.conll]", *sweep, *SMALL).returncode == 0
    first = json.loads(ner("audit", "folds", "--json", "--count", 1).stdout)
    assert (Path(first["file"]).name, first["line"]) == ("a.conll", 25)
    assert (first["gold"], first["predicted"]) == ([[2, 3, "PER"]], [[2, 3, "LOC"]])
    assert "predicted: Ana left [LOC Lima] on day4" in ner("audit", "folds").stdout
    assert "data.fold=1" in ner("audit", "folds/data.fold=0").stderr

    write_corpus(tmp_path / "a.conll", sentences[:19])
    assert_refused(ner("audit", "folds"), "a.conll", "has changed")


def test_audit_needs_folds(sample_run):
    assert_refused(ner("audit", sample_run), "data.fold=0,1,2,3,4")
