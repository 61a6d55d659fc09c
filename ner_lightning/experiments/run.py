"""A run, as users of the Python API hold it."""

from functools import cached_property

from ner_lightning.storage.run import RunFolder
from ner_lightning.tagging.tagger import Tagger


class Run(RunFolder):
    """`ner_lightning.train` returns one; `Run(path)` opens any other."""

    @cached_property
    def tagger(self) -> Tagger:
        return Tagger.load(self.path)
