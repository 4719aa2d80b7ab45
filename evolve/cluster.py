"""Runs jobs on Dask workers that share no files with us.

A worker keeps its run's latest save in memory. We visit all workers every few seconds, and write
what is new. A run that nobody visits stops, so a client that is killed leaves nothing computing.
"""

import time
import uuid
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import cloudpickle

from evolve.evolution import Outcome
from evolve.folder import Files, Job, claimed, read_files, write_files
from evolve.processes import DYING, NEWS_EVERY_S, News
from evolve.resume import resumed
from evolve.run import carry_on
from khepera.errors import KheperaError
from khepera.terminal import say

VISIT_EVERY_S, _ABANDONED_S, _CONNECT_S = 5, 60, 10

Save = tuple[int, Files]  # with the number of generations in it


@dataclass
class _Desk:
    """What one command has on one worker."""

    saves: dict[int, Save] = field(default_factory=dict)  # by job, not yet collected
    written: dict[int, int] = field(default_factory=dict)  # the generations that the client has
    visited_at: float = field(default_factory=time.monotonic)
    closed: bool = False


_desks: defaultdict[str, _Desk] = defaultdict(_Desk)


def on_cluster(jobs: Sequence[Job], address: str) -> News:
    with _connect(address) as client:
        from distributed import KilledWorker

        yield {}
        command, written = uuid.uuid4().hex, dict[int, int]()

        def submit(index: int) -> Any:
            packed = cloudpickle.dumps((jobs[index], read_files(jobs[index])))
            return client.submit(_run_job, command, index, packed, pure=False)

        def write(saves: dict[int, Save]) -> None:
            for index, (generations, files) in saves.items():
                job = jobs[index]
                if generations >= written.get(index, 0):
                    with claimed(job, resume=True):
                        write_files(job.folder, job.settings_file | job.task_copy | files)
                    written[index] = generations

        def visit(closing: bool) -> None:
            by_worker = client.run(_collect, command, written, closing, on_error="ignore")
            for saves in by_worker.values():
                write(saves)

        futures, visit_at = {index: submit(index) for index in range(len(jobs))}, 0.0
        try:
            while futures:
                if time.monotonic() > visit_at:
                    visit(closing=False)
                    visit_at = time.monotonic() + VISIT_EVERY_S
                finished = {}
                for index in [index for index, future in futures.items() if future.done()]:
                    outcome, saves = futures.pop(index).result()
                    write(saves)
                    if outcome:
                        finished[index] = outcome
                        if outcome.note:  # nobody reads what a worker says
                            say(outcome.note)
                    else:  # it was behind, or we were away for too long
                        futures[index] = submit(index)
                yield finished
                time.sleep(NEWS_EVERY_S)
        except KilledWorker:
            raise KheperaError(DYING) from None
        except KheperaError:
            raise
        except Exception as error:
            raise KheperaError(
                f"The cluster at {address} failed ({error!r}). The runs are saved as far as they "
                "got. Check that it is up and has this release of khepera, and add --resume."
            ) from None
        finally:
            with suppress(Exception):  # the cluster may be gone
                visit(closing=True)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise KheperaError(
            '--scheduler needs Dask. In the checkout, run: pip install ".[cluster]"'
        ) from None
    try:
        return Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise KheperaError(
            f"Cannot reach a Dask scheduler at {address} ({error}). Start one with `dask "
            "scheduler`, and give the address that it prints."
        ) from None


def _collect(command: str, written: dict[int, int], closing: bool) -> dict[int, Save]:
    desk = _desks[command]
    desk.visited_at, desk.written, desk.closed = time.monotonic(), written, closing
    return {index: desk.saves.pop(index) for index in list(desk.saves)}


def _run_job(command: str, index: int, packed: bytes) -> tuple[Outcome | None, dict[int, Save]]:
    """Without an outcome if it was stopped."""
    desk, saves, outcome = _desks[command], dict[int, Save](), None

    def check_client(_: object = None) -> None:
        if desk.closed or time.monotonic() > desk.visited_at + _ABANDONED_S:
            raise KeyboardInterrupt

    def check_progress(_: object) -> None:
        check_client()
        # After a worker's death Dask repeats its job, but the client has a later save to send.
        if len(evolution.history) < desk.written.get(index, 0):
            raise KeyboardInterrupt

    def save(files: Files) -> None:
        saves[index] = len(evolution.history), files
        if not desk.closed:
            desk.saves[index] = saves[index]

    with suppress(KeyboardInterrupt):
        check_client()
        job, saved = cloudpickle.loads(packed)
        evolution = resumed(job, saved, 1, check_client)
        outcome = carry_on(evolution, save, check_progress)
    return outcome, saves
