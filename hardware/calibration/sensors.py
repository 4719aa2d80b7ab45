"""Fits the simulator's proximity sensor to readings that were taken beside a flat wall."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hardware.calibration.sam import Table
from khepera.infrared import curvature_loss, echo, place_deg
from khepera.models import RobotModel
from khepera.profile import ProximitySensor

FLAT_MM = 1e7  # the radius of a cylinder that stands for a wall
BLIND_DEG = 125  # no sensor sees a wall that is this far from its place on the rim

_IN_VIEW = 20 / 1023  # of full scale: lower readings are left out of an error
_LEAST_RESPONSE = 0.03  # of full scale
_MOST_OFF_MOUNT_DEG = 45

Array = NDArray[np.float64]


class Sweep(NamedTuple):
    """Readings of one object, a row for each place that it was seen from."""

    gap_mm: Array  # from the robot's rim
    direction_deg: Array  # to its nearest point, anticlockwise from straight ahead
    readings: Array

    @classmethod
    def of(cls, table: Table) -> Sweep:
        gaps, directions = np.meshgrid(table.gaps_mm, table.directions_deg, indexing="ij")
        return cls(gaps.ravel(), directions.ravel(), table.readings.reshape(gaps.size, -1))


def turn_between(from_deg: ArrayLike, to_deg: ArrayLike) -> Array:
    """The shorter way round, from -180 to 180."""
    return (np.subtract(to_deg, from_deg) + 180) % 360 - 180


def predicted(
    model: RobotModel,
    index: int,
    sensor: ProximitySensor,
    gap_mm: ArrayLike,
    direction_deg: ArrayLike,
    radius_mm: float = FLAT_MM,
    reflectance: float = 1.0,
) -> Array:
    """What the simulator has this sensor read of a wall or a cylinder, before noise."""
    place = model.radius_mm * _unit(place_deg(model.mounts_deg[index], sensor.bearing_deg))
    to_centre = np.add(gap_mm, model.radius_mm + radius_mm) * _unit(direction_deg) - place
    distance = np.abs(to_centre) - radius_mm
    facing = np.maximum((to_centre / _unit(sensor.bearing_deg)).real / np.abs(to_centre), 0)
    returned = echo(distance, facing, sensor.falloff_mm) * curvature_loss(distance, radius_mm)
    signal = np.maximum(sensor.gain * reflectance * returned - sensor.threshold, 0)
    return np.minimum(sensor.offset + signal, model.full_scale)


def _unit(angle_deg: ArrayLike) -> NDArray[np.complex128]:
    return np.exp(1j * np.radians(angle_deg))


def error(model: RobotModel, readings: ArrayLike, predictions: ArrayLike) -> float:
    """The RMS error as a share of full scale, where the data or the model sees something."""
    in_view = np.maximum(readings, predictions) > _IN_VIEW * model.full_scale
    errors = np.subtract(readings, predictions)[in_view] / model.full_scale
    return float(np.sqrt(np.mean(errors**2))) if errors.size else 0.0


def idle_readings(model: RobotModel, index: int, sweep: Sweep) -> Array:
    """Those that a sensor gave with its back to the object."""
    away = np.abs(turn_between(model.mounts_deg[index], sweep.direction_deg)) > BLIND_DEG
    return sweep.readings[away, index]


def fit_sensor(
    model: RobotModel, index: int, sweep: Sweep, radius_mm: float = FLAT_MM
) -> ProximitySensor:
    """Offset and noise are measured; the other four are least squares. No response is gain 0."""
    from scipy.optimize import least_squares

    idle, readings = idle_readings(model, index, sweep), sweep.readings[:, index]
    offset, noise, mount_deg = float(idle.mean()), float(idle.std()), model.mounts_deg[index]

    def sensor(numbers: ArrayLike) -> ProximitySensor:
        gain, falloff_mm, threshold, bearing_deg = np.asarray(numbers).tolist()
        return ProximitySensor(offset, gain, falloff_mm, threshold, bearing_deg, noise)

    response = np.quantile(readings, 0.99) - offset
    if response < max(4 * noise, _LEAST_RESPONSE * model.full_scale):
        return sensor([0, 1, 0, mount_deg])

    def misfit(numbers: Array) -> Array:
        return predicted(model, index, sensor(numbers), *sweep[:2], radius_mm) - readings

    # Start from a sensor that loses the wall about where this one did.
    halfway_mm = np.quantile(sweep.gap_mm[readings > offset + response / 2], 0.95) + 1
    gain = min(response / 2 / echo(halfway_mm, 1, 3), 1e5)
    bounds = (
        [0, 1, 0, mount_deg - _MOST_OFF_MOUNT_DEG],
        [1e6, 1000, 4095, mount_deg + _MOST_OFF_MOUNT_DEG],
    )
    found = least_squares(
        misfit, [gain, 3, 10, mount_deg], bounds=bounds, x_scale=[gain, 10, 300, 20], ftol=1e-6
    )
    return sensor(found.x)
