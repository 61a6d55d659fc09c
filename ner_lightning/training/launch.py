"""Starting Hydra, and closing a sweep."""

import os
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import hydra
from hydra.errors import HydraException
from hydra.experimental.callback import Callback
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from ner_lightning.bundled import bundled
from ner_lightning.errors import NerError
from ner_lightning.reports.runs import find_runs
from ner_lightning.training.folder import folder_name
from ner_lightning.training.job import run_job
from ner_lightning.training.overrides import explain, for_hydra

_SEPARATOR = "\x1f"  # between the overrides in Hydra's override_dirname; no value holds it
_UNNAMED = ("model", "data", "resume", "trainer.", "data.", "vectors.")  # left out of run names


class SweepFolder(Callback):
    """Notes where a sweep writes, which only Hydra knows."""

    path: ClassVar[Path | None] = None

    def on_multirun_start(self, config: DictConfig, **_: Any) -> None:
        SweepFolder.path = Path(config.hydra.sweep.dir)


def _run_name(model: str, data: DictConfig, overrides: Sequence[str]) -> str:
    source = data.train or (data.dir if data.name == "sample" else None)
    corpus = folder_name([f"={Path(str(source)).stem}"])[1:] if source else data.name
    own = [o for o in overrides if not o.lstrip("+").replace("=", ".").startswith(_UNNAMED)]
    return "_".join(filter(None, [model, corpus, folder_name(own)]))


def _job_name(varied: str) -> str:
    return folder_name(varied.split(_SEPARATOR)) if varied else "run"


def launch(arguments: Sequence[str]) -> None:
    OmegaConf.register_new_resolver("run_name", _run_name, replace=True)
    OmegaConf.register_new_resolver("job_name", _job_name, replace=True)
    SweepFolder.path = None
    command_line = sys.argv

    @hydra.main(config_path=str(bundled("conf")), config_name="config", version_base="1.3")
    def job(config: DictConfig) -> float:
        sys.argv = command_line  # DDP starts its other processes with it
        return run_job(config)

    # Hydra reads sys.argv, and prints errors itself unless told to raise them.
    sys.argv = [command_line[0], *for_hydra(arguments)]
    os.environ["HYDRA_FULL_ERROR"] = "1"
    try:
        job()
    except (HydraException, OmegaConfBaseException) as error:
        raise explain(error) from error
    except KeyboardInterrupt:
        if SweepFolder.path:
            folder = shlex.quote(f"hydra.sweep.dir={SweepFolder.path}")
            print(f"To continue the whole sweep, run it again with {folder}", file=sys.stderr)
        raise
    finally:
        sys.argv = command_line
    if SweepFolder.path:
        _close_sweep(SweepFolder.path)


def _close_sweep(folder: Path) -> None:
    from ner_lightning.reports.compare import compare_and_report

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
