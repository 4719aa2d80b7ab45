"""Clocks that the benchmarks share. Processor time, so that a busy machine disturbs them little."""

import statistics
import time
from collections.abc import Callable
from functools import cache

import numpy as np

from benchmarks.yardstick import steps_per_second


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
