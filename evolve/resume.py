"""Brings a search back to where its files left it. Nothing is written, so refusing is harmless."""

from contextlib import suppress

from evolve.checkpoint import Diverged, decode_checkpoint
from evolve.evolution import Evolution, Watch
from evolve.folder import CHECKPOINT, Files, Job
from khepera.errors import KheperaError
from khepera.khc import BEST, decode
from sim.taskfile.copies import FOLDER


def resumed(
    job: Job, saved: Files, threads: int | None, watch: Watch = lambda _: None
) -> Evolution:
    checkpoint = decode_checkpoint(saved.get(CHECKPOINT), job.folder / CHECKPOINT)
    reached = 0
    with suppress(KeyError, KheperaError):  # then the checkpoint gives it again
        reached = decode(saved[BEST]).origin.generations
    evolution = Evolution(job.settings, job.task, threads, checkpoint)
    try:
        while not evolution.finished and (evolution.replaying or len(evolution.history) < reached):
            watch(evolution.advance())
    except Diverged:
        raise _changed(job, saved) from None
    return evolution


def _changed(job: Job, saved: Files) -> KheperaError:
    copy = f"{FOLDER}/{job.settings.task}"
    way_back = f"Name the run's own copy, {job.folder / copy}" if copy in saved else "Restore it"
    return KheperaError(
        f"{job.task.name} scores differently than when this run began. {way_back}, or start a "
        "new run in another folder."
    )
