"""A profile: how one robot's sensors and wheels really respond."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from khepera.files import read_toml
from khepera.models import RobotModel, robot_model

Counts = Annotated[float, Meta(ge=0, le=4095)]
Reading = Annotated[int, Meta(ge=0, le=4095)]

_PREFACE = b"""\
# One robot's profile, for the --profile option of khepera's commands. It may be edited.
# Each [[proximity]] is a sensor, in the robot's own order. Facing a wall d mm away, it reads
#   offset + max(0, 100 * gain / (d^2 + falloff_mm^2) - threshold)
# A gain of 0 is a dead sensor. Bearings are anticlockwise from straight ahead.

"""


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
        model = robot_model(self.model)
        if len(self.proximity) != model.ring_size:
            raise ValueError(
                f"a {self.model} has {model.ring_size} [[proximity]] sensors, "
                f"not {len(self.proximity)}"
            )
        top = model.full_scale + model.reading_step - 1
        levels = {
            "light": max(self.light.dark, self.light.bright),
            "floor": max(self.floor.white, self.floor.black),
            "offset": max(sensor.offset for sensor in self.proximity),
        }
        for name, level in levels.items():
            if level > top:
                raise ValueError(f"a {self.model} reads at most {top}, but `{name}` has {level:g}")

    def to_toml(self) -> bytes:
        return _PREFACE + msgspec.toml.encode(self)


def load_profile(path: Path | str) -> Profile:
    profile = read_toml(Path(path), "profile", Profile)
    # The defaults are a Khepera I's. On another scale they can only mean "not measured".
    typical = nominal_profile(robot_model(profile.model))
    light = typical.light if profile.light == Light() else profile.light
    floor = typical.floor if profile.floor == Floor() else profile.floor
    return msgspec.structs.replace(profile, light=light, floor=floor)


# I and II: medians of fits to real recordings (docs/transfer.md gives the method and credit).
# III and IV: fits to published response tables.
_TYPICAL_SENSOR = {
    "khepera1": ProximitySensor(3, 5500, 1.0, 375, 0, 3),
    "khepera2": ProximitySensor(40, 960, 1.0, 0, 0, 5),
    "khepera3": ProximitySensor(15, 13600, 13.6, 94, 0, 10),
    "khepera4": ProximitySensor(112, 10700, 1.0, 0, 0, 10),
}
# K-Team's test program gives the IV's light: 0 is bright, and full scale is dark. The III's is
# taken to run the same way over its 12 bits, and its floor to fill as much of them.
_TYPICAL_LEVELS: dict[str, dict[str, object]] = {
    "khepera3": {"light": Light(4095, 0), "floor": Floor(3600, 400)},
    "khepera4": {"light": Light(1023, 0)},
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
    return msgspec.convert(fields | _TYPICAL_LEVELS.get(model.name, {}), Profile)
