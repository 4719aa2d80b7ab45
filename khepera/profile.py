"""A profile: how one robot's sensors and wheels really respond."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from khepera.files import read_toml
from khepera.models import RobotModel, robot_model

Counts = Annotated[float, Meta(ge=0, le=4095)]
Reading = Annotated[int, Meta(ge=0, le=4095)]


class ProximitySensor(Struct, frozen=True, forbid_unknown_fields=True):
    """reading = offset + max(0, gain * echo - threshold), with the echo of `khepera.infrared`."""

    offset: Counts
    gain: Annotated[float, Meta(ge=0, le=1e6)]  # 0 is a dead sensor
    falloff_mm: Annotated[float, Meta(ge=0.1, le=1000)]
    threshold: Counts
    bearing_deg: Annotated[float, Meta(ge=-360, le=360)]
    noise: Counts  # standard deviation with nothing in view


class Light(Struct, frozen=True, forbid_unknown_fields=True):
    """Ambient readings facing away from a lamp and facing it."""

    dark: Reading = 500
    bright: Reading = 50

    def __post_init__(self) -> None:
        if self.dark == self.bright:
            raise ValueError("dark and bright must differ")


class Floor(Struct, frozen=True, forbid_unknown_fields=True):
    """Floor readings over white and over black, which set both polarity and threshold."""

    white: Reading = 900
    black: Reading = 100
    channel: Annotated[int, Meta(ge=0, le=5)] = 3  # the analog input, on a Khepera I or II

    def __post_init__(self) -> None:
        if self.white == self.black:
            raise ValueError("white and black must differ")


class Profile(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    version: Literal[1] = 1
    model: Literal["khepera1", "khepera2", "khepera3", "khepera4"]
    wheel_base_mm: Annotated[float, Meta(ge=20, le=300)]
    latency_s: Annotated[float, Meta(ge=0, le=1)] = 0.0  # from a reading to the wheels' response
    light: Light = Light()
    floor: Floor = Floor()
    proximity: tuple[ProximitySensor, ...]

    def __post_init__(self) -> None:
        needed = robot_model(self.model).ring_size
        if len(self.proximity) != needed:
            raise ValueError(
                f"a {self.model} has {needed} [[proximity]] sensors, not {len(self.proximity)}"
            )

    def to_toml(self) -> bytes:
        return msgspec.toml.encode(self)


def load_profile(path: Path | str) -> Profile:
    return read_toml(Path(path), "profile", Profile)


# I and II: medians of fits to real recordings (docs/simulator.md gives the method and credit).
# III and IV: fits to published response tables.
_TYPICAL_SENSOR = {
    "khepera1": ProximitySensor(3, 5500, 1.0, 375, 0, 3),
    "khepera2": ProximitySensor(40, 960, 1.0, 0, 0, 5),
    "khepera3": ProximitySensor(15, 13600, 13.6, 94, 0, 10),
    "khepera4": ProximitySensor(112, 10700, 1.0, 0, 0, 10),
}
_RECORDED_BEARINGS_DEG = (74, 44, 11, -11, -44, -74, -171, 171)  # a Khepera I's, made symmetric


def nominal_profile(model: RobotModel) -> Profile:
    """A typical robot of this model."""
    classic = model.layout == "Khepera I/II"
    sensor = _TYPICAL_SENSOR[model.name]
    bearings = _RECORDED_BEARINGS_DEG if classic else model.mounts_deg
    fields = {
        "model": model.name,
        "wheel_base_mm": model.wheel_base_mm,
        "proximity": [msgspec.structs.asdict(sensor) | {"bearing_deg": b} for b in bearings],
    }
    return msgspec.convert(fields, Profile)
