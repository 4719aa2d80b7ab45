"""What a log holds. docs/logs.md describes it."""

from msgspec import Struct

from khepera.profile import Profile

VERSION = 1
TOPIC = "/khepera/sample"
HEADER_NAME = "khepera"


class Header(Struct, frozen=True, kw_only=True):
    version: int = VERSION
    command: str  # run, teleop, record or replay
    started: str  # ISO 8601
    model: str
    firmware: str
    port: str
    baud: int
    period_s: float  # 0 is as fast as the link allows
    max_speed: int  # the gate's limit
    controller: str = ""
    profile: Profile


class Row(Struct, omit_defaults=True, gc=False):
    """One message. Its fields are those of `hardware.loop.Sample`, made flat."""

    time_s: float
    applied_s: float
    proximity: tuple[int, ...] = ()
    light: tuple[int, ...] = ()
    floor: tuple[int, ...] = ()
    counters: tuple[int, ...] = ()
    speeds: tuple[int, ...] = ()


GROUPS = Row.__struct_fields__[2:]
