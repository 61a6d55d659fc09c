"""What `ner score` finds: the scores of a file of predictions, or the difference between two."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ner_lightning.evaluation.bootstrap import LEVEL
from ner_lightning.evaluation.mistakes import phrase_checksum
from ner_lightning.evaluation.pairing import pair
from ner_lightning.evaluation.prediction_files import Predictions
from ner_lightning.evaluation.predictions import Evaluation
from ner_lightning.evaluation.scorecard import score_rows
from ner_lightning.evaluation.tables import as_text
from ner_lightning.text.corpus import Corpus
from ner_lightning.text.display import printable


def evaluate(
    gold: Corpus, systems: Sequence[Predictions], train: Corpus | None
) -> list[Evaluation]:
    """All over the same sentences. `train` tells seen phrases from unseen ones."""
    aligned, predicted = pair(gold, [each.corpus for each in systems])
    seen = None
    if train:
        phrases = (each.phrase(span) for each in train.sentences for span in each.spans)
        seen = np.array(list(map(phrase_checksum, phrases)))
    results = []
    for system, spans in zip(systems, predicted, strict=True):
        confidences, count = np.array(system.confidences_in_order()), sum(map(len, spans))
        if len(confidences) != count:
            confidences = np.full(count, np.nan)
        results.append(Evaluation(aligned, spans, confidences, seen))
    return results


def difference(first: Evaluation, second: Evaluation) -> dict[str, Any]:
    """The second's F1 less the first's, with the paired bootstrap's interval."""
    # Only a comparison waits for SciPy.
    from ner_lightning.evaluation.significance import paired_difference

    found = paired_difference(second.unit_counts()[None], first.unit_counts()[None])
    return {"f1": found.value, "interval": [found.low, found.high], "within_noise": found.is_noise}


def describe_comparison(comparison: dict[str, Any]) -> str:
    first, second = comparison["files"]
    rows = score_rows("file", [(first, comparison["first"]), (second, comparison["second"])])
    found = comparison["difference"]
    low, high = (100 * end for end in found["interval"])
    verdict = "within noise" if found["within_noise"] else "better" if low > 0 else "worse"
    lines = [
        as_text(rows),
        printable(
            f"F1 of {second} against {first}: "
            f"{100 * found['f1']:+.2f} [{low:+.2f}, {high:+.2f}] {verdict}"
        ),
        f"The {LEVEL:.0%} interval is a paired bootstrap's over sentences or texts; it cannot "
        "reflect the luck of training.",
    ]
    return "\n".join(lines)
