"""A task as one Gymnasium environment, or as a vector of them that step together."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import Env
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box
from gymnasium.utils.seeding import np_random
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from khepera.compute.lanes import LANES
from khepera.controller import LARGEST, Kind
from khepera.errors import KheperaError, lookup
from sim.gym.fleet import RUNNING, TERMINATED, TRUNCATED, Fleet
from sim.task import Task
from sim.tasks import as_task

Array = NDArray[Any]
Info = dict[str, Any]

_NODE_RANGES = {Kind.LINEAR: (-LARGEST, LARGEST), Kind.TANH: (-1, 1)}  # all else is 0 to 1
_METADATA = {"render_modes": ["rgb_array"], "render_fps": 10}


class KheperaEnv(Env):
    """Observes the task's inputs and sets both wheels. Rewards add up to the task's fitness."""

    metadata = _METADATA

    def __init__(
        self, task: str | Path | Task, render_mode: str | None = None, **robot: Any
    ) -> None:
        """`robot` takes `model`, `profile` and `conditions`, as `khepera evolve` does."""
        self.task, self.render_mode = _load(task, render_mode, **robot), render_mode
        self.metadata = self.metadata | {"render_fps": 1 / self.task.period_s}
        self.observation_space, self.action_space = spaces(self.task)
        self._fleet = Fleet(self.task, 1)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        super().reset(seed=seed)
        self._fleet.restart(0, self.np_random, start_option(options))
        self._fleet.step(np.zeros((1, self.task.model.output_count)))
        return self._fleet.observations[0].copy(), {}

    def step(self, action: ArrayLike) -> tuple[Array, float, bool, bool, Info]:
        fleet = self._fleet
        if fleet.status[0] != RUNNING:
            raise ResetNeeded("No episode is under way. Call reset() first.")
        fleet.step(np.asarray(action)[None])
        status = int(fleet.status[0])
        ends = status == TERMINATED, status == TRUNCATED
        info = fleet.outcome(0) if any(ends) else {}
        return fleet.observations[0].copy(), float(fleet.rewards[0]), *ends, info

    def render(self) -> Any:
        return _picture(self._fleet, 0) if self.render_mode else None


class KheperaVectorEnv(VectorEnv):
    """Gives exactly what as many single environments would, seeded `seed`, `seed + 1` and so on."""

    metadata = _METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self, task: str | Path | Task, num_envs: int, render_mode: str | None = None, **robot: Any
    ) -> None:
        self.task, self.render_mode = _load(task, render_mode, **robot), render_mode
        self.metadata = self.metadata | {"render_fps": 1 / self.task.period_s}
        self._fleet, self.num_envs = Fleet(self.task, num_envs), num_envs
        self.single_observation_space, self.single_action_space = spaces(self.task)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._rngs: list[np.random.Generator] = []

    def reset(
        self, *, seed: int | Sequence[int] | None = None, options: Info | None = None
    ) -> tuple[Array, Info]:
        if isinstance(seed, Sequence):
            if len(seed) != self.num_envs:
                raise KheperaError(f"Give one seed, or {self.num_envs}, not {len(seed)}.")
            self._rngs = [np_random(each)[0] for each in seed]
        elif seed is not None or not self._rngs:
            super().reset(seed=seed)
            first = np_random(seed)[1]  # drawn afresh if there is none
            self._rngs = [np_random(first + n)[0] for n in range(self.num_envs)]
        for robot, rng in enumerate(self._rngs):
            self._fleet.restart(robot, rng, start_option(options))
        self._fleet.step(np.zeros((self.num_envs, self.task.model.output_count)))
        return self._fleet.observations.copy(), {}

    def step(self, actions: ArrayLike) -> tuple[Array, Array, Array, Array, Info]:
        fleet = self._fleet
        if not self._rngs:
            raise ResetNeeded("No episodes are under way. Call reset() first.")
        fleet.step(actions)
        terminated, truncated = fleet.status == TERMINATED, fleet.status == TRUNCATED
        info: Info = {}
        for robot in np.flatnonzero(fleet.status).tolist():
            info = self._add_info(info, fleet.outcome(robot), robot)
            fleet.restart(robot, self._rngs[robot])
        return fleet.observations.copy(), fleet.rewards.copy(), terminated, truncated, info

    def render(self) -> Any:
        robots = range(self.num_envs)
        return tuple(_picture(self._fleet, robot) for robot in robots) if self.render_mode else None


def _load(task: str | Path | Task, render_mode: str | None, **robot: Any) -> Task:
    if render_mode:
        lookup("render mode", render_mode, {"rgb_array": None})
    return as_task(task, **robot)


def spaces(task: Task) -> tuple[Box, Box]:
    ranges = [(0.0, 1.0)] * len(task.inputs)
    ranges += [_NODE_RANGES.get(node.kind, (0, 1)) for node in task.own_nodes]
    low, high = np.array(ranges, np.float32).reshape(-1, 2).T
    return Box(low, high), Box(-1, 1, (task.model.output_count,))


def start_option(options: Info | None) -> int | None:
    for name in options or {}:
        lookup("reset option", name, {"start": None})
    return (options or {}).get("start")


def _picture(fleet: Fleet, robot: int) -> NDArray[np.uint8]:
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    from sim.drawing.arena import draw_robot, draw_room, draw_things

    simulation, lane = fleet.simulations[robot // LANES], robot % LANES
    canvas = FigureCanvasAgg(Figure((4, 4), dpi=100))
    axes, scene = canvas.figure.add_axes((0, 0, 1, 1)), simulation.scene(lane)
    draw_room(axes, scene, reflectance=fleet.task.world.reflectance)
    draw_things(axes, scene)
    draw_robot(axes, simulation.pose(lane), fleet.task.model.radius_mm)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[..., :3].copy()
