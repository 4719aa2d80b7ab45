"""What every robot, simulated or real, offers. All values are the wire's own integers."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from enum import StrEnum
from typing import Any, NamedTuple, Protocol

from khepera.clock import Clock
from khepera.gate import Gate
from khepera.models import RobotModel
from khepera.profile import Profile


class Sense(StrEnum):
    """The senses that every model has. `RobotModel.senses` names all of one model's."""

    PROXIMITY = "proximity"
    LIGHT = "light"
    FLOOR = "floor"
    COUNTERS = "counters"


class Readings(dict[str, tuple[int, ...]]):
    """Raw readings by sense, also as attributes. A sense that was not asked for is empty."""

    def __getattr__(self, sense: str) -> tuple[int, ...]:
        if sense in self or sense in tuple(Sense):
            return self.get(sense, ())
        raise AttributeError(f"There is no reading of {sense!r}.")


class WheelSpeeds(NamedTuple):
    """Speeds in units of `RobotModel.speed_unit_mm_s`; positive is forward."""

    left: int
    right: int


Orders = tuple[int, ...]  # the wheel speeds and then, if wanted, the values of all other outputs
STOP = WheelSpeeds(0, 0)


class Arena(Protocol):
    """A world that can be seen and reached into, as a simulated one can and a desk cannot."""

    task: Any

    @property
    def finished(self) -> bool: ...
    @property
    def outcome(self) -> dict[str, Any]: ...
    @property
    def pose(self) -> Any: ...
    def scene(self) -> Any: ...
    def put(self, x_mm: float, y_mm: float, heading_deg: float) -> None: ...
    def put_thing(self, field: str, index: int, x_mm: float, y_mm: float) -> None: ...
    def place_of(self, field: str, index: int) -> tuple[float, float]: ...
    def verdict(self) -> tuple[dict[str, Any], str]: ...


class Robot(ABC):
    """The defaults are those of a robot with no cable, whose link never fails or delays."""

    model: RobotModel
    profile: Profile
    clock: Clock
    gate: Gate
    model_known, profile_known = True, False  # else they are a guess, and only a typical one's
    port_name, baud, firmware = "no cable", 0, ""
    retries = reboots = stalls = 0
    may_be_moving = False

    @property
    def arena(self) -> Arena | None:
        return None

    @abstractmethod
    def read(self, senses: Collection[str]) -> Readings: ...

    @abstractmethod
    def apply(self, output: str, values: tuple[int, ...]) -> None:
        """For `drive`, which is the way through the gate."""

    def drive(self, orders: Orders) -> Orders:
        """Hold these until told otherwise. Returns them as the gate let them through."""
        applied = self.gate.orders(orders)
        for output, values in self.model.by_output(applied).items():
            if values:
                self.apply(output, values)
        return applied if applied[2:] else WheelSpeeds(*applied)

    def stop(self) -> None:
        self.drive(STOP)

    def limit_speed(self, max_speed: int | None) -> None:
        """Set the gate's limit for the orders that follow, in speed units."""
        self.gate = Gate(self.model, max_speed)

    def expect_within(self, seconds: float) -> None:  # noqa: B027
        """Have the wheels stopped whenever this long passes with no further call or order."""

    def step_time_s(self, senses: Collection[str], top_speed: int) -> float:
        """How long it takes to read these senses and, if `top_speed`, to drive."""
        return 0.0

    def require_period(  # noqa: B027
        self, senses: Collection[str], top_speed: int, period_s: float
    ) -> None:
        """Refuse a period that the link cannot carry."""

    def require_floor_sensor(self) -> None:  # noqa: B027
        """Refuse a robot on which it is an add-on that is missing."""

    def floor_levels(self) -> dict[int, int]:
        """What the floor sensor reads, by each analog channel that it may be wired to."""
        reading = self.read({Sense.FLOOR}).floor[self.model.central_floor_sensor]
        return {self.profile.floor.channel: reading}
