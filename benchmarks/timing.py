"""Clocks that the benchmarks share. Processor time, so that a busy machine disturbs them little."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from benchmarks.yardstick import steps_per_second


class Usage(NamedTuple):
    elapsed_s: float
    processor_s: float
    megabytes: float


@cache
def yardstick() -> float:
    """The baseline's robot steps a second on this machine, measured once in a run."""
    with np.errstate(divide="ignore"):
        return statistics.median(steps_per_second() for _ in range(3))


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The least processor time that some work takes. The first go may be compiling."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def times_yardstick(simulate: Callable[[], int], repeats: int = 3) -> float:
    """The speed of work that returns how many robot steps it simulated, a core."""
    steps = []
    spent = seconds(lambda: steps.append(simulate()), repeats)
    return steps[-1] / spent / yardstick()


def command(*arguments: object, **environment: str) -> tuple[str, Usage]:
    """Run `khepera` as a user would: what it printed, and what the whole process used."""
    line = [sys.executable, "-m", "khepera", *map(str, arguments)]
    began = time.perf_counter()
    with subprocess.Popen(
        line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=os.environ | environment
    ) as process:
        assert process.stdout
        printed = process.stdout.read().decode()
        _, status, used = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{line} failed")
    megabytes = used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return printed, Usage(time.perf_counter() - began, used.ru_utime + used.ru_stime, megabytes)
