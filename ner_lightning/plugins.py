"""Finding a class by its name, in this package or in one that adds to it.

Another package lists its classes under the entry point `ner_lightning.parts`. Nothing else is
ever imported by name, so a saved model cannot make us run code that is not installed for this.
"""

from ner_lightning.errors import NerError, describe

ENTRY_POINTS = "ner_lightning.parts"


def installed_classes(only: str | None = None) -> dict[str, type]:
    """Other packages' classes, by the names of their entry points."""
    from importlib.metadata import entry_points  # slow, and tagging seldom needs it

    found = {}
    for entry in entry_points(group=ENTRY_POINTS):
        if only in (None, entry.attr):
            try:
                found[entry.name] = entry.load()
            except (ImportError, AttributeError) as error:
                problem = f"cannot load the part {entry.name} = {entry.value} ({describe(error)})"
                raise NerError(f"{problem}; mend or uninstall its package") from error
    return found


def find_subclass[T](base: type[T], name: str) -> type[T]:
    if name not in _subclasses(base) and not installed_classes(only=name):
        installed_classes()  # it may be defined beside a class that has an entry point
    known = _subclasses(base)
    if name in known:
        return known[name]
    raise NerError(
        f"there is no {base.__name__} called {name}; install the package that provides it, "
        f"or choose from {', '.join(known)}"
    )


def _subclasses[T](base: type[T]) -> dict[str, type[T]]:
    found: dict[str, type[T]] = {}
    for subclass in base.__subclasses__():
        found |= {subclass.__name__: subclass, **_subclasses(subclass)}
    return {name: each for name, each in found.items() if not name.startswith("_")}
