"""From the `teacher` setting, or an argument in Python, to the recognizer that teaches."""

from pathlib import Path

from ner_lightning.data.earlier_models import EarlierModels
from ner_lightning.errors import NerError
from ner_lightning.recognizers.base import Recognizer
from ner_lightning.recognizers.remembered import Remembered
from ner_lightning.recognizers.renamed import renamed
from ner_lightning.settings.run import FROM_PYTHON, Settings
from ner_lightning.storage.hub import is_other_model
from ner_lightning.tagging.loading import load_recognizer
from ner_lightning.tagging.tagger import Tagger


def own_teacher(settings: Settings) -> str | None:
    """The `teacher` setting, if it names a model that ner-lightning has trained."""
    name = settings.teacher
    return None if not name or _is_answers(name) or is_other_model(name) else name


def load_teacher(
    settings: Settings, earlier: EarlierModels, given: Recognizer | None, answers: Path | None
) -> Recognizer | None:
    """`answers` is the file in which the run keeps what a slow teacher has said."""
    name, teacher = settings.teacher, given
    if not (name or given or settings.data.has_train):
        raise NerError(
            "there are no labels to learn from",
            "give data.train=FILE, or data.unlabelled=TEXT with a teacher or data.gazetteer, "
            "or data=sample",
        )
    if bool(name or given) != bool(settings.data.unlabelled):
        raise NerError("a teacher labels data.unlabelled", "give both teacher and that text")
    if name and _is_answers(name):
        teacher = Remembered(given, answers, [] if name == FROM_PYTHON else [Path(name)])
        teacher.types = ()  # as when the run resumes without it
    elif name and given:
        raise NerError(f"there are two teachers, {name} and the one from Python", "give one")
    elif name in earlier.models:
        teacher = Tagger(earlier.models[name])
    elif name:
        on_cpu = settings.trainer.accelerator == "cpu" or settings.trainer.distributed
        teacher = Remembered(load_recognizer(name, "cpu" if on_cpu else "auto"), answers)
    if teacher and settings.teacher_map:
        return renamed(teacher, [settings.teacher_map], "teacher_map")
    return teacher


def _is_answers(name: str) -> bool:
    return name == FROM_PYTHON or (name.endswith(".jsonl") and Path(name).is_file())
