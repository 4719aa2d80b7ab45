"""Any number of robots whose wheels an agent sets, stepped by the simulator's own phases."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from khepera.compute.block import block_at, call, one_lane
from khepera.compute.jit import Kernel
from khepera.compute.lanes import LANES
from khepera.controller import Controller, Kind, Link, Node
from khepera.errors import KheperaError
from sim.engine.state import SIM
from sim.simulation import Simulation
from sim.task import Task

MAX_ROBOTS = 65_536
RUNNING, TERMINATED, TRUNCATED, RESTARTING = range(4)


def observer(task: Task) -> Controller:
    """An observation is what a network would see, so a controller's own kernel computes it.

    The last node only reads the others, which would otherwise be skipped as unused.
    """
    width = len(task.inputs) + len(task.own_nodes)
    reader = Node(Kind.LINEAR, tuple(Link(row, 1) for row in range(width)))
    return task.controller((*task.own_nodes, reader), [width] * task.model.output_count)


def checked_actions(actions: ArrayLike, count: int, task: Task) -> NDArray[np.float32]:
    outputs = np.ascontiguousarray(actions, np.float32)
    if outputs.shape != (count, task.model.output_count) or np.isnan(outputs).any():
        raise KheperaError(
            "An action is two wheel speeds and any other outputs, from -1 to 1, never NaN. "
            f"For {count} environments, the shape given was {outputs.shape}."
        )
    return outputs


class Fleet:
    """Robot n is lane n % LANES of block n // LANES. `step` rewrites the public arrays."""

    def __init__(self, task: Task, count: int) -> None:
        if not 1 <= count <= MAX_ROBOTS:
            raise KheperaError(f"The number of environments must be from 1 to {MAX_ROBOTS:,}.")
        self.task = task
        shape, width = observer(task), len(task.inputs) + len(task.own_nodes)
        self.simulations = [Simulation(task, shape) for _ in range(0, count, LANES)]
        self._addresses = np.array([each.block.address for each in self.simulations], np.int64)
        self._episodes = np.zeros((count, 2), np.int64)  # a key and a number, which choose noise
        self.observations = np.zeros((count, width), np.float32)
        self.rewards = np.zeros(count)
        self.status = np.full(count, RESTARTING, np.int8)

    def restart(self, robot: int, rng: np.random.Generator, start: int | None = None) -> None:
        """At the next step this robot begins a new episode, and its action is ignored."""
        starts = len(self.task.starts)
        if start is not None:
            self.task.require_start(start)
        key, number = divmod(rng.bit_generator.random_raw(), 2**32)
        number //= 2
        self._episodes[robot] = key, number if start is None else number // starts * starts + start
        self.status[robot] = RESTARTING

    def step(self, actions: ArrayLike) -> None:
        outputs = checked_actions(actions, len(self.status), self.task)
        arrays = self._episodes, self.status, self.observations, self.rewards
        if _step(self._addresses, outputs, *arrays):
            for simulation in self.simulations:
                simulation.raise_fault()

    def outcome(self, robot: int) -> dict[str, NDArray[np.float32]]:
        return self.simulations[robot // LANES].outcome(robot % LANES)


@Kernel
def _step(
    addresses: NDArray,
    outputs: NDArray,
    episodes: NDArray,
    status: NDArray,
    observations: NDArray,
    rewards: NDArray,
) -> bool:
    """Returns whether a block has a fault."""
    faulty = False
    for block in range(len(addresses)):
        s, first = block_at(addresses[block], SIM), block * LANES
        lanes, live, fresh = min(LANES, len(status) - first), 0, 0
        for lane in range(lanes):
            e, robot = one_lane(s, lane), first + lane
            for i in range(s.output_count):
                scaled = np.float32(min(max(outputs[robot, i], -1), 1)) * s.output_scaling[2 * i]
                e.channels[i] = np.rint(scaled + s.output_scaling[2 * i + 1])
            # What a start hook has scored is paid with the first step.
            rewards[robot] = -e.fitness if e.steps else 0
            if status[robot] == RESTARTING:
                e.key, e.episode = episodes[robot, 0], episodes[robot, 1]
                fresh |= 1 << lane
            else:
                live |= 1 << lane
        if live:
            call(s.move, s, 0)
            call(s.judge, s, live)
        if fresh:
            call(s.begin, s, fresh)
        call(s.sense, s, 0)
        call(s.think, s, 0)
        for lane in range(lanes):
            e, robot = one_lane(s, lane), first + lane
            rewards[robot] = 0 if fresh >> lane & 1 else rewards[robot] + e.fitness
            status[robot] = RUNNING
            if (s.ended & live) >> lane & 1:
                status[robot] = TRUNCATED if e.steps >= s.max_steps else TERMINATED
            for i in range(observations.shape[1]):
                observations[robot, i] = e.values[i]
        faulty |= s.fault != 0
    return faulty
