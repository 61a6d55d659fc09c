"""Leaving the process as a run found it, for the sake of a notebook or a larger program."""

import gc
import logging
import signal
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch
from lightning.fabric.utilities.warnings import PossibleUserWarning

from ner_lightning.features.state_store import remembering_states


@contextmanager
def restoring_global_state() -> Iterator[None]:
    """Quieten Lightning, and afterwards undo what it and a run change for the whole process."""
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings())
        # Under a driver that is too old, torch counts GPUs that it cannot use.
        gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0
        stack.enter_context(torch.random.fork_rng(range(gpus)))
        stack.enter_context(remembering_states())
        # The epoch lines say what Lightning's banners and hints would.
        for logger in map(logging.getLogger, ("lightning.pytorch", "lightning.fabric")):
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.WARNING)
        warnings.filterwarnings("ignore", category=PossibleUserWarning)
        warnings.filterwarnings("ignore", category=FutureWarning, module="lightning")
        warnings.filterwarnings("ignore", "Checkpoint directory|Total length of")
        deterministic = torch.are_deterministic_algorithms_enabled()
        stack.callback(torch.use_deterministic_algorithms, deterministic)
        if threading.current_thread() is threading.main_thread():
            # After Ctrl-C, Lightning leaves the signal ignored.
            stack.callback(signal.signal, signal.SIGINT, signal.getsignal(signal.SIGINT))
        yield


def leave_process_group() -> None:
    """Lightning leaves Gloo's threads running. One that still holds a tensor when Python exits
    aborts the process, and the launcher then fails the finished run."""
    if torch.distributed.is_available() and torch.distributed.is_initialized():
        gc.collect()  # so that nothing of DDP's still holds the group
        torch.distributed.destroy_process_group()
