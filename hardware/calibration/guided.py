"""The steps of a calibration that need a person: a lamp, and a white and a black floor."""

import math
from collections.abc import Callable
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from hardware.calibration.manoeuvre import Leg, perform
from hardware.classic_robot import ClassicRobot
from hardware.serial_robot import SerialRobot
from khepera.errors import KheperaError
from khepera.profile import Floor, Light
from khepera.robot import Sense
from sim.task import central_floor_sensor

_ADD_ON_CHANNELS = (3, 4, 5)
_FLOOR_READINGS = 9
_LEAST_CONTRAST = 0.08  # of full scale


class Step(StrEnum):
    """Each is what the person is asked to do."""

    LAMP = "Switch the task's lamp on, and set the robot 5 to 10 cm from it. It will turn once"
    WHITE = "Set the robot on the bare floor"
    BLACK = "Set the robot with its floor sensor over the black marking"


Person = Callable[[Step], bool]  # returns when the step is done, or False to skip it


class NoContrastError(KheperaError):
    """A step showed nothing. The rest of the calibration still holds."""


def measure_light(robot: SerialRobot, person: Person) -> Light | None:
    if not person(Step.LAMP):
        return None
    readings = perform(robot, [Leg(turn=2 * math.pi)], Sense.LIGHT).light
    bright, dark = np.median(np.quantile(readings, [0.02, 0.75], axis=0), axis=1)
    if dark - bright < _LEAST_CONTRAST * robot.model.full_scale:
        raise NoContrastError(
            f"The light sensors read {bright:.0f} at their brightest and {dark:.0f} facing away, "
            "so they saw no lamp. They see infrared: use a filament or halogen bulb."
        )
    return Light(round(dark), round(bright))


def measure_floor(robot: SerialRobot, person: Person) -> Floor | None:
    """On a Khepera I or II, the floor sensor is on whichever free analog channel changes most."""
    levels = []
    for step in (Step.WHITE, Step.BLACK):
        if not person(step):
            return None
        levels.append(_floor_levels(robot))
    white, black = levels
    best = int(np.abs(white - black).argmax())
    if abs(white[best] - black[best]) < _LEAST_CONTRAST * robot.model.full_scale:
        raise NoContrastError(
            f"No floor sensor tells the two apart: the best reads {white[best]:.0f} on the floor "
            f"and {black[best]:.0f} on the marking. Check that one is fitted, and over the marking."
        )
    if isinstance(robot, ClassicRobot):
        return Floor(round(white[best]), round(black[best]), _ADD_ON_CHANNELS[best])
    return Floor(round(white[best]), round(black[best]))


def _floor_levels(robot: SerialRobot) -> NDArray[np.float64]:
    def reading() -> list[int]:
        if isinstance(robot, ClassicRobot):
            return [robot.analog(channel) for channel in _ADD_ON_CHANNELS]
        return [robot.read({Sense.FLOOR}).floor[central_floor_sensor(robot.model)]]

    return np.median([reading() for _ in range(_FLOOR_READINGS)], axis=0)
