"""A profile from readings beside a flat wall: a robot's own, or those of a .sam table."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import asdict, replace
from numpy.typing import NDArray

from hardware.calibration.manoeuvre import Leg, perform, size_of
from hardware.calibration.sam import model_of, read_sam, require_its_layout
from hardware.calibration.sensors import (
    FLAT_MM,
    Sweep,
    error,
    fit_sensor,
    predicted,
    turn_between,
)
from hardware.calibration.wheels import counters_at, steady, wheel_response
from hardware.logs.format import Log
from hardware.odometry import dead_reckon
from khepera.errors import KheperaError
from khepera.models import RobotModel
from khepera.profile import Profile, ProximitySensor, nominal_profile
from khepera.robot import Robot, Sense

# Each gap in mm, and the marks in whole turns to spin to there. Going twice round shows the
# wheel base; coming back shows how stale a reading is, and unwinds the cable.
_STATIONS = ((8, (2, 0)), (13, (1,)), (18, (0,)), (24, (1,)), (30, (0,)), (38, (1,)))

_WHEEL_BASES = np.linspace(0.8, 1.2, 41)  # to try, as factors of the nominal one
_HARMONICS = np.arange(1, 13)
_ASKEW_ROUNDS = 6
_CYLINDER_MM = 50  # one of this radius fits Evorobot's round.sam and small.sam better than a wall
_LAMP_FALLOFF_MM = 50  # a wall's table fits with under 10, and light.sam with over 100

# What a good measurement shows. Readings and errors are shares of full scale.
_LEAST_AT_WALL = 0.5  # a recorded II's front sensors read over 0.9, and under 0.4 at 10 mm more
_LEAST_REPEAT = 0.85  # of the readings' variance, from one turn to the next
_LEAST_STEADY = 0.6  # of the steps
_MOST_ASKEW_DEG = 30
_MOST_IDLE_NOISE = 0.02
_MOST_ERROR, _MOST_ERROR_OF_ONE = 0.12, 0.2

_SET_UP = (
    "Set the robot's nose against a flat, pale wall at least 30 cm long, with nothing else "
    "within 20 cm, and try again."
)


class Calibration(NamedTuple):
    profile: Profile
    sweep: Sweep
    errors: tuple[float, ...]  # of each sensor's fit, as `sensors.error` gives them

    @property
    def dead_sensors(self) -> list[int]:
        return [i for i, sensor in enumerate(self.profile.proximity) if not sensor.gain]


def measure_wall(robot: Robot) -> Calibration:
    """The robot must start with its nose against the wall. It backs off and spins for a minute."""
    _require_wall(robot)
    size = size_of(robot.model)
    legs = [
        leg
        for gap_mm, marks in _STATIONS
        for leg in (Leg(back_mm=gap_mm * size), *(Leg(turn=2 * math.pi * n) for n in marks))
    ]
    log = perform(robot, legs, Sense.PROXIMITY)
    model = robot.model if robot.model_known else model_of(log.proximity)
    first_spin, timely = _first_spin(log), steady(log)
    if timely.mean() < _LEAST_STEADY:
        raise KheperaError(
            f"Faults on the link upset the timing of {1 - timely.mean():.0%} of the readings. "
            "Check the cable with `khepera doctor`, and try again."
        )
    wheel_base_mm, stale_s = _repeat_of_spin(log, first_spin & timely, model)
    used = timely & (~first_spin | (np.arange(len(log)) % 4 == 0))  # so that each gap counts alike
    counters = counters_at(log, log.time_s - stale_s)
    poses = dead_reckon(counters, model.count_mm, wheel_base_mm)[used]
    readings = log.proximity[used].astype(float)

    def sweep(wall_deg: float) -> Sweep:
        wall = math.radians(wall_deg)
        gap_mm = np.maximum(-poses[:, 0] * math.cos(wall) - poses[:, 1] * math.sin(wall), 0)
        return Sweep(gap_mm, wall_deg - np.degrees(poses[:, 2]), readings)

    askew_deg = _askew_deg(model, sweep)
    result = _calibration(model, sweep(askew_deg), _SET_UP)
    if abs(askew_deg) > _MOST_ASKEW_DEG:
        raise KheperaError(f"The robot began {abs(askew_deg):.0f} degrees askew. {_SET_UP}")
    _require_flat(model, result, _SET_UP)
    # Asking for the counters takes as long as an order does, so this is a step without them.
    response = wheel_response(log)
    assert response
    latency_s = float(np.median(log.read_s - log.time_s)) + max(stale_s, 0) + response.delay_s
    profile = replace(
        result.profile, wheel_base_mm=round(wheel_base_mm, 2), latency_s=round(min(latency_s, 1), 3)
    )
    return result._replace(profile=profile)


def import_table(path: Path | str, model: RobotModel | None = None) -> Calibration:
    """A table says nothing of wheels, light or floor, so those stay a typical robot's."""
    sweep = Sweep.of(read_sam(path))
    require_its_layout(model := model or model_of(sweep.readings))
    advice = "Give the table of a flat wall, which Evorobot calls wall.sam."
    result = _calibration(model, sweep, advice)
    if np.median([sensor.falloff_mm for sensor in result.profile.proximity]) > _LAMP_FALLOFF_MM:
        raise KheperaError(f"{path} looks more like a lamp's table than a wall's. {advice}")
    _require_flat(model, result, advice)
    return result


def _require_flat(model: RobotModel, result: Calibration, advice: str) -> None:
    if not model.fitted_at_a_wall:  # narrow readings could be its sensors' own
        return
    if np.mean(_fits(model, result.sweep, _CYLINDER_MM)[1]) < np.mean(result.errors):
        raise KheperaError(f"The readings look more like a cylinder's than a wall's. {advice}")


def _require_wall(robot: Robot) -> None:
    """Before any move: backing off is safe only if the wall is in front, and not behind."""
    readings = np.median([robot.read({Sense.PROXIMITY}).proximity for _ in range(5)], axis=0)
    off_ahead_deg, near = np.abs(robot.model.mounts_deg), _LEAST_AT_WALL * robot.model.full_scale
    front, rear = (
        readings[off_ahead_deg <= 45].max(),
        readings[off_ahead_deg >= min(150, off_ahead_deg.max())].min(),
    )
    if front < near:
        raise KheperaError(
            f"The robot sees no wall at its nose: its front sensors read at most {front:.0f} of "
            f"{robot.model.full_scale}. {_SET_UP}"
        )
    if rear > front / 2:
        raise KheperaError(f"Something is close behind the robot, so it cannot back off. {_SET_UP}")


def _first_spin(log: Log) -> NDArray[np.bool_]:
    spinning = log.speeds[:, 0] * log.speeds[:, 1] < 0
    backing_again = (log.speeds.max(axis=1) < 0) & np.maximum.accumulate(spinning)
    return spinning & ~np.maximum.accumulate(backing_again)


def _repeat_of_spin(log: Log, steps: NDArray[np.bool_], model: RobotModel) -> tuple[float, float]:
    """The wheel base and the readings' age with which every pass of the first spin agrees best.

    This needs no model of a sensor: any smooth function of the heading will do.
    """
    from scipy.optimize import minimize

    readings = log.proximity[steps] - log.proximity[steps].mean(axis=0)
    readings /= np.maximum(readings.std(axis=0), _MOST_IDLE_NOISE * model.full_scale)

    def unexplained(wheel_base_mm: float, stale_s: float) -> NDArray[np.float64]:
        left, right = counters_at(log, log.time_s - stale_s)[steps].T
        phases = np.outer((right - left) * model.count_mm / wheel_base_mm, _HARMONICS)
        waves = np.column_stack([np.ones(len(phases)), np.cos(phases), np.sin(phases)])
        return np.mean((readings - waves @ np.linalg.lstsq(waves, readings)[0]) ** 2, axis=0)

    tried = model.wheel_base_mm * _WHEEL_BASES
    first = min(tried, key=lambda each: unexplained(each, 0).sum())
    simplex = [[first, 0], [first * 1.01, 0], [first, 0.02]]
    options = {"initial_simplex": simplex, "xatol": 1e-3}
    best = minimize(lambda x: unexplained(*x).sum(), [0, 0], method="Nelder-Mead", options=options)
    wheel_base_mm, stale_s = best.x.tolist()
    repeat = 1 - unexplained(wheel_base_mm, stale_s) / np.maximum(readings.var(axis=0), 1e-9)
    changing = readings.var(axis=0) > 0.99
    if np.median(repeat * changing) < _LEAST_REPEAT or not tried[0] < wheel_base_mm < tried[-1]:
        raise KheperaError(
            "The readings did not repeat from one turn to the next: the wheels slipped, the cable "
            f"pulled, or the wall moved. Hold the cable above the robot. {_SET_UP}"
        )
    return wheel_base_mm, stale_s


def _fits(
    model: RobotModel, sweep: Sweep, radius_mm: float = FLAT_MM
) -> tuple[list[ProximitySensor], list[float]]:
    sensors = [fit_sensor(model, i, sweep, radius_mm) for i in range(model.ring_size)]
    return sensors, [
        error(model, sweep.readings[:, i], predicted(model, i, sensor, *sweep[:2], radius_mm))
        for i, sensor in enumerate(sensors)
    ]


def _calibration(model: RobotModel, sweep: Sweep, advice: str) -> Calibration:
    """Fit each sensor, and refuse what cannot have been a lone flat wall."""
    sensors, errors = _fits(model, sweep)
    live = [i for i, sensor in enumerate(sensors) if sensor.gain]
    noise = np.sort([sensor.noise for sensor in sensors])[model.ring_size // 2]
    if noise > _MOST_IDLE_NOISE * model.full_scale:
        raise KheperaError(
            f"With their backs to the wall the sensors still vary by {noise:.0f} counts, so "
            f"something else is near them, or a light dazzles them. {advice}"
        )
    if len(live) <= model.ring_size // 2:
        raise KheperaError(f"Only {len(live)} of the sensors saw a wall. {advice}")
    worst = max(live, key=errors.__getitem__)
    if np.median(np.take(errors, live)) > _MOST_ERROR or errors[worst] > _MOST_ERROR_OF_ONE:
        raise KheperaError(
            f"The readings are not those of a flat wall: the fit of sensor {worst} is off by "
            f"{errors[worst]:.0%} of full scale. {advice}"
        )
    rounded = tuple(
        ProximitySensor(**{name: round(float(value), 1) for name, value in asdict(each).items()})
        for each in sensors
    )
    return Calibration(replace(nominal_profile(model), proximity=rounded), sweep, tuple(errors))


def _askew_deg(model: RobotModel, sweep: Callable[[float], Sweep]) -> float:
    """Nobody sets a robot down square. What all the bearings have in common is taken to be that."""
    askew_deg, typical = 0.0, nominal_profile(model).proximity
    for _ in range(_ASKEW_ROUNDS):
        pairs = zip(_fits(model, sweep(askew_deg))[0], typical, strict=True)
        turns = [turn_between(own.bearing_deg, to.bearing_deg) for own, to in pairs if own.gain]
        common_deg = float(np.mean(turns or 0))
        if abs(common_deg) < 0.3:
            break
        askew_deg += 0.65 * common_deg  # a fit overshoots: only half of a bearing moves its sensor
    return askew_deg
