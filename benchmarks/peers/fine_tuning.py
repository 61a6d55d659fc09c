"""XLM-R fine-tuned the usual way: every weight, AdamW at 1e-4, batches of 8, ten epochs.
The epoch with the best dev F1 counts.

python -m benchmarks.peers.fine_tuning TASK SEED OUTPUT
"""

import json
import random
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers

from ner_lightning.evaluation.counts import count_totals, overall_scores
from ner_lightning.formats.read import read_corpus
from ner_lightning.model.cpu import best_precision
from ner_lightning.text.document import Sentence
from ner_lightning.text.schemes import from_tags, to_tags

ENCODER, EPOCHS, BATCH_SIZE, RATE = "FacebookAI/xlm-roberta-base", 10, 8, 1e-4


def main(task: Path, seed: int, output: Path) -> None:
    transformers.set_seed(seed)
    train, dev, test = (read_corpus(task / f"{name}.jsonl") for name in ("train", "dev", "test"))
    tags = ["O", *(f"{role}-{name}" for name in sorted(train.type_counts) for role in "BI")]
    tokenizer = transformers.AutoTokenizer.from_pretrained(ENCODER)
    model = transformers.AutoModelForTokenClassification.from_pretrained(
        ENCODER, num_labels=len(tags)
    )
    mixed = torch.autocast("cpu", enabled=best_precision() == "bf16-mixed")

    def logits(sentences: Sequence[Sentence]) -> Any:
        """(N, K) at each word's first piece."""
        words = [list(sentence.tokens) for sentence in sentences]
        batch = tokenizer(
            words, is_split_into_words=True, padding=True, truncation=True, return_tensors="pt"
        )
        places = [
            (row, (batch.word_to_tokens(row, word) or [0])[0])
            for row, own in enumerate(words)
            for word in range(len(own))
        ]
        with mixed:
            return model(**batch).logits[tuple(zip(*places, strict=True))].float()

    @torch.no_grad()
    def f1(sentences: list[Sentence]) -> float:
        model.eval()
        sentences, predicted = sorted(sentences, key=lambda each: len(each.tokens)), []
        for start in range(0, len(sentences), 32):
            batch = sentences[start : start + 32]
            best = logits(batch).argmax(1).split([len(each.tokens) for each in batch])
            predicted += [from_tags(tags[tag] for tag in own) for own in best]
        return overall_scores(count_totals(sentences, predicted))["f1"]

    optimizer = torch.optim.AdamW(model.parameters(), RATE, weight_decay=0.01, fused=True)
    sentences = list(train.sentences)
    steps = EPOCHS * len(range(0, len(sentences), BATCH_SIZE))
    schedule = transformers.get_linear_schedule_with_warmup(optimizer, steps // 10, steps)
    best_f1, best_state = -1.0, {}
    for _ in range(EPOCHS):
        model.train()
        random.shuffle(sentences)
        for start in range(0, len(sentences), BATCH_SIZE):
            batch = sentences[start : start + BATCH_SIZE]
            gold = [tags.index(tag) for s in batch for tag in to_tags(s.spans, len(s.tokens))]
            torch.nn.functional.cross_entropy(logits(batch), torch.tensor(gold)).backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
        if (score := f1(dev.sentences)) >= best_f1:
            best_f1, best_state = score, {k: v.clone() for k, v in model.state_dict().items()}
    model.load_state_dict(best_state)
    (output / "metrics.json").write_text(json.dumps({"test": {"f1": f1(test.sentences)}}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3]))
