"""Takes one run to its end, saving as it goes."""

import time
from collections.abc import Callable
from functools import partial

from evolve.evolution import Evolution, Outcome, Watch
from evolve.folder import CHECKPOINT, HISTORY, Files, Job, claimed, read_files, write_files
from evolve.history import Record, as_csv
from evolve.resume import resumed
from khepera.khc import BEST, encode
from khepera.signals import holding_signals
from khepera.terminal import say

SAVE_EVERY_S = 1.0
_BYTES_A_SECOND = 25_000_000  # the largest checkpoint is saved every 5 s


def run(job: Job, threads: int | None, resume: bool, watch: Watch = lambda _: None) -> Outcome:
    """In the job's folder."""
    # A new run's settings may be refused, and then leave no folder behind.
    new = None if job.folder.exists() else resumed(job, {}, threads)
    with claimed(job, resume):
        saved = read_files(job)
        evolution = new if new and not saved else resumed(job, saved, threads, watch)
        if evolution.note:
            say(evolution.note)
        write_files(job.folder, job.settings_file | job.task_copy)
        return carry_on(evolution, partial(write_files, job.folder), watch)


def carry_on(evolution: Evolution, save: Callable[[Files], None], watch: Watch) -> Outcome:
    """Evolve to the last generation. If interrupted, save and then let that through."""
    saved_at = 0.0 if evolution.history else time.monotonic()
    with holding_signals() as check_signals:
        try:
            while not evolution.finished:
                wait_s = SAVE_EVERY_S + evolution.checkpoint_bytes / _BYTES_A_SECOND
                if time.monotonic() >= saved_at + wait_s:
                    _save(evolution, save, rough=True)
                    saved_at = time.monotonic()
                check_signals()
                watch(evolution.advance())
        except KeyboardInterrupt:
            _save(evolution, save)
            raise
        outcome = _save(evolution, save)
    assert outcome
    return outcome


def _save(
    evolution: Evolution, save: Callable[[Files], None], rough: bool = False
) -> Outcome | None:
    files, outcome = {CHECKPOINT: evolution.checkpoint.encode()}, None
    if evolution.history:
        outcome = evolution.outcome(rough)
        files[HISTORY] = as_csv(Record._fields, outcome.history)
        files[BEST] = encode(outcome.controller)
    save(files)
    return outcome
