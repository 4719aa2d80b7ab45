"""Runs a task's own hooks on what a real robot did."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from sim.simulation import Simulation
from sim.task import Task
from sim.tracking.drive import Array, Drive
from sim.tracking.setups import things_of
from sim.tracking.smoother import Track
from sim.tracking.touch import Feeler

_LIKELY_TOUCH = 0.3  # for one step; the chance of a touch is spread over a few


class Referee:
    """Tell it of each step: `act`, then `arrive` with the next readings."""

    def __init__(self, task: Task, seed: int, episode: int) -> None:
        self.task, self.feeler, self._things = task, Feeler(task), things_of(task)
        self._simulation = Simulation(task.under("nominal"))
        self._simulation.begin(seed, [episode])
        self._orders: Sequence[int] = ()
        self.steps, self.ended = 0, False

    @property
    def fitness(self) -> float:
        return float(self._simulation.fields["fitness"][0])

    def put(self, pose: ArrayLike | None = None, places: Array | None = None) -> None:
        """The robot's x, y and heading in radians, and the places of the things."""
        block, fields = self._simulation.block, self._simulation.fields
        if pose is not None:
            block.x[0], block.y[0], heading = np.asarray(pose)
            block.cos[0], block.sin[0] = math.cos(heading), math.sin(heading)
            if not self._orders:
                block.from_x[0], block.from_y[0] = block.x[0], block.y[0]
        for (_, field, k), (x, y) in zip(
            self._things, () if places is None else places, strict=False
        ):
            fields[f"{field}_x"][k, 0], fields[f"{field}_y"][k, 0] = x, y

    def act(self, readings: Mapping[str, Sequence[int]], orders: Sequence[int]) -> None:
        fields, self._orders = self._simulation.fields, tuple(orders)
        for sense, sensor, *_ in self.task.inputs:  # as in the simulator, the others read 0
            if sense in readings:
                fields[sense][sensor, 0] = readings[sense][sensor]
        self._simulation.block.channels[: len(orders), 0] = orders

    def arrive(self, rolled_mm: ArrayLike, proximity: ArrayLike, touch_odds: float = 0) -> None:
        felt = self.feeler.feel(self._orders, rolled_mm, proximity)
        self._simulation.block.bumped[0] = felt or touch_odds > _LIKELY_TOUCH
        self.steps, self.ended = self.steps + 1, bool(self._simulation.judge(live=1))

    def watch(
        self, drive: Drive, track: Track | None, places: Array | None, stuck: bool = False
    ) -> None:
        """A whole drive. One that was stopped because it was stuck stays so to the end."""
        last, poses = drive.steps - 1, track.poses if track else None
        self.put(*(None if each is None else each[0] for each in (poses, places)))
        while not self.ended and (stuck or self.steps <= last):
            now, then = min(self.steps, max(last - stuck, 0)), min(self.steps + 1, last)
            self.act({s: rows[now] for s, rows in drive.readings.items()}, drive.orders[now])
            self.put(*(None if each is None else each[then] for each in (poses, places)))
            odds = track.touching[then] if track else 0
            self.arrive(drive.rolled_mm[then], drive.proximity[then], odds)
