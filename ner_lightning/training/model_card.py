"""A saved model's README. It may be published, so it holds no paths and no training text."""

from collections.abc import Iterable, Mapping
from typing import Any

from ner_lightning.evaluation.score_tables import score_rows
from ner_lightning.evaluation.tables import as_markdown
from ner_lightning.storage.model import SavedModel

_CARD = """\
---
library_name: ner-lightning
pipeline_tag: token-classification
---

# Named-entity tagger

Trained with ner-lightning on {data}.

{types}
## Scores

{scores}

## Usage

```python
from ner_lightning import Tagger

tagger = Tagger.load("MODEL")  # this folder, or its repository's name on the hub
tagger.tag("Some text.")  # [Entity(text, label, start, end, confidence), ...]
```

## Limits

Expect lower scores, and confidences that are too high, on text unlike the training data.

The model's files list no word of that data, only checksums. Someone who guesses a word, a name or
a sentence can still check whether the model was trained on it.{gazetteer}
"""


def model_card(
    model: SavedModel,
    sentences: int,
    counts: Mapping[str, int],
    metrics: Mapping[str, Any],
    not_gold: Iterable[Mapping[str, Any]] = (),
) -> str:
    """`counts` are the training split's entities by type, and `metrics` has each split's scores.
    `not_gold` describes the other sentences that it has trained on, as in `metrics.json`."""
    data = [f"{sentences:,} labelled sentences"] if sentences else []
    columns = {"training examples": counts} if sentences else {}
    for taught in not_gold:
        data.append(
            f"{taught['sentences']:,} sentences labelled by {taught['by']}, whose mistakes it may "
            "repeat"
        )
        columns[f"labelled by {taught['by']}"] = taught["entities"]
    rows = ([t, *(f"{each.get(t, 0):,}" for each in columns.values())] for t in model.types)
    types = [["type", *columns], *rows]
    tables = [
        as_markdown(score_rows(f"{split} split", [*scores["types"].items(), ("all", scores)]))
        for split, scores in metrics.items()
    ]
    note = "An entity counts if its edges and type are right."
    if "dev" in metrics:
        note += " Dev may have helped to choose the model, which flatters its scores."
    scores = (
        "\n".join([*tables, note])
        if metrics
        else "It was not scored: no gold labels were held out."
    )
    gazetteer = " Its gazetteer's names can be read." * ("gazetteer" in model.featurizer.inputs)
    gazetteer += " Its rules can be read." * bool(model.rules)
    return _CARD.format(
        data=" and ".join(data), types=as_markdown(types), scores=scores, gazetteer=gazetteer
    )
