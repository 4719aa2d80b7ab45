"""A robot, declared. Angles are anticlockwise from straight ahead; x is forward and y left."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Literal, NamedTuple

from khepera.errors import KheperaError
from khepera.models.responses import Floor, Light, ProximitySensor

MAX_RING_SENSORS, MAX_FLOOR_SENSORS, MAX_CHANNEL_VALUES = 16, 4, 128


class Channel(NamedTuple):
    """Whole numbers that a robot gives, or takes, together."""

    name: str
    count: int  # type: ignore[assignment]
    low: int
    high: int
    unit: str = ""
    sides: tuple[str, ...] = ()  # its values' names, if they are not just numbered


@dataclass(frozen=True, kw_only=True)
class RobotModel:
    name: str
    layout: str  # models of one layout have the same channels in the same order and units
    radius_mm: float
    wheel_base_mm: float
    speed_unit_mm_s: float
    max_speed: int
    count_mm: float  # wheel travel for one step of its counter
    full_scale: int  # the highest reading
    reading_step: int = 1  # proximity readings are multiples of this
    very_near: int | None = None  # the proximity that a network gets as 1, if not full scale
    mounts_deg: tuple[float, ...]  # where each sensor of the ring sits on the rim
    bearings_deg: tuple[float, ...] = ()  # where each looks, if not straight out
    floor_sensors_mm: tuple[tuple[float, float], ...] = ((0, 0),)
    other_senses: tuple[Channel, ...] = ()  # a task's hooks simulate these
    other_outputs: tuple[Channel, ...] = ()

    # A typical robot of the model. A profile replaces these with one robot's own.
    proximity: ProximitySensor
    light: Light
    floor: Floor
    fitted_at_a_wall: bool = False  # so that calibration can tell a wall from a post
    # For a controller of another model of its layout: a factor on the distances that it is shown.
    distance_scales: tuple[tuple[str, float], ...] = ()

    loader: Literal["s-records", "console"] | None = None  # how `flash` reaches it
    loader_confirmed: bool = True  # by a program that was built for this very model
    stores_programs: bool = False

    def __post_init__(self) -> None:
        channels = (*self.other_senses, *self.other_outputs)
        if (
            self.ring_size > MAX_RING_SENSORS
            or not 1 <= len(self.floor_sensors_mm) <= MAX_FLOOR_SENSORS
            or sum(map(len, self.rows.values())) > MAX_CHANNEL_VALUES
            or len(self.rows) != 5 + len(channels)
            or not all(re.fullmatch("[a-z][a-z0-9_]*", each.name) for each in channels)
            or not all(-(2**15) < each.low < each.high < 2**15 for each in channels)
        ):
            raise KheperaError(
                f"The model {self.name} passes a limit: {MAX_RING_SENSORS} ring sensors, 1 to "
                f"{MAX_FLOOR_SENSORS} floor sensors and {MAX_CHANNEL_VALUES} values in all. Other "
                "channels need new lower-case names, and ranges within 16 bits."
            )

    @property
    def ring_size(self) -> int:
        return len(self.mounts_deg)

    def nearest_sensor(self, direction_deg: float) -> int:
        apart = [abs((mount - direction_deg + 180) % 360 - 180) for mount in self.mounts_deg]
        return apart.index(min(apart))

    @property
    def central_floor_sensor(self) -> int:
        places = self.floor_sensors_mm
        return min(range(len(places)), key=lambda i: abs(places[i][1]))

    @cached_property
    def senses(self) -> dict[str, Channel]:
        """Files number them in this order."""
        top, sides = self.full_scale, ("counter_left", "counter_right")
        channels = (
            Channel("proximity", self.ring_size, 0, top, "higher is nearer"),
            Channel("light", self.ring_size, 0, top, "lower is brighter"),
            Channel("floor", len(self.floor_sensors_mm), 0, top),
            Channel("counters", 2, -(2**53), 2**53, f"{self.count_mm:.3g} mm", sides),
        )
        return {each.name: each for each in (*channels, *self.other_senses)}

    @cached_property
    def inputs(self) -> dict[str, Channel]:
        """The senses that can feed a controller."""
        return {name: each for name, each in self.senses.items() if each.high < 2**15}

    @cached_property
    def outputs(self) -> dict[str, Channel]:
        top, unit = self.max_speed, f"{self.speed_unit_mm_s:.3g} mm/s"
        speeds = Channel("speeds", 2, -top, top, unit, ("speed_left", "speed_right"))
        return {each.name: each for each in (speeds, *self.other_outputs)}

    @cached_property
    def rows(self) -> dict[str, range]:
        """Each channel's place when all values stand in one list, with the outputs first."""
        channels = self.outputs | self.senses
        ends = accumulate(each.count for each in channels.values())
        return {
            name: range(end - each.count, end)
            for (name, each), end in zip(channels.items(), ends, strict=True)
        }

    @property
    def output_count(self) -> int:
        return sum(each.count for each in self.outputs.values())

    def by_output(self, orders: tuple[int, ...]) -> dict[str, tuple[int, ...]]:
        """Orders by their channels. A channel that they do not reach is empty."""
        return {name: orders[self.rows[name].start : self.rows[name].stop] for name in self.outputs}
