"""One job: find its folder, then train, resume or skip it."""

import glob
import sys
import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from ner_lightning.atomic import write_file
from ner_lightning.errors import NerError, describe
from ner_lightning.experiments import folders
from ner_lightning.experiments.completion import Config, assign, complete, located
from ner_lightning.experiments.overrides import PATHS, typed_keys
from ner_lightning.recognizers.base import Recognizer
from ner_lightning.settings.parsing import as_plain, flatten, parse
from ner_lightning.settings.run import FROM_PYTHON, Settings
from ner_lightning.storage.run import RunFolder
from ner_lightning.tagging.tagger import Tagger
from ner_lightning.training.cluster import is_first_rank

# What may change on resuming: where things are and what shows, but nothing that is learned.
_RESUMABLE = (*PATHS, "threads", "trainer.accelerator", "trainer.enable_progress_bar")


class Stopped(KeyboardInterrupt):
    """Ctrl-C or SIGTERM has ended a run, which can be resumed."""

    def __init__(self, run: RunFolder, writes: bool) -> None:
        super().__init__(f"to continue: {folders.resume_argument(run)}")
        self.run, self.writes = run, writes


def single_run(
    config: Config,
    overrides: Sequence[str],
    path: Path,
    exact: bool,
    callbacks: Sequence[Any] = (),
    records: Mapping[str, str] | None = None,
    teacher: Recognizer | None = None,
) -> RunFolder:
    """Train in `path`. If that is taken, refuse if it is `exact`, or else take a name near it.
    `records` holds, as JSON, the splits that came from memory."""
    if config["resume"] is not None:
        return _resume(config, typed_keys(overrides), callbacks, teacher)
    if teacher and not config["teacher"]:
        config["teacher"] = FROM_PYTHON
    settings = complete(config, typed_keys(overrides))
    if not is_first_rank(settings.trainer.distributed):
        return _train(settings, RunFolder(path), callbacks)
    run = folders.claim(path) if exact else folders.claim_near(path)
    if run is None:
        raise NerError(
            f"{path} already holds a run; choose another folder (hydra.run.dir), "
            f"or continue it with {folders.resume_argument(RunFolder(path))}"
        )
    if records or teacher:  # kept in the run, so that it can resume
        for split, lines in (records or {}).items():
            write_file(run.records(split), lines)
            config["data"][split] = str(run.records(split))
        if isinstance(teacher, Tagger) and config["teacher"] == FROM_PYTHON:
            teacher.model.save(run.given_teacher)  # which also knows what it has trained on
            config["teacher"], teacher = str(run.given_teacher), None
        settings = complete(config, typed_keys(overrides))
    folders.record_settings(run, settings, overrides)
    try:
        return _train(settings, run, callbacks, teacher)
    except NerError as error:
        folders.discard_if_unstarted(run)
        for split in records or ():  # the user knows them by their number, not by our file
            if error.place == str(run.records(split)):
                error.place = f"{split}, record {error.line}" if error.line else split
                error.line = 0
        raise


def sweep_job(config: Config, overrides: Sequence[str], path: Path) -> RunFolder:
    """A failure is written down, not raised, so that the other jobs go on."""
    run = RunFolder(path)
    try:
        if config["resume"] is not None:
            raise NerError("resume= takes one run; to resume a sweep, set its hydra.sweep.dir")
        settings = complete(config, typed_keys(overrides))
        if settings.trainer.distributed:
            raise NerError(
                "a sweep cannot use DDP, since each process would replay it; give each job one "
                "device (hydra/launcher=joblib runs them side by side), or run each job without -m"
            )
        run, settings = _place_in_sweep(settings, overrides, path)
        return _train(settings, run)
    except Exception as error:
        if run.finished:  # under other settings; it must not be marked as failed
            run = folders.beside(path, config)
        if not run.config_file.is_file():
            folders.record_settings(run, config, overrides)
        print(f"error: {run.shown}: {describe(error)}", file=sys.stderr)
        details = "" if isinstance(error, NerError) else traceback.format_exc()
        write_file(run.failure_file, f"{describe(error)}\n{details}")
        return run


def _place_in_sweep(
    settings: Settings, overrides: Sequence[str], path: Path
) -> tuple[RunFolder, Settings]:
    """The run that this job has begun, or else a new one. If `path` holds a run with other
    settings, the job's folder lies beside it, with a checksum after the name."""
    beside = sorted(path.parent.glob(f"{glob.escape(path.name)}-{'[0-9a-f]' * 8}"))
    begun = [run for run in map(RunFolder, [path, *beside]) if run.has_begun]
    for run in begun:
        if run.config == as_plain(settings):
            return run, settings
    for run in begun:
        # Its release had other defaults, so only what was typed can be compared.
        if run.from_older_release and sorted(run.overrides) == sorted(overrides):
            return run, parse(Settings, run.config_to_resume())
    run = RunFolder(path)
    if run.has_begun:
        run = folders.beside(path, as_plain(settings))
    folders.record_settings(run, settings, overrides)
    return run, settings


def _resume(
    config: Config, typed: set[str], callbacks: Sequence[Any], teacher: Recognizer | None
) -> RunFolder:
    run = RunFolder(Path(str(config["resume"])).expanduser().absolute())
    if not run.config_file.is_file():
        raise NerError(f"{run.shown} holds no run to resume; give a run's folder")
    if others := typed.difference(_RESUMABLE):
        raise NerError(
            f"resume keeps a run's own settings, so leave out {', '.join(sorted(others))}; "
            "to go on with other settings, use init_from=RUN"
        )
    stored = run.config_to_resume()
    for name, value in flatten(config):
        if name in typed - {"resume"}:
            assign(stored, name, located(name, value) if name in PATHS else value)
    return _train(parse(Settings, stored), run, callbacks, teacher)


def _train(
    settings: Settings,
    run: RunFolder,
    callbacks: Sequence[Any] = (),
    teacher: Recognizer | None = None,
) -> RunFolder:
    writes = is_first_rank(settings.trainer.distributed)
    if run.finished:
        if writes:
            print(f"{run.shown} has finished already.")
        return run
    try:
        with folders.training_in(run) if writes else nullcontext():
            _training_function(settings, teacher)(settings, run, callbacks)
    except KeyboardInterrupt, SystemExit:  # Lightning turns both signals into SystemExit
        raise Stopped(run, writes) from None
    except Exception as error:
        if teacher and run.answers.exists():
            again = f"ner_lightning.train({{'resume': {run.shown!r}}}, teacher=...)"
            error.add_note(f"The teacher's answers so far are kept. To go on: {again}")
        raise
    return RunFolder(run.path)


def _training_function(
    settings: Settings, teacher: Recognizer | None
) -> Callable[[Settings, RunFolder, Sequence[Any]], None]:
    # Importing Lightning takes seconds, for which a refusal should not wait.
    from ner_lightning.experiments.teacher import train_with_teacher
    from ner_lightning.training.train import train

    if settings.data.unlabelled and not (settings.teacher or settings.from_names):
        return train_with_teacher
    return partial(train, teacher=teacher)
