"""Runs a controller's episodes step by step in either world, and notes what the robot did."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from khepera.compute.lanes import LANES
from khepera.controller import Controller
from khepera.errors import KheperaError
from sim.evaluator import MAX_EPISODES, MAX_THREADS
from sim.scores import Scores
from sim.second_world.shapes import Array
from sim.second_world.simulation import MujocoSimulation
from sim.simulation import Simulation
from sim.task import Task
from sim.threads import in_threads

_STEPS_BY_DEFAULT = 40_000  # about 10 s if the robot is always touching something, and else less

Figures = dict[str, Array]


@dataclass(frozen=True)
class Episodes:
    """Each array is by trial and start."""

    outcomes: Figures  # the fitness, and the task's reports
    steps: Array
    touching_steps: Array
    travel_mm: Array

    @property
    def fitness(self) -> Array:
        return self.outcomes["fitness"]

    def scores(self, task: Task) -> Scores:
        by_trial = self.fitness.mean(axis=1)
        return Scores(
            by_trial.mean()[None],
            by_trial.std()[None],
            self.fitness.mean(axis=0)[None],
            {name: self.outcomes[name].mean(axis=0)[None] for name in task.reports},
            int(self.steps.sum()),
        )


Played = tuple[dict[str, np.ndarray], int, float, float]  # one episode's part of `Episodes`


def default_trials(task: Task) -> int:
    return max(_STEPS_BY_DEFAULT // (task.steps * len(task.starts)), 1)


def evaluate(
    controller: Controller,
    task: Task,
    trials: int | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Scores:
    """As `sim.evaluate`, in the second world. By default it takes up to about 10 s."""
    return in_mujoco(controller, task, trials, seed, threads).scores(task)


def in_mujoco(
    controller: Controller, task: Task, trials: int | None, seed: int, threads: int | None
) -> Episodes:
    numbers = _numbers(task, trials)
    waiting, played = iter(numbers), dict[int, Played]()

    def work(simulation: Simulation) -> None:
        try:
            for number in waiting:
                played[number] = _play(simulation, seed, [number])[0]
        finally:
            deque(waiting, maxlen=0)  # after an error or Ctrl-C, the other threads stop too

    # Threads hold the interpreter between ticks, so they gain too little to be the default.
    count = min(threads or 1, MAX_THREADS, len(numbers))
    in_threads(work, [MujocoSimulation(task, controller) for _ in range(count)])
    return _gathered(task, [played[number] for number in numbers])


def at_home(controller: Controller | None, task: Task, trials: int | None, seed: int) -> Episodes:
    """The same episodes in the simulator. Without a controller, the robot stands still."""
    simulation, numbers = Simulation(task, controller), _numbers(task, trials)
    blocks = (numbers[first : first + LANES] for first in range(0, len(numbers), LANES))
    thinks = controller is not None
    return _gathered(task, [e for each in blocks for e in _play(simulation, seed, each, thinks)])


def _numbers(task: Task, trials: int | None) -> range:
    trials = default_trials(task) if trials is None else trials
    most = MAX_EPISODES // len(task.starts)
    if not 1 <= trials <= most:
        raise KheperaError(f"Trials must be between 1 and {most:,}.")
    return range(trials * len(task.starts))


def _play(
    simulation: Simulation, seed: int, numbers: Sequence[int], thinks: bool = True
) -> list[Played]:
    """These episodes, side by side."""
    simulation.begin(seed % 2**63, numbers)
    block, live, steps, played = simulation.block, (1 << len(numbers)) - 1, 0, {}
    touching, travel_mm = np.zeros((2, LANES))
    while live:
        simulation.sense()
        if thinks:
            simulation.think()
        x, y = block.x.copy(), block.y.copy()
        simulation.move()
        travel_mm += np.hypot(block.x - x, block.y - y)  # before a hook can move the robot
        touching += block.bumped > 0
        steps += 1
        if ended := simulation.judge(live):
            live &= ~ended
            for lane in (lane for lane in range(LANES) if ended >> lane & 1):
                played[lane] = simulation.outcome(lane), steps, touching[lane], travel_mm[lane]
    return [played[lane] for lane in range(len(numbers))]


def _gathered(task: Task, played: Sequence[Played]) -> Episodes:
    def by_start(values: Sequence) -> Array:
        array = np.array(values, float)
        return array.reshape(-1, len(task.starts), *array.shape[1:])

    outcomes, *doings = zip(*played, strict=True)
    figures = {name: by_start([each[name] for each in outcomes]) for name in outcomes[0]}
    if not np.isfinite(figures["fitness"]).all():
        raise KheperaError(
            f"The fitness of {task.name} came out as NaN or infinite. Look in its hooks for a "
            "division by zero or the root of a negative number."
        )
    return Episodes(figures, *map(by_start, doings))
