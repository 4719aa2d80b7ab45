"""Follows an episode while it runs, to know when it is over."""

import numpy as np

from khepera.robot import Orders, Readings
from sim.task import Task
from sim.tracking.particles import Particles
from sim.tracking.referee import Referee


class Live:
    """`see` each step's readings, then tell it the `order`.

    Hooks that need the robot's place may end the episode only if `particles` keep track of that.
    """

    def __init__(
        self, task: Task, seed: int, episode: int, may_end: bool, particles: Particles | None = None
    ) -> None:
        self.referee, self._may_end, self._particles = (
            Referee(task, seed, episode),
            may_end,
            particles,
        )
        self._readings: Readings | None = None

    def see(self, readings: Readings) -> None:
        referee, before, self._readings = self.referee, self._readings, readings
        counts = np.subtract(readings.counters, (before or readings).counters)
        rolled_mm = counts * referee.task.model.count_mm
        if self._particles:
            self._particles.step(rolled_mm, np.array(readings.proximity))
            x, y, heading_deg = self._particles.pose
            referee.put((x, y, np.radians(heading_deg)))
        if before:
            referee.arrive(rolled_mm, readings.proximity)

    def order(self, orders: Orders) -> None:
        assert self._readings
        self.referee.act(self._readings, orders)

    @property
    def is_stuck(self) -> bool:
        return self.referee.feeler.is_stuck

    @property
    def is_out_of_steps(self) -> bool:
        return self.referee.steps >= self.referee.task.steps

    @property
    def is_over(self) -> bool:
        return self.is_stuck or self.is_out_of_steps or (self._may_end and self.referee.ended)
