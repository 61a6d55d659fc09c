"""dslim/bert-base-NER in full precision, in batches of similar length."""

import torch
from transformers import AutoModelForTokenClassification, AutoTokenizer

from benchmarks.system import System

_NAME, _BATCH = "dslim/bert-base-NER", 32


class Bert(System):
    def load(self) -> None:
        torch.set_num_threads(self.threads)
        self.tokenizer = AutoTokenizer.from_pretrained(_NAME)
        self.model = AutoModelForTokenClassification.from_pretrained(_NAME).eval()

    @torch.inference_mode()
    def tag_tokens(self, sentences: list[list[str]]) -> list[list[str]]:
        order = sorted(range(len(sentences)), key=lambda i: sum(map(len, sentences[i])))
        result = [["O"] * len(tokens) for tokens in sentences]
        for start in range(0, len(order), _BATCH):
            chosen = order[start : start + _BATCH]
            inputs = self.tokenizer(
                [sentences[i] for i in chosen],
                is_split_into_words=True,
                padding=True,
                return_tensors="pt",
            )
            for row, (i, best) in enumerate(
                zip(chosen, self.model(**inputs).logits.argmax(2).tolist(), strict=True)
            ):
                # Backwards, so that a word ends up with its first piece's tag.
                for word, tag in reversed(list(zip(inputs.word_ids(row), best, strict=True))):
                    if word is not None:
                        result[i][word] = self.model.config.id2label[tag]
        return result
