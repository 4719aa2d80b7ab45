"""What every robot, simulated or real, offers. All values are the wire's own integers."""

from collections.abc import Collection
from enum import StrEnum
from typing import NamedTuple, Protocol

from khepera.models import RobotModel


class Sense(StrEnum):
    """A group of sensors that is read together. Each names a field of `Readings`."""

    PROXIMITY = "proximity"
    LIGHT = "light"
    FLOOR = "floor"
    COUNTERS = "counters"


class Readings(NamedTuple):
    """Raw readings, in the robot's own order. A sense that was not asked for is empty."""

    proximity: tuple[int, ...] = ()  # the ring; higher is nearer
    light: tuple[int, ...] = ()  # the ring; lower is brighter
    floor: tuple[int, ...] = ()
    counters: tuple[int, ...] = ()  # left, right


class WheelSpeeds(NamedTuple):
    """Speeds in units of `RobotModel.speed_unit_mm_s`; positive is forward."""

    left: int
    right: int


STOP = WheelSpeeds(0, 0)


class Robot(Protocol):
    @property
    def model(self) -> RobotModel: ...

    def read(self, senses: Collection[Sense]) -> Readings: ...

    def drive(self, speeds: WheelSpeeds) -> WheelSpeeds:
        """Hold these speeds until told otherwise. Returns the speeds really applied."""
        ...
