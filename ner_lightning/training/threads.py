"""How a run shares its work among a CPU's cores."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import torch

from ner_lightning.model.encoders import RecurrentEncoder
from ner_lightning.model.network import Network

_CORES = torch.get_num_threads()  # or the share that a launcher has given this process
_SMALL_STATE = 256  # both directions together; a larger layer's steps are worth sharing out


@contextmanager
def sharing_cores(wanted: int | str, network: Network, tokens_per_batch: float) -> Iterator[None]:
    threads, encoder = _count(wanted, network, tokens_per_batch), network.encoder
    if not (
        isinstance(encoder, RecurrentEncoder)
        and encoder.leftward
        and encoder.output_size <= _SMALL_STATE
        and network.transformer is None
        and threads > 1
    ):
        torch.set_num_threads(threads)
        yield
        return
    torch.set_num_threads(threads // 2)
    with ThreadPoolExecutor(
        1, "leftward", torch.set_num_threads, (threads // 2,)
    ) as encoder.helper:
        yield
    encoder.helper = None


def _count(wanted: int | str, network: Network, tokens_per_batch: float) -> int:
    """Threads with too little to do only wait for each other, most of all on a busy machine."""
    if wanted != "auto":
        return int(wanted)
    if network.transformer is not None:
        return _CORES
    return min(_CORES, 4) if tokens_per_batch > 300 else 1
