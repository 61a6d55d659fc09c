"""Seeded property tests: whatever the script and the settings, a run trains and tags, or is
refused in one line. The sentences are model-written."""

import json
import os
import random

import pytest

from ner_lightning import Redactor, Tagger
from tests.tiny import ROOT, SMALL, assert_refused, ner, train

# Sentence patterns, people and places. Several change their length with their case: ß, İ, ŉ, ΐ, և.
LANGUAGES = {
    "german": (
        "{PER} grüßt aus {LOC}.|In {LOC} schließt {PER} die große Straße.",
        "Jörg Weiß|Frau Voß|ANNA GROẞ",
        "Gießen|Meißen|Bad Tölz",
    ),
    "turkish": (
        "{PER} dün {LOC} iline gitti.|Işıklı {LOC} için {PER} kısa bir yazı yazdı.",
        "İpek Işık|Ali Çınar|Işıl İnce",
        "İstanbul|Iğdır|Diyarbakır",
    ),
    "afrikaans": (
        "{PER} koop ŉ ﬁets in {LOC}.|ŉ Oﬃsier uit {LOC} groet {PER}.",
        "Soﬁe Botha|ǅemal Nel",
        "Kaapstad|Graaﬀ-Reinet",
    ),
    "greek": (
        "Ο {PER} ταΐζει γάτες στην {LOC}.|Στην {LOC} ζει ο {PER} από τις 3 Μαΐου.",
        "Νίκος Παππάς|ΟΔΥΣΣΕΑΣ|Άρης",
        "Αθήνα|Αχαΐα|Κέρκυρα",
    ),
    "russian": (
        "{PER} вчера уехал в {LOC}.|Поезд в {LOC} ждёт, сказал {PER}.",
        "Пётр Ильин|Юрий|Андре́й Щукин",
        "Омск|Нижний Новгород",
    ),
    "armenian": (
        "{PER} և ընկերը գնացին {LOC}։|{LOC} քաղաքում ապրում է նաև {PER}։",
        "Արամ Սարգսյան|Տաթև",
        "Երևան|Սևան",
    ),
    "georgian": (
        "{PER} ამბობს, რომ {LOC} ლამაზია.|{LOC} დიდია და {PER} იქ ცხოვრობს.",
        "ნინო ბერიძე|გიორგი",
        "თბილისი|ბათუმი",
    ),
    "arabic": (
        "سافر {PER} إلى {LOC} عام ٢٠٢٠.|هل زار {PER} مدينة {LOC}؟",
        "مُحَمَّد علي|عبد الله|خالد",
        "القاهرة|أبو ظبي",
    ),
    "persian": (
        "{PER} به {LOC} می\u200cرود.|خانه\u200cهای {LOC} را {PER} می\u200cشناسد.",
        "مریم احمدی|علی\u200cرضا",
        "تهران|خرم\u200cآباد",
    ),
    "hebrew": (
        "{PER} נסעה אל {LOC}.|ד״ר {PER} גרה ליד {LOC}.",
        "נועה כהן|שָׂרָה",
        "חיפה|תל אביב",
    ),
    "hindi": (
        "{PER} कल {LOC} गए।|{LOC} में {PER} ने क़िला देखा।",
        "राहुल शर्मा|लक्ष्मण",
        "दिल्ली|उत्तर प्रदेश",
    ),
    "tamil": (
        "{PER} நேற்று {LOC} சென்றார்.|{LOC} நகரில் {PER} வசிக்கிறார்.",
        "முருகன்|கவிதா ராமன்",
        "சென்னை|மதுரை",
    ),
    "thai": ("{PER}เดินทางไป{LOC}เมื่อวาน|ที่{LOC} {PER}ซื้อน้ำ", "สมชาย|มาลี ใจดี", "เชียงใหม่|ภูเก็ต"),
    "amharic": ("{PER} ወደ {LOC} ሄደ።|{LOC} ውስጥ {PER} ይኖራል።", "አበበ ከበደ|ዳዊት", "አዲስ አበባ|ጎንደር"),
    "korean": (
        "{PER}는 어제 {LOC}에 갔다.|{LOC}에서 {PER}를 만났다.",
        "김민수|박지우",
        "서울|부산",
    ),
    "chinese": ("{PER}昨天去了{LOC}。|在{LOC}，{PER}买了３本书😀！", "王伟|欧阳娜", "北京|哈尔滨"),
    "japanese": ("{PER}さんは{LOC}へ行った。|{LOC}で{PER}がﾊﾟﾝを買う。", "𠮷田|佐々木", "東京|札幌"),
}


def options(group):
    return sorted(f"{group}={path.stem}" for path in ROOT.glob(f"conf/{group}/*.yaml"))


# A run takes at most one choice from each row, with the row's chance. A choice may hold several
# overrides, and may name {hub}, {vectors}, {names}, {raw} and {trained}.
CHOICES = [
    (0.7, options("model")),
    (0.4, options("embedder")),
    (0.4, options("encoder")),
    (0.4, options("decoder")),
    (0.15, options("search")),
    (0.4, options("loss")),
    (0.3, options("optimizer")),
    (0.15, options("variant")),
    (0.15, ["init_from={trained}", "init_from={trained} keep_types=false"]),
    (0.1, [f"teacher={{trained}} data.unlabelled={{raw}}{m}" for m in ("", " teacher_map=PER=")]),
    (0.2, ["data.gazetteer={names}"]),
    (0.2, ["vectors.path={vectors}", "vectors.path={vectors} vectors.finetune=true"]),
    (0.3, ["data.recase.lower=1", "data.recase.upper=1 data.recase.title=1"]),
    (0.2, ["data.dev_fraction=0", "data.fold=1", "data.limit=1", "data.dev_from=end"]),
    (0.2, ["data.batch_size=1", "data.batch_size=1000"]),
    (0.2, ["embedder.word=false", "embedder.features=false", "embedder.lowercase=false"]),
    (0.2, ["embedder.projection=7", "embedder.shape_size=0", "embedder.affix_size=3"]),
    (0.2, ["encoder.layers=2", "encoder.hidden_size=1", "encoder.attention_heads=2"]),
    (0.2, ["encoder.skip=true", "encoder.document_context=true"]),
    (0.2, ["decoder.scheme=iob2", "decoder.hidden_layers=2", "search.width=1"]),
    (0.3, ["loss.language_model=0.1", "loss.l2=0.01"]),
    (0.2, ["optimizer.schedule=step", "optimizer.warmup=0", "early_stopping=1"]),
    (0.2, ["trainer.precision=bf16-mixed", "+trainer.accumulate_grad_batches=2"]),
    (0.3, ["data.rules=rules.toml"]),
]
# What a preset would download, and the stand-in that it gets.
DOWNLOADS = {
    "model=accurate": "embedder.subwords={hub} vectors.path={vectors}",
    "model=fast": "vectors.path={vectors}",
    "model=multilingual": "embedder.subwords={hub}",
    "model=pretrained": "embedder.transformer={hub}",
    "model=pretrained_large": "embedder.transformer={hub}",
    "model=transformer": "embedder.transformer={hub}",
    "embedder=subwords": "embedder.subwords={hub}",
    "embedder=pretrained": "embedder.transformer={hub}",
    "embedder=transformer": "embedder.transformer={hub}",
}
FEW_STEPS = ["trainer.max_epochs=1", "logger=none"]
SEEDS = range(int(os.environ.get("NER_TEST_SEEDS", "16")))


def write_records(path, language, seed, count=24):
    """Returns the texts."""
    draw, records = random.Random(seed), []
    patterns, people, places = (each.split("|") for each in LANGUAGES[language])
    for number in range(count):
        names = {"PER": draw.choice(people), "LOC": draw.choice(places)}
        text = f"{draw.choice(patterns).format(**names)} {number}"
        spans = [[text.index(name), text.index(name) + len(name), k] for k, name in names.items()]
        if seed % 2 and number % 3 == 0:  # around a name, so that presets choose the span decoder
            spans.append([min(spans)[0], len(text), "CLAUSE"])
        records.append({"text": text, "label": spans})
    path.write_text("\n".join(map(json.dumps, records)))
    return [record["text"] for record in records]


def assert_tags(run, texts):
    tagger = Tagger.load(run)
    for text in [*texts[:2], texts[0].upper(), texts[0].lower()]:
        for entity in tagger.tag(text):
            assert entity.text == text[entity.start : entity.end] != ""
        masked = Redactor(tagger, replace="mask").redact(f"{text} bo@example.org")
        assert masked[len(text) + 1 :] == "█" * len("bo@example.org")
    assert len(tagger.tag_tokens([texts[0].split()])[0]) == len(texts[0].split())


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_default_trains_in_any_script(tmp_path, language):
    texts = write_records(tmp_path / "train.jsonl", language, seed=0)
    every_copy = [f"data.recase.{casing}=1" for casing in ("lower", "upper", "title")]
    train(tmp_path / "run", "data.train=train.jsonl", *SMALL, *FEW_STEPS, *every_copy)
    assert_tags("run", texts)


@pytest.mark.parametrize("language", ["german", "turkish", "greek", "arabic", "hindi"])
def test_ner_tag_finds_what_the_default_learned(tmp_path, language):
    write_records(tmp_path / "train.jsonl", language, seed=0, count=48)
    write_records(tmp_path / "new.jsonl", language, seed=2, count=10)
    quick = ["trainer.max_epochs=6", "optimizer.lr=0.02", "logger=none", "data.dev_fraction=0"]
    train(tmp_path / "run", "data.train=train.jsonl", *quick)
    for record in map(json.loads, ner("tag", "run", "new.jsonl").stdout.splitlines()):
        found = [[each["start"], each["end"], each["label"]] for each in record["entities"]]
        assert found == sorted(record["label"])
    assert record["text"].endswith(" 9")


def test_the_word_table_alone_trains_on_the_sample(tmp_path):
    assert train(tmp_path / "run", "embedder=word", *SMALL, *FEW_STEPS)["epochs"]


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    """One for all the runs, so that the frozen encoder is exported once."""
    return tmp_path_factory.mktemp("cache")


@pytest.mark.parametrize("seed", SEEDS)
def test_any_settings_train_or_are_refused(
    tmp_path, monkeypatch, cache, hub_folder, vectors_file, sample_run, seed
):
    monkeypatch.setenv("NER_CACHE", str(cache))
    draw = random.Random(seed)
    language = draw.choice(list(LANGUAGES))
    texts = write_records(tmp_path / "train.jsonl", language, seed)
    raw = write_records(tmp_path / "other.jsonl", draw.choice(list(LANGUAGES)), seed + 1)
    (tmp_path / "raw.txt").write_text("\n".join(raw), "utf-8")
    places = LANGUAGES[language][2].split("|")
    (tmp_path / "names.tsv").write_text("".join(f"{name}\tLOC\n" for name in places), "utf-8")
    (tmp_path / "rules.toml").write_text(
        f"[LOC]\nphrases = {json.dumps(places, ensure_ascii=False)}\n[N]\nregex = '\\d+'", "utf-8"
    )
    files = {"hub": hub_folder, "vectors": vectors_file, "trained": sample_run}
    files |= {"names": "names.tsv", "raw": "raw.txt"}

    chosen = [draw.choice(row) for chance, row in CHOICES if draw.random() < chance]
    chosen += [DOWNLOADS[each] for each in chosen if each in DOWNLOADS]
    overrides = dict.fromkeys(each.format(**files) for each in " ".join(chosen).split())
    print(language, *overrides)
    result = ner("train", "data.train=train.jsonl", "hydra.run.dir=run", *FEW_STEPS, *overrides)
    print(result.stderr)
    if result.returncode:
        assert_refused(result, "; ")  # a cause, then a remedy
        assert "Error" not in result.stderr
    else:
        assert_tags("run", texts)
