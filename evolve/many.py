"""Many runs at once, on this machine's cores or on a Dask cluster, with the same results."""

import multiprocessing
import os
import signal
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, as_completed
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import cloudpickle
import msgspec

from evolve.evolution import Evolution
from evolve.run import CHECKPOINT, HISTORY, Outcome, claim, keep_settings, run
from evolve.settings import Settings
from khepera.errors import KheperaError
from khepera.files import write_atomically
from khepera.khc import BEST
from sim.evaluator import all_cores
from sim.task import Task

_CONNECT_S = 10


class Job(NamedTuple):
    settings: Settings
    task: Task
    folder: Path


def seeded_jobs(settings: Settings, task: Task, folder: Path, runs: int) -> list[Job]:
    """Run n takes the settings' seed plus n, so it can be repeated alone."""
    seeds = ((settings.seed + n) % 2**63 for n in range(runs))
    return [
        Job(msgspec.structs.replace(settings, seed=seed), task, folder / f"seed-{seed}")
        for seed in seeds
    ]


def run_many(
    jobs: Sequence[Job],
    threads: int | None = None,
    scheduler: str | None = None,
    on_finish: Callable[[Job, Outcome], None] = lambda *_: None,
) -> list[Outcome]:
    """Run or resume every job in its folder."""
    cores = threads or all_cores()
    # Find mistakes, and fill numba's cache, once here rather than in every worker.
    Evolution(jobs[0].settings, jobs[0].task, 1).next_generation()
    for job in jobs:
        claim(job.folder, resume=True)
        keep_settings(job.folder, job.settings)
    workers, outcomes = min(cores, len(jobs)), {}
    with _cluster(scheduler) if scheduler else _processes(workers) as executor:
        futures = {}
        for index, job in enumerate(jobs):
            packed = cloudpickle.dumps(job)  # a user's hooks travel by value
            if scheduler:
                saved = job.folder / CHECKPOINT
                future = executor.submit(
                    _run_away, packed, saved.read_bytes() if saved.exists() else b""
                )
            else:
                future = executor.submit(_run_here, packed, cores // workers)
            futures[future] = index
        for future in as_completed(futures):
            index = futures[future]
            outcomes[index], files = future.result()
            for name, data in files.items():
                write_atomically(jobs[index].folder / name, data)
            on_finish(jobs[index], outcomes[index])
    return [outcomes[index] for index in range(len(jobs))]


def _run_here(packed: bytes, threads: int) -> tuple[Outcome, dict[str, bytes]]:
    signal.signal(signal.SIGINT, _interrupt_once)
    try:
        settings, task, folder = cloudpickle.loads(packed)
        return run(settings, task, folder, threads, resume=True), {}
    except KeyboardInterrupt:
        os._exit(130)  # its best is saved; returning would only start the next job
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)


def _interrupt_once(*_: object) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    raise KeyboardInterrupt


def _run_away(packed: bytes, checkpoint: bytes) -> tuple[Outcome, dict[str, bytes]]:
    """On a worker that shares no files with the client."""
    settings, task, _ = cloudpickle.loads(packed)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        keep_settings(folder, settings)
        if checkpoint:
            (folder / CHECKPOINT).write_bytes(checkpoint)
        outcome = run(settings, task, folder, threads=1, resume=True)
        return outcome, {name: (folder / name).read_bytes() for name in (CHECKPOINT, HISTORY, BEST)}


def _prepare_worker() -> None:
    """End with the parent, even if it is killed, so that a resumed run has no rival."""

    def watch() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _processes(workers: int) -> Iterator[Executor]:
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _prepare_worker)
    try:
        yield pool
    except BaseException:
        _stop(pool)
        raise
    pool.shutdown()


def _stop(pool: ProcessPoolExecutor) -> None:
    """Have each worker save its run, then end them all."""
    for process in list(pool._processes.values()):
        if process.pid and process.is_alive():
            os.kill(process.pid, signal.SIGINT)
    pool.shutdown(cancel_futures=True)


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError:
        raise KheperaError(
            '--scheduler needs Dask. In the checkout, run: pip install ".[cluster]"'
        ) from None
    try:
        client = Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise KheperaError(
            f"Cannot reach a Dask scheduler at {address} ({error}). Start one with `dask "
            "scheduler`, and give the address that it prints."
        ) from None
    with client:
        yield client.get_executor(pure=False)
