"""The steps of a calibration that need a person: a lamp, and a white and a black floor."""

import math
from collections.abc import Callable
from enum import StrEnum

import numpy as np

from hardware.calibration.manoeuvre import Leg, perform
from khepera.errors import KheperaError
from khepera.profile import Floor, Light
from khepera.robot import Arena, Robot, Sense

_LAMP_GAP_MM = 80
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


def measure_light(robot: Robot, person: Person) -> Light | None:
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


def measure_floor(robot: Robot, person: Person) -> Floor | None:
    """On a Khepera I or II, the floor sensor is on whichever free analog channel changes most."""
    levels = []
    for step in (Step.WHITE, Step.BLACK):
        if not person(step):
            return None
        looks = [robot.floor_levels() for _ in range(_FLOOR_READINGS)]
        levels.append(np.median([[*look.values()] for look in looks], axis=0))
    white, black = levels
    best = int(np.abs(white - black).argmax())
    if abs(white[best] - black[best]) < _LEAST_CONTRAST * robot.model.full_scale:
        raise NoContrastError(
            f"No floor sensor tells the two apart: the best reads {white[best]:.0f} on the floor "
            f"and {black[best]:.0f} on the marking. Check that one is fitted, and over the marking."
        )
    return Floor(round(white[best]), round(black[best]), [*looks[0]][best])


def lend_a_hand(arena: Arena, step: Step) -> bool:
    """Do what a step asks of a person, with a simulated world's first lamp and patch."""
    scene = arena.scene()
    for x, y, *_ in (scene.patches if step == Step.BLACK else scene.lamps)[:1]:
        aside_mm = 0 if step == Step.BLACK else arena.task.model.radius_mm + _LAMP_GAP_MM
        arena.put(x - aside_mm, y, 0)
    return True
