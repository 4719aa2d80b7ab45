"""Scores many controllers of one shape at once, in lanes and across threads."""

import math
import os

import numpy as np
from numpy.typing import ArrayLike, NDArray

from khepera.compute.jit import Kernel
from khepera.compute.lanes import LANES
from khepera.controller import LARGEST, SMALLEST, Controller, storable
from khepera.errors import KheperaError
from khepera.network import Wiring
from sim.engine.batch import run_episodes
from sim.scores import Scores
from sim.simulation import Simulation
from sim.task import Task
from sim.threads import in_threads

MAX_EPISODES = 2**32  # for one controller and one seed
MAX_THREADS = 256
_STEPS_A_CALL = 20_000_000  # bounds memory, and how long Ctrl-C waits
_EPISODES_A_CALL = 100_000
_STEPS_A_TEST = 5_000_000
_STEPS_A_THREAD = 4_000  # less work is done before another thread would wake


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Evaluator:
    """Scores parameter vectors that fit `shape`, laid out as `Controller.parameters` gives them.

    A score depends only on the parameters, the seed and the row number: not on the other rows,
    the number of threads or the processor.
    """

    def __init__(self, task: Task, shape: Controller, threads: int | None = None) -> None:
        self.task, self.shape = task, shape
        self._threads = min(threads or all_cores(), MAX_THREADS)
        self._simulations = [Simulation(task, shape)]
        self._wiring = Wiring.of(shape)
        self._width = len(shape.parameters())
        self._report_size = int(self._simulations[0].block.report_size[0])
        self._report_columns: dict[str, int | slice] = {}
        column = 2  # after the fitness and the steps
        for name in task.reports:
            length = self._simulations[0].view.fields[name].length
            self._report_columns[name] = slice(column, column + length) if length else column
            column += length or 1

    @property
    def bytes_a_row(self) -> int:
        """A call's memory: the parameters, and each start's results, their sums and their means."""
        return 4 * self._width + 20 * len(self.task.starts) * self._report_size

    def __call__(
        self, parameters: ArrayLike, trials: int = 1, seed: int = 0, shared_noise: bool = False
    ) -> Scores:
        """With `shared_noise`, every row meets the same robots, starts and noise."""
        batch, starts = np.ascontiguousarray(parameters), len(self.task.starts)
        if batch.dtype != np.float32 or not _is_storable(batch.ravel()):
            batch = storable(batch)
        if batch.ndim != 2 or batch.shape[1] != self._width:
            raise KheperaError(
                f"Expected a row of {self._width} parameters for each controller, but the "
                f"array's shape is {batch.shape}."
            )
        if not 1 <= trials <= MAX_EPISODES // starts:
            raise KheperaError(f"Trials must be between 1 and {MAX_EPISODES // starts:,}.")
        episodes = min(_EPISODES_A_CALL, _STEPS_A_CALL // self.task.steps)
        chunk = max(1, episodes // (starts * max(1, len(batch))))
        sums, squares = np.zeros((len(batch), starts, self._report_size)), np.zeros(len(batch))
        for first in range(0, trials, chunk):
            count = min(chunk, trials - first)
            results = np.empty((len(batch), count * starts, self._report_size), np.float32)
            self._run(batch, seed % 2**63, shared_noise, first * starts, results)
            _accumulate(results, sums, squares)
        means = sums / trials
        fitness = means[:, :, 0].sum(axis=1) / starts
        if not math.isfinite(squares.sum()):
            raise KheperaError(
                f"The fitness of {self.task.name} came out as NaN or infinite. Look in its hooks "
                "for a division by zero or the root of a negative number."
            )
        return Scores(
            fitness,
            np.sqrt(np.maximum(squares / trials - fitness * fitness, 0)),
            means[:, :, 0],
            {name: means[:, :, column] for name, column in self._report_columns.items()},
            int(sums[:, :, 1].sum()),
        )

    def _run(self, batch: NDArray, seed: int, shared: bool, first: int, results: NDArray) -> None:
        episodes = results.shape[0] * results.shape[1]
        worthwhile = min(episodes // LANES, episodes * self.task.steps // _STEPS_A_THREAD)
        threads = max(1, min(self._threads, worthwhile))
        while len(self._simulations) < threads:
            self._simulations.append(Simulation(self.task, self.shape))
        job = (*self._wiring, batch, seed, shared, first, np.zeros(1, np.int64), results)
        run = run_episodes.compiled
        if any(in_threads(lambda each: run(each.block.address, *job), self._simulations[:threads])):
            failed, self._simulations = self._simulations, [Simulation(self.task, self.shape)]
            for simulation in failed:
                simulation.raise_fault()


@Kernel
def _is_storable(numbers: NDArray) -> bool:
    """Nearly every batch is, and looking is far faster than making it so."""
    wrong = 0
    for i in range(len(numbers)):
        size = abs(numbers[i])
        wrong += (size != 0) & ~((size >= np.float32(SMALLEST)) & (size <= np.float32(LARGEST)))
    return not wrong


@Kernel
def _accumulate(results: NDArray, sums: NDArray, squares: NDArray) -> None:
    """Add up in episode order, whichever thread finished first."""
    individuals, starts, size = sums.shape
    for individual in range(individuals):
        for first in range(0, results.shape[1], starts):
            trial = 0.0
            for start in range(starts):
                trial += results[individual, first + start, 0] / starts
                for i in range(size):
                    sums[individual, start, i] += results[individual, first + start, i]
            squares[individual] += trial * trial


def trials_to_report(task: Task) -> int:
    """Enough for a fitness that is worth reporting, in well under a second for most tasks."""
    return min(max(_STEPS_A_TEST // (task.steps * len(task.starts)), 10), 500)


def evaluate(
    controller: Controller, task: Task, trials: int = 100, seed: int = 0, threads: int | None = None
) -> Scores:
    """Score one controller; it is row 0 of the result."""
    return Evaluator(task, controller, threads)(controller.parameters()[None], trials, seed)
