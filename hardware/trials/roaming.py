"""Frees the robot, and takes it to a new place and heading by itself."""

import math
from collections.abc import Callable, Generator

import numpy as np

from hardware.loop import ControlLoop, Sample
from khepera.robot import STOP, Readings, Robot, Sense, WheelSpeeds
from sim.task import Task

SENSES = Sense.PROXIMITY, Sense.COUNTERS

_CLEAR_MM = 18  # from its sensors to a wall
_LONGEST_BACKING_S, _LONGEST_RUN_S, _SETTLING_S = 1.2, 2.0, 0.4
_TRIES = 4

type Manoeuvre = Generator[WheelSpeeds, Readings, bool]


def roam(
    loop: ControlLoop,
    task: Task,
    random: np.random.Generator,
    observe: Callable[[Sample], None] | None,
) -> bool:
    """Returns whether it has come clear."""
    manoeuvre, clear = _Roamer(loop.robot, task, random).manoeuvre(), list[bool]()
    next(manoeuvre)

    def decide(readings: Readings) -> WheelSpeeds:
        try:
            return manoeuvre.send(readings)
        except StopIteration as end:
            clear.append(end.value)
            return STOP

    loop.run(decide, until=lambda: bool(clear), observe=observe)
    return clear[0]


class _Roamer:
    def __init__(self, robot: Robot, task: Task, random: np.random.Generator) -> None:
        self._task, self._random, sensors = task, random, task.robot_profile.proximity
        self._speed = max(min(round(0.7 * task.top_speed), robot.gate.limit), 1)
        self._facing = np.cos(np.radians([each.bearing_deg for each in sensors]))
        clear_mm = _CLEAR_MM * task.model.radius_mm / 35
        near = [
            s.offset + 100 * s.gain / (clear_mm**2 + s.falloff_mm**2) - s.threshold for s in sensors
        ]
        # A dead sensor is never near anything, and one that saturates is at the latest then.
        self._near = np.clip(near, [s.offset + 60 for s in sensors], 0.95 * task.model.full_scale)
        self._nearness = np.zeros(len(sensors))

    def manoeuvre(self) -> Manoeuvre:
        yield from self._drive(0, 0, self._task.period_s)
        for _ in range(_TRIES):
            way = -1 if self._nearness @ self._facing > 0 else 1
            yield from self._drive(way, way, _LONGEST_BACKING_S, lambda: self._nearness.max() < 0.8)
            yield from self._spin()
            run_s = self._random.uniform(0.3, 1) * _LONGEST_RUN_S
            yield from self._drive(
                1, 1, run_s, lambda: self._nearness[self._facing > 0.5].max() > 0.5
            )
            yield from self._spin()
            yield from self._drive(0, 0, _SETTLING_S)
            if self._nearness.max() < 1:
                return True
        return False

    def _spin(self) -> Generator[WheelSpeeds, Readings]:
        turn, task = self._random.uniform(-math.pi, math.pi), self._task
        seconds = (
            abs(turn)
            * task.robot_profile.wheel_base_mm
            / 2
            / self._speed
            / task.model.speed_unit_mm_s
        )
        yield from self._drive(*((-1, 1) if turn > 0 else (1, -1)), seconds)

    def _drive(
        self, left: int, right: int, seconds: float, until: Callable[[], object] = lambda: False
    ) -> Generator[WheelSpeeds, Readings]:
        for _ in range(round(seconds / self._task.period_s)):
            if until():
                return
            readings = yield WheelSpeeds(left * self._speed, right * self._speed)
            self._nearness = readings.proximity / self._near
