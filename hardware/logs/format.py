"""What a log holds. docs/logs.md describes it."""

from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any

from msgspec import Meta, Struct, defstruct
from numpy.typing import NDArray

from khepera.models import Channel, RobotModel, robot_model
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
    task: str = ""  # the world, if it was a simulated one
    profile: Profile


TIMES = "time_s", "read_s", "applied_s"


def channels(model: RobotModel) -> dict[str, Channel]:
    return model.senses | model.outputs


@cache
def row_type(model: RobotModel) -> type[Struct]:
    """One step: when it began, what was read, and the orders that were applied."""
    fields: list[Any] = [(name, Seconds) for name in TIMES]
    fields += [(name, Values, ()) for name in channels(model)]
    return defstruct("Row", fields, omit_defaults=True, gc=False)


@dataclass(frozen=True)
class Log:
    """Each of `TIMES` and each channel is an attribute, with a row for each step.

    A channel that was not logged has no columns.
    """

    header: Header
    columns: dict[str, NDArray[Any]]

    def __getattr__(self, name: str) -> NDArray[Any]:
        try:
            return vars(self)["columns"][name]
        except KeyError:
            raise AttributeError(f"A log has no {name!r}.") from None

    def __len__(self) -> int:
        return len(self.time_s)

    @property
    def model(self) -> RobotModel:
        return robot_model(self.header.model)
