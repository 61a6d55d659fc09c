"""The one exception that users are meant to see, and how messages name an option.

A message names an option only through `option` or `advise`. They spell it as the running command
does: `data.offsets=utf-16` by default, which is right for training and the Python API, and
`--offsets utf-16` in a command with that flag. Where one file has other options than the rest of
the command, or fewer, read it inside `offering`.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

_OFFERED: ContextVar[Mapping[str, str] | None] = ContextVar("offered options", default=None)


class NerError(Exception):
    """A fault that the user can mend. It prints as one line: "place: problem; remedy".

    Only the problem is required. To pass an error on with another place or remedy, assign to that
    attribute and raise it again.
    """

    def __init__(self, problem: str, remedy: str = "", place: str = "", line: int = 0) -> None:
        super().__init__(problem)
        self.problem, self.remedy = problem, remedy
        self.place, self.line = place, line  # a file, and a line of it from 1

    @property
    def fault(self) -> str:
        """The message without its remedy."""
        where = f"{self.place}, line {self.line}" if self.line else self.place
        return f"{where}: {self.problem}" if where else self.problem

    def __str__(self) -> str:
        return f"{self.fault}; {self.remedy}" if self.remedy else self.fault


def bad_line(source: str, line: int, problem: str, remedy: str = "") -> NerError:
    return NerError(problem, remedy, source, line)


@contextmanager
def offering(**spellings: str) -> Iterator[None]:
    """Within this, the user has only these options: `offering(offsets="--predicted-offsets")`."""
    token = _OFFERED.set(spellings)
    try:
        yield
    finally:
        _OFFERED.reset(token)


def option(name: str, value: str | None = None) -> str:
    """An option as the user would type it here, or "" if there is none. A switch takes "true"."""
    offered = _OFFERED.get()
    spelled = f"data.{name}" if offered is None else offered.get(name, "")
    is_flag = spelled.startswith("--")
    if not spelled or value is None or (is_flag and value == "true"):
        return spelled
    if not re.fullmatch(r"[\w+.-]+", value):  # a key of the user's
        value = quote(value)
    return f"{spelled} {value}" if is_flag else f"{spelled}={value}"


def advise(advice: str, name: str, value: str | None = None) -> str:
    """The advice with the option in the place of its `{}`, or "" if the user has no such option."""
    spelled = option(name, value)
    return spelled and advice.replace("{}", spelled, 1)


def bad_choice(setting: str, value: object, choices: Iterable[object]) -> NerError:
    return NerError(
        f"{setting}={value} is not valid", f"choose from {', '.join(map(str, choices))}"
    )


@contextmanager
def needs_full_install(feature: str) -> Iterator[None]:
    """Around imports that fail where only ner-lightning-runtime is installed."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise NerError(
            f"{feature} needs {error.name}, which the runtime alone lacks; install all of "
            "ner-lightning with pip install . in the project"
        ) from error


def quote(text: object) -> str:
    """Show a user's value in a message: on one line, and short."""
    shown = repr(text)
    return shown if len(shown) <= 60 else f"{shown[:57]}..."


def describe(error: BaseException) -> str:
    """The line that tells a user about an error."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    message = " ".join(str(error).splitlines())
    return message if isinstance(error, NerError) else f"{type(error).__name__}: {message}"


def first_line(error: Exception) -> str:
    """Enough of a library's message to name the cause."""
    return str(error).strip().partition("\n")[0][:100]
