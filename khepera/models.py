"""The four Khepera models. Angles are anticlockwise from straight ahead; x forward, y left."""

from dataclasses import dataclass, replace

from khepera.errors import lookup

MAX_RING_SENSORS = 9
MAX_FLOOR_SENSORS = 4


@dataclass(frozen=True)
class RobotModel:
    name: str
    layout: str  # models of one layout have the same sensors in the same order, and the same units
    radius_mm: float
    wheel_base_mm: float
    speed_unit_mm_s: float
    max_speed: int
    count_mm: float  # wheel travel for one step of its counter
    full_scale: int  # the highest reading
    reading_step: int  # proximity readings are multiples of this
    mounts_deg: tuple[float, ...]  # where each sensor of the ring sits on the rim
    floor_sensors_mm: tuple[tuple[float, float], ...]

    @property
    def ring_size(self) -> int:
        return len(self.mounts_deg)


# Units: K-Team's toolbox and several clients. Mounts: the Player driver's sensor positions.
KHEPERA1 = RobotModel(
    name="khepera1",
    layout="Khepera I/II",
    radius_mm=27.5,
    wheel_base_mm=52.5,
    speed_unit_mm_s=8.0,
    max_speed=127,
    count_mm=0.08,
    full_scale=1023,
    reading_step=1,
    mounts_deg=(67, 42, 13, -13, -42, -67, -157, 157),
    floor_sensors_mm=((0, 0),),  # an add-on, read through an analog channel
)

# A real Khepera II's recorded readings are all multiples of 4.
KHEPERA2 = replace(
    KHEPERA1,
    name="khepera2",
    radius_mm=35.0,
    full_scale=1020,
    reading_step=4,
    mounts_deg=(59, 45, 17, -17, -45, -59, -159, 159),
)

# Units: the manual, for firmware 3.0 and later. Body and sensor places: simulators' models.
KHEPERA3 = RobotModel(
    name="khepera3",
    layout="Khepera III",
    radius_mm=64.0,
    wheel_base_mm=88.41,
    speed_unit_mm_s=1 / 218.72,
    max_speed=43000,
    count_mm=0.031,
    full_scale=4095,
    reading_step=1,
    mounts_deg=(128, 75, 43, 13, -13, -43, -75, -128, 180),
    floor_sensors_mm=((60, -10), (60, 10)),
)

# Units and the ring: the manual. Ground sensor places: a simulator's model.
KHEPERA4 = RobotModel(
    name="khepera4",
    layout="Khepera IV",
    radius_mm=70.4,
    wheel_base_mm=105.4,
    speed_unit_mm_s=0.678181,
    max_speed=1200,
    count_mm=1 / 147.453,
    full_scale=1023,
    reading_step=1,
    mounts_deg=(135, 90, 45, 0, -45, -90, -135, 180),
    floor_sensors_mm=((20, 58.5), (62, 10), (62, -10), (20, -58.5)),
)

MODELS = {model.name: model for model in (KHEPERA1, KHEPERA2, KHEPERA3, KHEPERA4)}


def robot_model(name: str) -> RobotModel:
    return lookup("robot model", name, MODELS)
