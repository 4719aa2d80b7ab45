"""A simulation whose one robot senses by rays and moves in MuJoCo."""

from collections import deque
from collections.abc import Iterable, Sequence

import numpy as np

from khepera.controller import Controller
from khepera.errors import KheperaError
from sim.second_world.physics import Physics, draw_mechanics
from sim.second_world.sensors import Sensors
from sim.second_world.shapes import Shapes
from sim.simulation import Simulation
from sim.task import Task

_INSTANT_S = 1e-6


class MujocoSimulation(Simulation):
    """Only lane 0 senses and moves. Without a controller, it reads every sensor."""

    def __init__(self, task: Task, controller: Controller | None = None) -> None:
        if task.conditions.name == "paper":
            raise KheperaError(
                "The paper conditions rebuild a paper's simulator, and the second world has only "
                "real robots. Choose the conditions varied or nominal."
            )
        self._ready = False  # the base class begins episodes before there is a body
        super().__init__(task, controller)
        used = [(c.name, i) for c in task.model.inputs.values() for i in range(c.count)]
        if controller:
            used = [(each.sense, each.sensor) for each in (*task.inputs, *controller.inputs)]
        shapes = Shapes(task.world, task.model.radius_mm)
        self.physics = Physics(task, shapes, self.block.address)
        self._sensors = Sensors(task, shapes, self.fields, used)
        self._ready = True
        self.begin(0, [0])

    def begin(self, seed: int, episodes: Sequence[int], lanes: Iterable[int] | None = None) -> None:
        super().begin(seed, episodes, lanes)
        if self._ready:
            random = np.random.default_rng([seed, int(self.block.episode[0])])
            self.physics.begin(draw_mechanics(random))
            self._sensors.begin(random)
            self._now_s, self._order = 0.0, (0.0, 0.0)
            self._on_the_way: deque[tuple[float, tuple[float, float]]] = deque()

    def sense(self) -> None:
        self._sensors.read(self.block.address)

    def move(self) -> None:
        """Each order reaches the motors after the latency, which may span several steps."""
        block, waiting, top = self.block, self._on_the_way, self.task.model.max_speed
        order = max(-top, min(block.left.item(0), top)), max(-top, min(block.right.item(0), top))
        if order != (waiting[-1][1] if waiting else self._order):
            waiting.append((self._now_s + block.latency.item(0), order))
        end_s = self._now_s + block.dt.item(0)
        while waiting and waiting[0][0] < end_s:
            arrival_s, order = waiting.popleft()
            self._run_until(arrival_s)
            self._order = order
        self._run_until(end_s)

    def _run_until(self, moment_s: float) -> None:
        if moment_s - self._now_s > _INSTANT_S:
            self.physics.advance(moment_s - self._now_s, *map(float, self._order))
            self._now_s = moment_s
