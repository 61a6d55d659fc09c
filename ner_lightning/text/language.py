"""Which language a corpus is in. Only training asks, so the libraries are imported late."""

import math
from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import Any

from ner_lightning.errors import NerError, quote

_FALLBACK = "en"  # sentencex, too, uses English rules for a language that it has none for
_NO_LANGUAGE = "zxx"  # the code for numbers, markup and the like
_WRITTEN_LIKE_CHINESE = ("wuu", "yue")  # Wu and Cantonese
_LEAST_PROBABILITY = 0.4  # low, because closely related languages share it out
_SAMPLE_SENTENCES = 200
_SAMPLE_CHARACTERS = 300  # of each sentence
_SENTENCES_PER_VOTE = 10


def choose_language(setting: str, sentences: Iterable[str]) -> str:
    """The code to store with a model, from `data.language` and the training sentences."""
    if setting.lower() == "auto":
        return _detect(list(sentences))
    return _standard_code(setting)


def _standard_code(setting: str) -> str:
    """Sentence rules do not differ by region or script, so `pt-BR` becomes `pt`."""
    import langcodes

    if langcodes.tag_is_valid(setting) and (code := langcodes.Language.get(setting).language):
        return code
    raise NerError(
        f"data.language={quote(setting)} is not a known language code; "
        "give one such as en, es or pt-BR, or auto"
    )


def _detect(sentences: list[str]) -> str:
    # The sample is spread over the corpus, whose start may be a table or a foreign quotation.
    step = max(1, math.ceil(len(sentences) / _SAMPLE_SENTENCES))
    sample = [sentence[:_SAMPLE_CHARACTERS] for sentence in sentences[::step]]
    # Groups of sentences vote: on one long text the identifier may let a minority language win.
    votes: Counter[str] = Counter()
    for start in range(0, len(sample), _SENTENCES_PER_VOTE):
        group = " ".join(sample[start : start + _SENTENCES_PER_VOTE])
        code, probability = _identifier().classify(group)
        if probability >= _LEAST_PROBABILITY and code != _NO_LANGUAGE:
            votes["zh" if code in _WRITTEN_LIKE_CHINESE else code] += 1
    return votes.most_common(1)[0][0] if votes else _FALLBACK


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
