"""What a log holds. docs/logs.md describes it."""

from typing import Annotated

from msgspec import Meta, Struct

from khepera.models import RobotModel
from khepera.profile import Profile

VERSION = 1
TOPIC = "/khepera/sample"
HEADER_NAME = "khepera"

Seconds = Annotated[float, Meta(ge=0, le=1e9)]
Values = tuple[Annotated[int, Meta(ge=-(2**53), le=2**53)], ...]


class Header(Struct, frozen=True, kw_only=True):
    version: int = VERSION
    command: str  # run, teleop, record or replay
    started: str  # ISO 8601
    model: str
    firmware: str
    port: str
    baud: int
    period_s: Seconds  # 0 is as fast as the link allows
    max_speed: int  # the gate's limit
    controller: str = ""
    task: str = ""  # the world, if the robot was a mock
    profile: Profile


class Row(Struct, omit_defaults=True, gc=False):
    """One step: when it began, what was read, and the wheel speeds that were applied."""

    time_s: Seconds
    read_s: Seconds
    applied_s: Seconds
    proximity: Values = ()
    light: Values = ()
    floor: Values = ()
    counters: Values = ()
    speeds: Values = ()


TIMES, GROUPS = Row.__struct_fields__[:3], Row.__struct_fields__[3:]


def widths(model: RobotModel) -> dict[str, int]:
    """How many values each group has."""
    sizes = model.ring_size, model.ring_size, len(model.floor_sensors_mm), 2, 2
    return dict(zip(GROUPS, sizes, strict=True))


def column_names(group: str, width: int) -> list[str]:
    if group in ("counters", "speeds"):
        return [f"{group.removesuffix('s')}_{side}" for side in ("left", "right")[:width]]
    return [f"{group}_{index}" for index in range(width)]
