"""`ner train`: Hydra's command line around `jobs.py`, and the end of a sweep."""

import os
import shlex
import signal
import sys
import threading
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar
from unittest.mock import patch

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.experimental.callback import Callback
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from ner_lightning.bundled import bundled
from ner_lightning.errors import NerError, describe
from ner_lightning.experiments.advice import suggest_pretrained
from ner_lightning.experiments.composition import as_config, composing
from ner_lightning.experiments.folders import find_runs, folder_name, remove_if_empty, run_name
from ner_lightning.experiments.jobs import Stopped, single_run, sweep_job
from ner_lightning.experiments.overrides import for_hydra

_SEPARATOR = "\x1f"  # between the overrides in Hydra's override_dirname; no value holds it


class SweepFolder(Callback):
    """Notes where a sweep writes, which only Hydra knows."""

    path: ClassVar[Path | None] = None

    def on_multirun_start(self, config: DictConfig, **_: Any) -> None:
        SweepFolder.path = Path(config.hydra.sweep.dir)


def _job_name(varied: str) -> str:
    return folder_name(varied.split(_SEPARATOR)) if varied else "run"


def launch(arguments: Sequence[str]) -> None:
    OmegaConf.register_new_resolver("run_name", run_name, replace=True)
    OmegaConf.register_new_resolver("job_name", _job_name, replace=True)
    SweepFolder.path = None
    command_line = sys.argv

    @hydra.main(config_path=str(bundled("conf")), config_name="config", version_base="1.3")
    def job(config: DictConfig) -> float:
        sys.argv = command_line  # DDP starts its other processes with it
        return _run_job(config)

    # Hydra reads sys.argv, and prints errors itself unless told to raise them.
    sys.argv = [command_line[0], *for_hydra(arguments)]
    os.environ["HYDRA_FULL_ERROR"] = "1"
    try:
        # Hydra 1.3 has a help text that is no string, which argparse refuses since Python 3.14.
        with composing(), patch.object(ArgumentParser, "_check_help"):
            job()
    except KeyboardInterrupt:
        if SweepFolder.path:
            folder = shlex.quote(f"hydra.sweep.dir={SweepFolder.path}")
            print(f"To continue the whole sweep, run it again with {folder}", file=sys.stderr)
        raise
    finally:
        sys.argv = command_line
    if SweepFolder.path:
        _close_sweep(SweepFolder.path)


def _run_job(composed: DictConfig) -> float:
    """Returns dev F1, which is what a sweeper optimises; a job without one scores 0."""
    job = HydraConfig.get()
    path, overrides = Path(job.runtime.output_dir), list(job.overrides.task)
    config = as_config(composed)
    on_main_thread = threading.current_thread() is threading.main_thread()
    if on_main_thread and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # stop as on Ctrl-C
    try:
        if job.mode == RunMode.MULTIRUN:
            run = sweep_job(config, overrides, path)
        else:
            exact = any(each.startswith("hydra.run.dir=") for each in job.overrides.hydra)
            run = single_run(config, overrides, path, exact)
            suggest_pretrained(run, _command)
    except (NerError, OSError) as error:
        sys.exit(f"error: {describe(error)}")  # Hydra would add lines of its own to an exception
    except Stopped as stop:
        if stop.writes:
            best = f"The best model so far is in {stop.run.shown}. " * stop.run.model.exists()
            message = f"Stopped. {best}To continue: {_command([f'resume={stop.run.shown}'])}"
            print(f"\n{message}", file=sys.stderr)
        raise KeyboardInterrupt from None
    finally:
        remove_if_empty(path)  # Hydra makes it before it is known to be wanted
    return float(run.metrics.get("dev", {}).get("f1", 0)) if run.finished else 0.0


def _command(overrides: list[str]) -> str:
    """For the user to paste, with the program that the user ran."""
    script = ["python", sys.argv[0]] if sys.argv[0].endswith("train.py") else ["ner", "train"]
    return shlex.join([*script, *overrides])


def _close_sweep(folder: Path) -> None:
    from ner_lightning.experiments.report import compare_and_report

    runs = find_runs([folder])
    if any(run.finished for run in runs):
        print()
        try:
            compare_and_report(runs, folder / "report")
        except NerError as error:  # such as a sweep over corpora; its jobs have still succeeded
            print(f"No comparison: {error}", file=sys.stderr)
    if failures := [run for run in runs if run.failure]:
        causes = "; ".join(dict.fromkeys(str(run.failure) for run in failures))
        raise NerError(f"{len(failures)} of {len(runs)} jobs in {folder} failed: {causes}")
