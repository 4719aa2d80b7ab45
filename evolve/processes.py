"""Runs jobs on this machine's cores. Each worker saves its own run.

Workers are stopped through shared memory, since on Windows a signal would kill them unsaved.
"""

import multiprocessing
import os
import signal
import threading
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from typing import Any

import cloudpickle

from evolve.evolution import Outcome
from evolve.folder import Job
from evolve.run import run
from khepera.errors import KheperaError
from khepera.signals import Interrupted

# The runs that have just ended, by index, several times a second. The first news is empty, and
# comes before any run begins. Closing it stops the runs, and saves them.
type News = Generator[dict[int, Outcome]]

NEWS_EVERY_S = 0.2
MOST_DEATHS = 3
DYING = (
    "Workers keep dying, perhaps for lack of memory. The runs are saved as far as they got: use "
    "fewer workers at once, and add --resume."
)

_MOST_WORKERS = 61 if os.name == "nt" else 1024  # Python's own limit on Windows
_stop: Any = None  # in a worker, the flag that its parent raises


def in_processes(jobs: Sequence[Job], cores: int) -> News:
    unfinished = dict(enumerate(jobs))
    for _ in range(MOST_DEATHS):
        yield {}
        with suppress(BrokenProcessPool):  # new workers go on from the last saves
            yield from _in_one_pool(unfinished, cores)
            return
    raise KheperaError(DYING)


def _in_one_pool(unfinished: dict[int, Job], cores: int) -> News:
    context = multiprocessing.get_context("spawn")
    stop, workers = context.RawValue("b", 0), min(cores, len(unfinished), _MOST_WORKERS)
    pool = ProcessPoolExecutor(workers, context, _prepare_worker, (stop,))
    try:
        with _deaf_to_ctrl_c():
            futures = {  # with cloudpickle, a user's hooks travel by value
                pool.submit(_run_job, cloudpickle.dumps(job), cores // workers): index
                for index, job in unfinished.items()
            }
        pool.submit(int)  # the pool watches its newest worker only from the next submission on
        while futures:
            done = wait(futures, NEWS_EVERY_S, FIRST_COMPLETED).done
            finished = {futures.pop(each): each.result() for each in done}
            for index in finished:
                del unfinished[index]
            yield finished
    finally:
        stop.value = 1
        pool.shutdown(cancel_futures=True)


@contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """Workers inherit this, and so print no traceback if Ctrl-C comes while they start."""
    mask = getattr(signal, "pthread_sigmask", None)
    before = mask(signal.SIG_BLOCK, {signal.SIGINT}) if mask else None
    try:
        yield
    finally:
        if mask:
            mask(signal.SIG_SETMASK, before)


def _prepare_worker(stop: Any) -> None:
    def end_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    global _stop
    _stop = stop
    for name in "SIGINT", "SIGBREAK":  # the terminal sends these to the parent too
        signal.signal(getattr(signal, name, signal.SIGINT), signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _run_job(packed: bytes, threads: int) -> Outcome:
    def check_parent(_: object = None) -> None:
        if _stop.value:
            raise KeyboardInterrupt

    try:
        check_parent()
        return run(cloudpickle.loads(packed), threads, resume=True, watch=check_parent)
    except Interrupted:  # its run is saved; returning would only start the next job
        os._exit(1)
