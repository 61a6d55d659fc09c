"""CRFsuite with lean features: the word, its affixes, and lower case and casing within two."""

import time

import pycrfsuite

from benchmarks.system import Labelled, System


def features(tokens: list[str]) -> list[list[str]]:
    lower = ["<s>"] * 2 + [token.lower() for token in tokens] + ["</s>"] * 2
    case = (
        ["-"] * 2
        + ["U" if t.isupper() else "T" if t.istitle() else "l" for t in tokens]
        + ["-"] * 2
    )
    return [
        [
            *("w" + token, "s" + token[-2:], "S" + token[-3:], "p" + token[:3]),
            *("0" + lower[i], "1" + lower[i + 1], "2" + lower[i + 2]),
            *("3" + lower[i + 3], "4" + lower[i + 4]),
            *("5" + case[i], "6" + case[i + 1], "7" + case[i + 2]),
            *("8" + case[i + 3], "9" + case[i + 4]),
        ]
        for i, token in enumerate(tokens)
    ]


class CRFsuite(System):
    def train(self, sentences: Labelled, options: dict[str, str]) -> dict[str, float]:
        started, passes = time.perf_counter(), 60
        trainer = pycrfsuite.Trainer(
            "lbfgs", {"c1": 0.1, "c2": 0.1, "max_iterations": passes}, False
        )
        for tokens, tags in sentences:
            trainer.append(features(tokens), tags)
        trainer.train(str(self.folder))
        return {"epochs": passes, "seconds": time.perf_counter() - started}

    def load(self) -> None:
        self.tagger = pycrfsuite.Tagger()
        self.tagger.open(str(self.folder))

    def tag_tokens(self, sentences: list[list[str]]) -> list[list[str]]:
        return [self.tagger.tag(features(tokens)) for tokens in sentences]
