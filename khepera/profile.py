"""A profile: how one robot's sensors and wheels really respond."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from khepera.errors import KheperaError, an
from khepera.files import read_toml
from khepera.models import RobotModel, robot_model
from khepera.models.responses import Floor, Light, ProximitySensor

_PREFACE = b"""\
# One robot's profile, for the --profile option of khepera's commands. It may be edited.
# Each [[proximity]] is a sensor, in the robot's own order. Facing a wall d mm away, it reads
#   offset + max(0, 100 * gain / (d^2 + falloff_mm^2) - threshold)
# [wheels] gives each wheel's travel as a share of its order.
# A gain of 0 is a dead sensor. Bearings are anticlockwise from straight ahead.

"""


class Wheels(Struct, frozen=True, forbid_unknown_fields=True):
    """How far each wheel really takes the robot, as a share of what it was ordered to."""

    left: Annotated[float, Meta(ge=0.5, le=1.5)] = 1.0
    right: Annotated[float, Meta(ge=0.5, le=1.5)] = 1.0

    @property
    def asymmetry(self) -> float:
        """How much further the right wheel rolls, as a share."""
        return 2 * (self.right - self.left) / (self.right + self.left)


class Profile(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    version: Literal[1] = 1
    model: str
    wheel_base_mm: Annotated[float, Meta(ge=20, le=300)]
    latency_s: Annotated[float, Meta(ge=0, le=1)] = 0.0  # from a reading to the wheels' response
    motor_lag_s: Annotated[float, Meta(ge=0, le=1)] = 0.0  # its time constant, where that is known
    wheels: Wheels = Wheels()
    light: Light = Light()
    floor: Floor = Floor()
    proximity: tuple[ProximitySensor, ...]

    def __post_init__(self) -> None:
        try:
            model = robot_model(self.model)
        except KheperaError as error:  # so that the message also names the file
            raise ValueError(str(error).rstrip(".")) from None
        if len(self.proximity) != model.ring_size:
            raise ValueError(
                f"{an(self.model)} has {model.ring_size} [[proximity]] sensors, "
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
                raise ValueError(
                    f"{an(self.model)} reads at most {top}, but `{name}` has {level:g}"
                )

    def to_toml(self) -> bytes:
        return _PREFACE + msgspec.toml.encode(self)


def stated_model(name: str | None, profile: Profile | None) -> RobotModel | None:
    """The model that a user has named, by itself or through a profile."""
    if name and profile and robot_model(name).name != profile.model:
        raise KheperaError(f"The profile is for {an(profile.model)}, not a {name}. Give only one.")
    name = profile.model if profile else name
    return robot_model(name) if name else None


def load_profile(path: Path | str) -> Profile:
    profile = read_toml(Path(path), "profile", Profile)
    # The defaults are a Khepera I's. On another scale they can only mean "not measured".
    typical = robot_model(profile.model)
    light = typical.light if profile.light == Light() else profile.light
    floor = typical.floor if profile.floor == Floor() else profile.floor
    return msgspec.structs.replace(profile, light=light, floor=floor)


def nominal_profile(model: RobotModel) -> Profile:
    """A typical robot of this model."""
    sensor = msgspec.structs.asdict(model.proximity)
    bearings = model.bearings_deg or model.mounts_deg
    fields = {name: getattr(model, name) for name in ("wheel_base_mm", "light", "floor")}
    proximity = [sensor | {"bearing_deg": each} for each in bearings]
    return msgspec.convert(fields | {"model": model.name, "proximity": proximity}, Profile)
