"""What has been recorded or published about each robot. docs/second-world.md gives the credit.

The tables are keyed by the parts of a model's record that they describe. So a model that borrows
another's sensors or body also gets its figures.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khepera.models import EPUCK, KHEPERA1, KHEPERA2, KHEPERA3, KHEPERA4, RobotModel
from khepera.models.responses import ProximitySensor

CURVE_STEP_MM = 0.25
_GAPS_MM = np.arange(0, 300, CURVE_STEP_MM)
_NEAR_FIELD_MM = 5  # about a sensor's size, which keeps a power law finite at contact

# Readings by the gap in mm to a white wall, head-on. Each table ends at its idle level.
# fmt: off
_HEAD_ON: dict[ProximitySensor, dict[float, int]] = {
    # The median of a recorded robot's eight sensors.
    KHEPERA1.proximity: {
        19: 1017, 21: 781, 23: 575, 25: 400, 27: 267, 29: 233, 31: 126, 33: 51, 35: 30, 37: 9,
        39: 3,
    },
    # The same, over three days.
    KHEPERA2.proximity: {
        10: 1020, 20: 274, 30: 150, 40: 104, 50: 92, 60: 76, 70: 72, 80: 72, 90: 68,
    },
    # These three are Webots'. It says that the III's was measured.
    KHEPERA3.proximity: {
        9: 3947, 13.5: 3561, 18: 2645, 22.5: 1945, 27: 1426, 31.5: 1093, 36: 841, 40.5: 653,
        49.5: 420, 58.5: 284, 67.5: 193, 76.5: 138, 85.5: 101, 94.5: 78, 103.5: 60, 153: 23,
        252: 11,
    },
    KHEPERA4.proximity: {
        30: 990, 40: 800, 50: 500, 60: 400, 70: 350, 80: 280, 90: 250, 100: 220, 150: 180,
        200: 120,
    },
    EPUCK.proximity: {
        0: 4095, 5: 2133, 10: 1466, 15: 601, 20: 384, 30: 235, 40: 158, 50: 120, 60: 104, 70: 67,
    },
}
# fmt: on


class Body(NamedTuple):
    mass_g: float
    wheel_radius_mm: float


_KHEPERA2_BODY = Body(80, 7.5)
_BODIES = {
    (model.radius_mm, model.wheel_base_mm): body
    for model, body in (
        (KHEPERA1, Body(70, 7.5)),
        (KHEPERA2, _KHEPERA2_BODY),
        (KHEPERA3, Body(690, 20.5)),
        (KHEPERA4, Body(566, 21)),
    )
}


def body_of(model: RobotModel) -> Body:
    """Any other robot is a Khepera II, scaled. Forces go by weight, so little hangs on this."""
    scale, (mass_g, wheel_mm) = model.radius_mm / KHEPERA2.radius_mm, _KHEPERA2_BODY
    scaled = Body(mass_g * scale**3, wheel_mm * scale)
    return _BODIES.get((model.radius_mm, model.wheel_base_mm), scaled)


def recorded_curve(sensor: ProximitySensor) -> NDArray[np.float64] | None:
    """Counts above idle at each CURVE_STEP_MM from a wall, if there is a table for this sensor."""
    if sensor not in _HEAD_ON:
        return None
    gaps, readings = np.array([*_HEAD_ON[sensor].items()], float).T
    known, wanted = np.log(gaps + _NEAR_FIELD_MM), np.log(_GAPS_MM + _NEAR_FIELD_MM)
    logs = np.interp(wanted, known, np.log1p(readings - readings[-1]))
    # Each table starts where its sensor saturates. The echo goes on growing as an inverse square,
    # so that a near thing need not fill the whole fan to saturate it.
    return np.expm1(logs + 2 * np.maximum(known[0] - wanted, 0))


def stated_curve(sensor: ProximitySensor) -> NDArray[np.float64]:
    """The same, as the head of a profile's file states it."""
    echo = 100 * sensor.gain / (_GAPS_MM**2 + sensor.falloff_mm**2)
    return np.maximum(echo - sensor.threshold, 0)
