"""Brings a search back to where its files left it. Nothing is written, so refusing is harmless.

A search is rebuilt from its checkpoint, under any revision of the simulator. Where today's
algorithm does not retrace the checkpoint, a new search begins around the best controller.
"""

from contextlib import suppress

import sim
from evolve.checkpoint import Checkpoint, Diverged, decode_checkpoint
from evolve.evolution import Evolution, ScoresDiffer, Watch
from evolve.folder import CHECKPOINT, HISTORY, Files, Job
from evolve.history import decode_history
from khepera.controller import Origin
from khepera.errors import KheperaError
from khepera.khc import BEST, decode
from sim.taskfile.copies import FOLDER


def resumed(
    job: Job, saved: Files, threads: int | None, watch: Watch = lambda _: None
) -> Evolution:
    settings, task, folder = job
    checkpoint = decode_checkpoint(saved.get(CHECKPOINT), folder / CHECKPOINT)
    best = Origin(revision=sim.REVISION)
    with suppress(KeyError, KheperaError):  # without it, the checkpoint gives it again
        best = decode(saved[BEST]).origin
    if revised := best.revision != sim.REVISION:
        checkpoint.inherited = best.generations, saved[BEST]
    old_digest, evolution = checkpoint.task_digest, Evolution(settings, task, threads, checkpoint)
    copy = {name: saved[name] for name in job.task_copy if name in saved}
    changed = any(data != job.task_copy[name] for name, data in copy.items())
    changed |= best.task_checksum not in ("", task.origin.task_checksum)
    changed &= old_digest != checkpoint.task_digest  # else only in comments, say
    try:
        _retrace(evolution, best.generations, checkpoint.full and not revised, watch)
        how = "its stored search state"
    except ScoresDiffer:
        raise _another_task(job, copy) from None
    except Diverged:
        if changed or (evolution.edited and not copy):
            raise _another_task(job, copy) from None
        evolution = Evolution(settings, task, threads, _from_best(job, saved, best))
        how, revised = "its best controller, as its search cannot be rebuilt", True
    # An edit can be proved harmless only by simulating the whole run again as it was.
    revisions = {record.revision for record in evolution.history}
    if changed and (checkpoint.parent or revisions - {sim.REVISION}):
        raise _another_task(job, copy)
    if revised:
        evolution.note = f"The run in {folder} goes on from {how}."
    if best.revision != sim.REVISION:
        evolution.note += (
            f" It was scored by revision {best.revision} of the simulator, and this is "
            f"{sim.REVISION}, so its best is scored afresh."
        )
    return evolution


def _retrace(evolution: Evolution, reached: int, may_simulate: bool, watch: Watch) -> None:
    while not evolution.finished and (evolution.replaying or len(evolution.history) < reached):
        if not (evolution.replaying or may_simulate):
            raise Diverged
        watch(evolution.advance())


def _from_best(job: Job, saved: Files, best: Origin) -> Checkpoint:
    if not best.generations:
        raise KheperaError(
            f"The search in {job.folder} cannot be rebuilt, and it has no {BEST} to go on from. "
            "Give --out a new folder."
        )
    earlier = decode_history(saved.get(HISTORY, b""), job.folder / HISTORY)
    return Checkpoint(2, [], inherited=(0, saved[BEST]), parent=saved[BEST], earlier=earlier)


def _another_task(job: Job, copy: Files) -> KheperaError:
    way_back = f"Name the run's own copy, {job.folder / FOLDER / job.settings.task}"
    return KheperaError(
        f"{job.task.name} is not the task that this run began with, or scores differently. "
        f"{way_back if copy else 'Restore it'}, or start a new run in another folder."
    )
