"""Loading a model of either kind: ours, or a token classifier in the hub's format."""

from collections.abc import Iterable
from pathlib import Path

from ner_lightning.errors import NerError, needs_full_install
from ner_lightning.formats.rules import read_rules
from ner_lightning.recognizers.base import Recognizer
from ner_lightning.storage import hub
from ner_lightning.tagging.tagger import Tagger


def load_recognizer(
    name: str | Path,
    device: str = "cpu",
    threads: int | None = None,
    gazetteer: str | Path | Iterable[tuple[str, str]] | None = None,
    rules: str | Path | None = None,
) -> Recognizer:
    """From a folder, or a hub repository's `OWNER/NAME`. A model of ours becomes a `Tagger`.
    No code is run that comes with a model."""
    if not hub.is_other_model(name):
        return Tagger.load(name, device, threads, gazetteer=gazetteer, rules=rules)
    if gazetteer is not None:
        raise NerError(f"{name} has no gazetteer to extend", "leave the names out")
    with needs_full_install(f"{name}, a model of the transformers library,"):
        from ner_lightning.model.hub import token_classifier

    located = str(name) if hub.is_hub_name(name) else str(Path(name).expanduser())
    from ner_lightning.recognizers.rules import Merged

    added = [] if rules is None else read_rules(rules)
    model = token_classifier(located, device, threads)
    return Merged(model, added) if added else model
