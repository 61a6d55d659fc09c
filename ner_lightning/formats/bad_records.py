"""Records that cannot be read. Reading goes on past them, so that one message names them all."""

from ner_lightning.errors import NerError, option

_WITH_CAUSE = 5  # so many are explained; of the others, only the lines are given
_WITH_LINE = 200


class RecordError(Exception):
    """A fault in one record; the reader adds the file and line."""


class BadRecordError(NerError):
    """A fault that spoils one sentence or text, and leaves the rest of the file readable."""

    def __init__(self, source: str, line: int, problem: str) -> None:
        super().__init__(problem, "", source, line)
        self.source = source


class BadRecords:
    def __init__(self) -> None:
        self._found: list[tuple[str, int, str]] = []

    def __len__(self) -> int:
        return len(self._found)

    def add(self, error: BadRecordError) -> None:
        self._found.append((error.source, error.line, error.problem))

    def refusal(self, can_skip: bool) -> NerError:
        """`can_skip`: the file can be read without these records."""
        source, line, problem = min(self._found, key=lambda found: found[:2])
        parts = [problem]
        if len(self) > 1:
            parts.append(f"{len(self) - 1:,} more: {self._listed(source, after=1)}")
        them = "them" if len(self) > 1 else "the record"
        if can_skip and (skip := option("skip_bad_records", "true")):
            parts.append(f"{skip} leaves {them} out")
        return NerError(". ".join(parts), "", source, line)

    def note(self, source: str) -> str:
        return f"left out {len(self):,} bad record(s): {self._listed(source, after=0)}"

    def _listed(self, usual_source: str, after: int) -> str:
        found = sorted(self._found, key=lambda found: found[:2])[after:]
        places = []
        for number, (source, line, problem) in enumerate(found[:_WITH_LINE]):
            place = f"line {line}" if source == usual_source else f"{source} line {line}"
            cause = problem.rpartition("; ")[0] or problem  # without its remedy
            places.append(f"{place} ({cause})" if number < _WITH_CAUSE else place)
        return ", ".join(places) + ", ..." * (len(found) > _WITH_LINE)
