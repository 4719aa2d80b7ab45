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


# A process's peak memory starts at its parent's, so a small go-between starts and measures it.
_GO_BETWEEN = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stderr=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
megabytes = used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
print(time.perf_counter() - began, used.ru_utime + used.ru_stime, megabytes, end="")
"""


def command(*arguments: object, **environment: str) -> tuple[str, Usage]:
    """Run `khepera` as a user would: what it printed, and what the whole process used."""
    line = [sys.executable, "-c", _GO_BETWEEN, sys.executable, "-m", "khepera"]
    output = subprocess.check_output(
        [*line, *map(str, arguments)], env=os.environ | environment, text=True
    )
    printed, _, used = output.rpartition("\n")
    return printed, Usage(*map(float, used.split()))
