"""How noisy the simulated robot is, and how much it differs from one episode to the next."""

from dataclasses import dataclass, replace
from enum import Enum

Range = tuple[float, float]

TYPICAL_OFFSET = 40  # counts; a Khepera II's


class Infrared(Enum):
    FITTED = "fitted"  # the profile's sensors, with the formula of `khepera.infrared`
    SIMULATOR_2 = "simulator 2"  # the 15 test points of Khepera Simulator 2.0
    LINEAR = "linear"  # full scale at contact, falling to 0 at 50 mm along the sensor's axis


@dataclass(frozen=True)
class Variation:
    """Ranges that are drawn from once an episode. The defaults change nothing."""

    gain: Range = (1, 1)  # a factor, for each sensor
    offset: Range = (0, 0)  # in units of the sensor's own offset, or TYPICAL_OFFSET if less
    dead_zone: Range = (0, 0)  # of full scale, added to each sensor's threshold
    bearing_deg: Range = (0, 0)
    reflectance: Range = (1, 1)  # a factor on the walls' own
    disc_reflectance: Range = (1, 1)  # and on that of cylinders and boxes
    narrowing: Range = (0, 0)  # of the beam, for those: the cosine at which they are lost
    light_gain: Range = (1, 1)
    bounced_light: Range = (0, 0)  # the share of the lamps' light that comes from everywhere
    friction: Range = (1, 1)  # a factor on the world's
    stall: Range = (0, 0)  # at 1, wheels that a wall holds back steer only if one reverses
    wheel_gain: Range = (1, 1)  # for each wheel: asymmetry and slip
    wheel_base: Range = (1, 1)
    motor_lag_s: Range = (0, 0)
    latency_s: Range = (0, 0)  # added to the profile's


@dataclass(frozen=True)
class Conditions:
    """Noise is uniform and drawn each step; the figures are its half-widths."""

    name: str
    infrared: Infrared = Infrared.FITTED
    proximity_noise: float = 0.06  # of the echo; of full scale for the linear model
    light_noise: float = 0.05  # of the reading
    floor_noise: float = 0.05  # of the reading
    wheel_noise: float = 0.05  # of each wheel's speed
    travel_noise: float = 0.0  # of the step along x, and along y
    turn_noise: float = 0.0
    wheel_base_mm: float | None = None  # in place of the profile's
    contact_lever: float = 1.0  # of a body's radius. At 0, friction turns and drags nothing
    contact_tries: int = 3  # to push a body clear. After them, its move is refused
    variation: Variation = Variation()


# No robot answers at once, and a score can turn on that. These are a step's time on the cable at
# 38400 baud, and a guess. A profile's own latency replaces both.
TYPICAL_ROBOT = Variation(latency_s=(0.012, 0.012), motor_lag_s=(0.02, 0.02))
NOMINAL = Conditions("nominal", variation=TYPICAL_ROBOT)

# Gain, offset and bearing span the fits to one Khepera I and to five days of a Khepera II. A
# recorded small cylinder has a reflectance of about 1.6, four labs tuned these wheel bases, and a
# Khepera IV with students' gains has this lag. No recording gives the other ranges: so friction
# runs from gliding along a wall to sticking on it.
ANY_ROBOT = Variation(
    gain=(0.6, 1.4),
    offset=(-1, 3.2),
    dead_zone=(0, 0.03),
    bearing_deg=(-6, 6),
    reflectance=(0.8, 1.2),
    disc_reflectance=(0.8, 1.8),
    narrowing=(0, 0.6),
    light_gain=(0.9, 1.1),
    bounced_light=(0, 0.1),
    friction=(0, 4),
    stall=(0, 1),
    wheel_gain=(0.95, 1.01),
    wheel_base=(0.97, 1.03),
    motor_lag_s=(0, 0.2),
    latency_s=(0, 0.0625),
)
VARIED = Conditions("varied", variation=ANY_ROBOT)

# A calibrated robot's sensors still drift, about as the Khepera II's did daily. Its profile
# already holds its wheel base, and a latency that includes the motors' lag.
ONE_ROBOT = replace(
    ANY_ROBOT,
    gain=(0.8, 1.25),
    offset=(-0.9, 0.9),
    dead_zone=(0, 0.01),
    bearing_deg=(-2, 2),
    wheel_base=(0.99, 1.01),
    motor_lag_s=(0, 0.02),
    latency_s=(0, 0.02),
)
WITH_A_PROFILE = (ANY_ROBOT, ONE_ROBOT), (TYPICAL_ROBOT, Variation())
