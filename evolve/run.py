"""A run in a folder: its settings, history, checkpoint and best controller."""

import csv
import io
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from evolve.checkpoint import Checkpoint
from evolve.evolution import Evolution, Record
from evolve.settings import Settings, load_settings
from khepera.controller import Controller
from khepera.errors import KheperaError
from khepera.files import write_atomically
from khepera.khc import BEST, save_controller
from sim.task import Task

SETTINGS, HISTORY, CHECKPOINT = "settings.toml", "history.csv", "checkpoint.bin"

_SAVE_EVERY_S = 1.0
_SAVING_SHARE = 0.02  # of the running time, at most


class Outcome(NamedTuple):
    controller: Controller
    steps: int  # of the search and of the champion's last test, resumed parts included
    history: list[Record]

    @property
    def fitness(self) -> float:
        assert self.controller.origin.fitness is not None
        return self.controller.origin.fitness


def claim(folder: Path, resume: bool) -> None:
    """Make the folder, unless it holds something that a new run would overwrite."""
    if folder.exists() and not folder.is_dir():
        raise KheperaError(f"{folder} is a file. Give --out a new folder.")
    occupied = folder.exists() and any(each.suffix != ".part" for each in folder.iterdir())
    if occupied and not (resume and (folder / SETTINGS).exists()):
        way_on = (
            "Add --resume to continue its run, or give" if (folder / SETTINGS).exists() else "Give"
        )
        raise KheperaError(f"{folder} is not empty. {way_on} --out a new folder.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise KheperaError(f"Cannot make {folder}: {error.strerror}. Choose another.") from None


def keep_settings(folder: Path, settings: Settings) -> None:
    """Write the settings. A resumed run may only grow longer, or find its task file moved."""
    if (folder / SETTINGS).exists():
        old = msgspec.structs.asdict(load_settings(folder / SETTINGS))
        task = old.pop("task")
        # The checkpoint proves that a file of the same name holds the same task.
        if Path(task).name != Path(settings.task).name:
            raise KheperaError(
                f"The run in {folder} has task {task}. Name that task, or give --out a new folder."
            )
        for name, value in old.items():
            new = getattr(settings, name)
            if new != value and not (name == "generations" and new > value):
                was = "another profile" if name == "profile" else f"{name} {value}"
                raise KheperaError(
                    f"The run in {folder} has {was}, and only its generations can be raised. "
                    "Leave that option out, or give --out a new folder."
                )
    write_atomically(folder / SETTINGS, msgspec.toml.encode(settings))


def run(
    settings: Settings,
    task: Task,
    folder: Path | None = None,
    threads: int | None = None,
    resume: bool = False,
    on_generation: Callable[[Record], None] = lambda _: None,
) -> Outcome:
    """Evolve to the last generation. On Ctrl-C, save the best so far and then let it through."""
    checkpoint = Checkpoint(folder / CHECKPOINT if folder and resume else None)
    evolution = Evolution(settings, task, threads, checkpoint)
    if folder:
        claim(folder, resume)
        keep_settings(folder, settings)
    save_at = time.monotonic() + _SAVE_EVERY_S
    try:
        while not evolution.finished:
            on_generation(evolution.next_generation())
            if folder and (now := time.monotonic()) > save_at and not checkpoint.replaying:
                _conclude(evolution, folder)
                save_at = now + max(_SAVE_EVERY_S, (time.monotonic() - now) / _SAVING_SHARE)
    except KeyboardInterrupt:
        # While replaying, the folder already holds a later state than this one.
        if evolution.history and not checkpoint.replaying:
            _conclude(evolution, folder)
        raise
    return _conclude(evolution, folder)


def _conclude(evolution: Evolution, folder: Path | None) -> Outcome:
    controller, steps = evolution.champion()
    if folder:
        evolution.checkpoint.save(folder / CHECKPOINT)
        write_atomically(folder / HISTORY, as_csv(Record._fields, evolution.history))
        save_controller(controller, folder / BEST)
    return Outcome(controller, evolution.steps + steps, evolution.history)


def as_csv(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(header)
    writer.writerows([f"{x:.6g}" if isinstance(x, float) else x for x in row] for row in rows)
    return text.getvalue().encode()
