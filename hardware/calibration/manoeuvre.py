"""Backs and spins a robot slowly, steering by its wheel counters, and keeps what it read."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from hardware.calibration.wheels import jumps
from hardware.logs.format import Log
from hardware.logs.writer import header_for
from hardware.loop import ControlLoop, Sample
from khepera.errors import KheperaError
from khepera.models import KHEPERA1, RobotModel
from khepera.robot import STOP, Readings, Robot, Sense, WheelSpeeds

# For a Khepera I or II. A larger robot goes faster and further, in proportion.
BACKING_MM_S, SPINNING_MM_S = 16, 32

_PERIOD_S = 0.05
_PATIENCE = 1.5  # times as long as a leg should take, and a second


class LostCountError(KheperaError):
    """The counters no longer say where the robot is."""


def _lost_count(cause: str) -> LostCountError:
    return LostCountError(
        f"{cause}, which spoils the measurement. Charge the battery, check the cable with "
        "`khepera doctor`, and try again."
    )


class Leg(NamedTuple):
    """A move straight back, or a turn on the spot, to a mark measured from the very start."""

    back_mm: float | None = None
    turn: float = 0.0  # radians anticlockwise, if the wheel base is the nominal one


def size_of(model: RobotModel) -> float:
    return model.wheel_base_mm / KHEPERA1.wheel_base_mm


def perform(robot: Robot, legs: Iterable[Leg], sense: Sense) -> Log:
    """Returns the steps as a log that is in no file. The wheels stop however it ends."""
    loop, samples = ControlLoop(robot, {sense, Sense.COUNTERS}, _PERIOD_S), list[Sample]()
    pilot = _Pilot(robot, list(legs))
    loop.run(pilot.steer, until=lambda: not pilot.legs, observe=samples.append)
    time_s, readings, speeds, applied_s, read_s = zip(*samples, strict=True)
    columns = {"time_s": time_s, "read_s": read_s, "applied_s": applied_s, "speeds": speeds}
    columns |= {name: tuple(each[name] for each in readings) for name in loop.senses}
    log = Log(header_for(loop, "calibrate"), {name: np.array(v) for name, v in columns.items()})
    if jumps(log).any():  # as after a reboot whose banner was lost
        raise _lost_count("The wheel counters jumped")
    return log


class _Pilot:
    def __init__(self, robot: Robot, legs: list[Leg]) -> None:
        self.robot, self.legs = robot, legs
        self._first_counters = robot.read({Sense.COUNTERS}).counters
        self._reboots = robot.reboots
        self._direction = 0  # of the leg under way; 0 between legs
        self._deadline_s = 0.0

    def steer(self, readings: Readings) -> WheelSpeeds:
        if self.robot.reboots != self._reboots:
            raise _lost_count("The robot rebooted")
        model, leg, now_s = self.robot.model, self.legs[0], self.robot.clock.now()
        left_mm, right_mm = np.subtract(readings.counters, self._first_counters) * model.count_mm
        if leg.back_mm is None:
            to_go_mm = (leg.turn * model.wheel_base_mm - (right_mm - left_mm)) / 2
            mm_s, wheels = SPINNING_MM_S * size_of(model), (-1, 1)
        else:
            to_go_mm = leg.back_mm + (left_mm + right_mm) / 2
            mm_s, wheels = BACKING_MM_S * size_of(model), (-1, -1)
        if not self._direction:
            # A mark that has been overshot is left behind: the robot never drives at the wall.
            self._direction = 1 if to_go_mm > 0 or leg.back_mm is not None else -1
            self._deadline_s = now_s + _PATIENCE * abs(to_go_mm) / mm_s + 1
        if to_go_mm * self._direction <= 0:
            del self.legs[0]
            self._direction = 0
            return STOP
        if now_s > self._deadline_s:
            raise KheperaError(
                "The wheel counters did not follow the orders, so the robot has been stopped. "
                "Check that nothing holds the wheels, and that the battery is charged."
            )
        speed = self._direction * round(mm_s / model.speed_unit_mm_s)
        return WheelSpeeds(speed * wheels[0], speed * wheels[1])
