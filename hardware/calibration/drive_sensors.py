"""Fits each proximity sensor to its readings along a known path."""

from collections.abc import Sequence

import numpy as np
from msgspec import structs
from numpy.typing import NDArray
from scipy.optimize import least_squares

from khepera.models import robot_model
from khepera.profile import Profile, ProximitySensor
from sim.engine.setup import place_sensor, point_sensor
from sim.simulation import Simulation
from sim.task import Task
from sim.tracking.drive import Array
from sim.tracking.particles import contrast, expected_readings, faint_levels, quiet_simulation
from sim.tracking.smoother import LOST_MISFIT, Track, running_mean

# The logarithm of the gain, the bearing, the threshold and the falloff: how far each may be
# expected to lie from the first guess, and the step that its slope is taken over.
_SPREADS = np.array([0.7, 15.0, 0.03, 4.0])  # the threshold's is a share of full scale
_STEP = 0.05  # of those
_TYPICAL_CONTRAST = 0.1
_ALIKE_STEPS = 10  # so many readings in a row share their errors, and count as one
_SURE = 0.3  # of a spread: a larger standard error leaves the figure undetermined
_NEAR = 0.08  # of full scale, above idle
_LEAST_NEAR_STEPS = 10


def with_idle_levels(profile: Profile, readings: NDArray) -> Profile:
    """Every sensor faces open floor for some of a drive, so its lowest readings are idle ones."""
    full_scale, sensors = robot_model(profile.model).full_scale, []
    for sensor, own in zip(profile.proximity, readings.T, strict=True):
        low = own <= np.quantile(own, 0.3) + 0.02 * full_scale
        changes = np.diff(own)[low[1:] & low[:-1]]
        noise = float(changes.std() / np.sqrt(2)) if changes.size else sensor.noise
        offset = float(min(np.quantile(own, 0.05) + 1.2 * noise, np.median(own)))
        sensors.append(structs.replace(sensor, offset=round(offset, 1), noise=round(noise, 1)))
    return structs.replace(profile, proximity=tuple(sensors))


def fit_sensors(
    task: Task, readings: NDArray, tracks: Sequence[Track]
) -> tuple[Profile, list[str]]:
    """Starts from the task's profile. Also gives what could not be determined."""
    sound = np.concatenate([running_mean(each.misfit) < LOST_MISFIT for each in tracks])
    poses = np.vstack([each.poses for each in tracks])[sound]
    things, readings = np.vstack([each.things for each in tracks])[sound], readings[sound]
    simulation, sensors, unknown = quiet_simulation(task), [], []
    simulation.block.reading_step[0] = 2.0**-8  # whole counts would hide the slopes
    for index, guess in enumerate(task.robot_profile.proximity):
        sensor, doubt = _fitted(simulation, index, guess, (poses, things), readings[:, index])
        sensors.append(sensor)
        unknown += [f"sensor {index}{doubt}"] if doubt is not None else []
    return structs.replace(task.robot_profile, proximity=tuple(sensors)), unknown


def _fitted(
    simulation: Simulation,
    index: int,
    guess: ProximitySensor,
    path: tuple[Array, Array],
    readings: NDArray,
) -> tuple[ProximitySensor, str | None]:
    block, full_scale = simulation.block, simulation.task.model.full_scale
    seen, spreads = np.maximum(readings - guess.offset, 0), _SPREADS * (1, 1, full_scale, 1)

    faint = faint_levels(simulation.task)[index]

    def shifted(shifts: Array) -> ProximitySensor:
        gain, bearing_deg, threshold, falloff_mm = (shifts * spreads).tolist()
        return structs.replace(
            guess,
            gain=min(guess.gain * float(np.exp(gain)), 1e6),
            bearing_deg=guess.bearing_deg + bearing_deg,
            threshold=min(max(guess.threshold + threshold, 0), full_scale),
            falloff_mm=max(guess.falloff_mm + falloff_mm, 1),
        )

    def echoes(sensor: ProximitySensor) -> Array:
        block.gain[index], block.threshold[index] = sensor.gain, sensor.threshold
        block.falloff[index] = sensor.falloff_mm
        point_sensor(block, index, sensor.bearing_deg)
        place_sensor(block, simulation.task.model, index, sensor.bearing_deg)
        return np.maximum(expected_readings(simulation, *path)[:, index] - guess.offset, 0)

    def misfit(shifts: Array) -> Array:
        errors = contrast(seen, echoes(shifted(shifts)), faint) / _TYPICAL_CONTRAST
        softened = errors / (1 + errors**2 / 4) ** 0.25
        return np.concatenate([softened / np.sqrt(_ALIKE_STEPS), shifts])

    def slopes(shifts: Array) -> Array:
        here = misfit(shifts)
        return np.column_stack(
            [(misfit(shifts + step) - here) / _STEP for step in _STEP * np.eye(4)]
        )

    should_see = np.sum(echoes(guess) > _NEAR * full_scale)
    if max(should_see, np.sum(seen > _NEAR * full_scale)) < _LEAST_NEAR_STEPS:
        return guess, ""
    if seen.max() < _NEAR * full_scale / 4:
        return structs.replace(guess, gain=0.0), None
    fit = least_squares(misfit, np.zeros(4), slopes, max_nfev=10, ftol=1e-3)
    errors, shifts = np.sqrt(np.diag(np.linalg.inv(fit.jac.T @ fit.jac))), fit.x.copy()
    if errors[0] > _SURE:
        return guess, ""
    shifts[1] *= errors[1] <= _SURE
    numbers = (round(each, 1) for each in structs.astuple(shifted(shifts)))
    return ProximitySensor(*numbers), None if errors[1] <= _SURE else "'s bearing"
