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
    bearing_deg: Range = (0, 0)
    reflectance: Range = (1, 1)  # for the walls, and again for the discs
    light_gain: Range = (1, 1)
    wheel_gain: Range = (1, 1)  # for each wheel: asymmetry and slip
    wheel_base: Range = (1, 1)
    motor_lag_s: Range = (0, 0)
    latency_s: Range = (0, 0)  # added to the profile's; at most one control period takes effect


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
    variation: Variation = Variation()


NOMINAL = Conditions("nominal")

# Gain, offset and bearing span the fits to one Khepera I and to three days of a Khepera II, and
# the wheel base spans what four labs tuned. No recording gives the other ranges.
ANY_ROBOT = Variation(
    gain=(0.65, 1.35),
    offset=(-1, 2.5),
    bearing_deg=(-6, 6),
    reflectance=(0.8, 1.2),
    light_gain=(0.9, 1.1),
    wheel_gain=(0.95, 1.01),
    wheel_base=(0.97, 1.03),
    motor_lag_s=(0, 0.05),
    latency_s=(0, 0.0625),
)
VARIED = Conditions("varied", variation=ANY_ROBOT)

# A calibrated robot's sensors still drift, about as the Khepera II's did daily. Its profile
# already holds its wheel base, and a latency that includes the motors' lag.
ONE_ROBOT = replace(
    ANY_ROBOT,
    gain=(0.8, 1.25),
    offset=(-0.5, 0.5),
    bearing_deg=(-2, 2),
    wheel_base=(0.99, 1.01),
    motor_lag_s=(0, 0.02),
    latency_s=(0, 0.02),
)
