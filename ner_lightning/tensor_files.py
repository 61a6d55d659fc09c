"""Where the tensors of a safetensors file lie, so that a graph can point at them."""

import json
from typing import NamedTuple


class Extent(NamedTuple):
    offset: int  # bytes from the start of the file
    length: int
    dtype: str  # such as F16
    shape: list[int]


def extents(content: bytes) -> dict[str, Extent]:
    """The file starts with the length of its JSON header, in eight bytes."""
    data_start = 8 + int.from_bytes(content[:8], "little")
    found = {}
    for name, entry in json.loads(content[8:data_start]).items():
        start, end = entry["data_offsets"]
        found[name] = Extent(data_start + start, end - start, entry["dtype"], entry["shape"])
    return found
