"""Self-contained HTML pages. Every value is escaped, and no page runs a script."""

import base64
from collections.abc import Iterator, Sequence
from typing import Any

import jinja2

from ner_lightning.text.display import pieces


def render(template: str, types: Sequence[str], **values: Any) -> Iterator[str]:
    """The page in pieces, so that a long one need not be held whole."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("ner_lightning.pages"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    # Steps of the golden angle keep neighbouring types' colours far apart.
    hues = {name: (40 + 137 * i) % 360 for i, name in enumerate(types)}
    environment.globals |= {"pieces": pieces, "hues": hues}
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    return environment.get_template(template).generate(**values)
