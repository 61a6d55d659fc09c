"""Binary formats are read by their own libraries, which are optional."""

from collections.abc import Iterator
from contextlib import contextmanager

from ner_lightning.errors import NerError, quote
from ner_lightning.formats.source import Source


@contextmanager
def read_with(library: str, source: Source) -> Iterator[None]:
    """Around a library's import and its calls, so that each fault becomes one line."""
    try:
        yield
    except ImportError as error:
        remedy = f"install it with pip install {library}"
        raise NerError(f"{source.name}: reading it needs {library}; {remedy}") from error
    except NerError:
        raise
    except Exception as error:  # for a damaged file, these libraries raise all kinds
        problem = f"{library} cannot read it ({quote(str(error))})"
        raise NerError(f"{source.name}: {problem}; check that the file is whole") from error
