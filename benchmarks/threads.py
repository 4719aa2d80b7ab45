"""Whole default runs on two cores, in times one. These use the clock, so keep the machine idle."""

import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from tempfile import TemporaryDirectory

from benchmarks.evolution import SEED, TASKS, by_command
from evolve import evolve


def _elapsed(task: str, threads: int = 1, **settings: int) -> float:
    evolve(task, generations=1)  # may compile
    with TemporaryDirectory() as folder:
        began = time.perf_counter()
        evolve(task, folder, threads=threads, seed=SEED, **settings)
        return time.perf_counter() - began


def measure() -> dict[str, float]:
    alone = {task: _elapsed(task) for task in TASKS}
    figures = {f"{task}, two threads": one / _elapsed(task, 2) for task, one in alone.items()}
    task, larger = "box-pushing", {"population": 256, "generations": 1000}
    one, two = (_elapsed(task, threads, **larger) for threads in (1, 2))
    figures[f"{task} with a population of 256, two threads"] = one / two
    one, two = (by_command(task, "--threads", threads)[1].elapsed_s for threads in (1, 2))
    figures[f"`evolve {task}`, two threads, start-up included"] = one / two
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        pair = pool.map(_elapsed, [task, task])
        figures[f"{task}, two processes"] = sum(alone[task] / each for each in pair)
    return figures
