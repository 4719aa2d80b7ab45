"""A run's folder: who may write in it, and its files as bytes."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
from filelock import FileLock, Timeout

from evolve import checkpoint
from evolve.history import HISTORY
from evolve.settings import Settings, load_settings
from khepera.errors import KheperaError
from khepera.files import read_bytes, text_name, write_atomically
from khepera.khc import BEST, SETTINGS
from sim.task import Task
from sim.taskfile.copies import FOLDER

CHECKPOINT, LOCK = "checkpoint.bin", ".lock"

_MAX_BYTES = 3 * checkpoint.MAX_BYTES
_LOCK_WAIT_S = 1  # for the workers of a command that has just been killed

type Files = dict[str, bytes]  # by their paths in the folder, in the order to write them


class Job(NamedTuple):
    settings: Settings
    task: Task
    folder: Path

    @property
    def task_copy(self) -> Files:
        return {f"{FOLDER}/{name}": data for name, data in self.task.files.items()}

    @property
    def settings_file(self) -> Files:
        return {SETTINGS: msgspec.toml.encode(self.settings)}


@contextmanager
def claimed(job: Job, resume: bool) -> Iterator[None]:
    """Have the folder to ourselves, unless it holds something that this job would overwrite."""
    folder = job.folder
    require_free(job, resume)  # before a lock file goes into somebody's folder
    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with suppress(NotImplementedError):  # some clusters' file systems have no locks
                stack.enter_context(FileLock(folder / LOCK, timeout=_LOCK_WAIT_S))
        except Timeout:
            raise KheperaError(
                f"Another khepera command is at work in {folder}. Wait for it to end, or give "
                "--out a new folder."
            ) from None
        except OSError as error:
            raise KheperaError(f"Cannot make {folder}: {error.strerror}. Choose another.") from None
        require_free(job, resume)
        yield


def require_free(job: Job, resume: bool) -> None:
    folder = job.folder
    if folder.exists() and not folder.is_dir():
        raise KheperaError(f"{folder} is a file. Give --out a new folder.")
    holds_run = (folder / SETTINGS).exists()
    if resume and holds_run:
        _require_same(job)
    elif any(each.suffix != ".part" and each.name != LOCK for each in folder.glob("*")):
        way_on = "Add --resume to continue its run, or give" if holds_run else "Give"
        raise KheperaError(f"{folder} is not empty. {way_on} --out a new folder.")


def _require_same(job: Job) -> None:
    """A resumed run may only grow longer."""
    settings, _, folder = job
    old = msgspec.structs.asdict(load_settings(folder / SETTINGS))
    # Release 0.1 stored the whole path. The checkpoint proves that a namesake is the same task.
    task = text_name(old.pop("task").replace("\\", "/"))
    if task != settings.task:
        raise KheperaError(
            f"The run in {folder} has task {task}. Name that task, or give --out a new folder."
        )
    for name, value in old.items():
        new = getattr(settings, name)
        longer = name in ("generations", "steps", "minutes") and value and new and new > value
        if new != value and not longer:
            was = f"another {name}" if name in ("profile", "parent") else f"{name} {value}"
            raise KheperaError(
                f"The run in {folder} has {was}, and only its generations, steps or minutes "
                "can be raised. Leave that option out, or give --out a new folder."
            )


def read_files(job: Job) -> Files:
    """What resuming needs."""
    paths = {name: job.folder / name for name in (CHECKPOINT, HISTORY, BEST, *job.task_copy)}
    return {
        name: read_bytes(path, "file of a run", _MAX_BYTES)
        for name, path in paths.items()
        if path.exists()
    }


def write_files(folder: Path, files: Files) -> None:
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / name, data)
