"""Where a log departs from what the simulator would have predicted, and what to change."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hardware.calibration.sensors import error
from hardware.calibration.wheels import WheelResponse, breaks, counters_at, wheel_response
from hardware.logs.format import Log
from khepera.models import robot_model
from khepera.profile import Profile, nominal_profile
from khepera.robot import Sense
from sim.conditions import ANY_ROBOT, NOMINAL, ONE_ROBOT, TYPICAL_OFFSET, Variation
from sim.robot import SimulatedRobot
from sim.simulation import Pose
from sim.task import Task

# Dead reckoning drifts, so sensors are predicted only for the first stretch of a log.
HORIZON_MM, _HORIZON_STEPS = 400, 2000

_LEAST_IDLE_STEPS = 20
_IDLE_BAND = 0.04  # of full scale, above a sensor's lowest readings
_MOST_ERROR_PERCENT = 12  # the formula itself is off by 8 on the recorded Khepera I

_CALIBRATE = "run `khepera calibrate`, and give its file to --profile."
_LINK_ADVICE = (
    "The link stalled or the robot rebooted. Those steps are left out of the wheels' figures, and "
    "sensors are predicted only up to the first. Check the battery, and run `khepera doctor`."
)
_IDLE_ADVICE = (
    "Some sensors do not idle where the simulator's do. Unless they had something in view "
    f"throughout, {_CALIBRATE}"
)
_NOISE_ADVICE = (
    "Some sensors are noisier than the simulator's. Keep sunlight and filament lamps off the "
    "arena, or calibrate in this light and evolve with --profile."
)
_ERROR_ADVICE = (
    f"The sensors read unlike the simulator's. If the world and the start are right, {_CALIBRATE}"
)

Array = NDArray[np.float64]


class Finding(NamedTuple):
    """One figure of the log, beside the range that the simulator covers."""

    name: str
    measured: float
    low: float
    high: float
    advice: str  # for when it is outside

    @property
    def departs(self) -> bool:
        return not self.low <= self.measured <= self.high


class Start(NamedTuple):
    """Where a log began. A pose takes the place of the one that the start would give."""

    task: Task
    start: int = 0
    seed: int = 0
    pose: Pose | None = None


@dataclass(frozen=True)
class Gap:
    log: Log
    profile: Profile
    findings: list[Finding]
    wheels: WheelResponse | None
    predicted: Array | None  # proximity readings, for the log's first steps

    @property
    def advice(self) -> list[str]:
        return list(dict.fromkeys(each.advice for each in self.findings if each.departs))


def reality_gap(log: Log, profile: Profile | None = None, start: Start | None = None) -> Gap:
    """By default the robot is taken to be the one in the log's header."""
    profile = profile or log.header.profile
    model = robot_model(profile.model)
    variation = ANY_ROBOT if profile == nominal_profile(model) else ONE_ROBOT
    wheels = wheel_response(log)
    findings = _timing(log)
    findings.append(
        Finding("steps that stalled or lost count", int(breaks(log).sum()), 0, 0, _LINK_ADVICE)
    )
    if wheels:
        findings += _wheels(log, wheels, profile, variation)
    if log.proximity.size and len(log) >= _LEAST_IDLE_STEPS:
        findings += _idle_sensors(log.proximity, profile, variation)
    predicted = None
    if log.proximity.size and start:
        predicted = _predicted(log, start, profile)
        misfit = error(model, log.proximity[: len(predicted)], predicted) * 100
        name = "sensors, error (% of full scale)"
        findings.append(Finding(name, misfit, 0, _MOST_ERROR_PERCENT, _ERROR_ADVICE))
    return Gap(log, profile, findings, wheels, predicted)


def _timing(log: Log) -> list[Finding]:
    period_s = log.header.period_s
    if not period_s:
        return []
    steps_s = np.diff(log.time_s)
    advice = (
        "Steps ran late. Raise the baud rate, set the USB adapter's latency timer to 1 ms, or put "
        "the controller on the robot with `khepera flash`."
    )
    return [
        Finding("mean step (ms)", steps_s.mean() * 1000, period_s * 950, period_s * 1050, advice),
        Finding("steps late by half (%)", np.mean(steps_s > 1.5 * period_s) * 100, 0, 1, advice),
    ]


def _wheels(
    log: Log, wheels: WheelResponse, profile: Profile, range_of: Variation
) -> list[Finding]:
    slowest, fastest = range_of.wheel_gain
    findings = [
        Finding(
            f"{side} wheel, travel over order",
            gain,
            slowest,
            fastest + 0.01,  # with room for the error of this measurement
            f"The {side} wheel does not turn as it is ordered to. Charge the battery, and check "
            "that it is clean and that the robot was not pushing against something.",
        )
        for side, gain in zip(("left", "right"), wheels.gains, strict=True)
    ]
    latency_s = np.median(log.applied_s - log.time_s) + wheels.delay_s
    added_s = np.add(range_of.latency_s, range_of.motor_lag_s)
    advice = (
        f"The wheels answer a reading after {latency_s * 1000:.0f} ms, later than the simulator's. "
        f"Raise the baud rate, or set latency_s = {latency_s:.3f} in a profile and evolve with it."
    )
    slowest_ms = (profile.latency_s + added_s[1]) * 1000
    return [*findings, Finding("reading to wheels (ms)", latency_s * 1000, 0, slowest_ms, advice)]


def _idle_sensors(readings: NDArray, profile: Profile, range_of: Variation) -> list[Finding]:
    """Without the world, all that can be judged is how each sensor behaves at its lowest."""
    full_scale, findings, stuck = robot_model(profile.model).full_scale, [], []
    for index, (sensor, own) in enumerate(zip(profile.proximity, readings.T, strict=True)):
        # Successive differences leave out most of what the robot's own moving adds.
        band = max(_IDLE_BAND * full_scale, 5 * np.median(np.abs(np.diff(own))))
        idle = own <= np.quantile(own, 0.02) + band
        changes = np.diff(own)[idle[1:] & idle[:-1]]
        level, noise = (
            np.median(own[idle]),
            math.sqrt((changes**2).sum() / max(2 * changes.size, 1)),
        )
        spread = np.multiply(range_of.offset, min(sensor.offset, TYPICAL_OFFSET))
        low, high = sensor.offset + spread + np.multiply([-1, 1], 2 * sensor.noise + 2)
        noisiest = 2 * sensor.noise + NOMINAL.proximity_noise * max(level - sensor.offset, 0) + 2
        findings += [
            Finding(f"sensor {index}, lowest level", level, max(low, 0), high, _IDLE_ADVICE),
            Finding(f"sensor {index}, noise", noise, 0, noisiest, _NOISE_ADVICE),
        ]
        if sensor.gain and sensor.noise and own.min() == own.max() < full_scale:
            stuck.append(str(index))
    advice = f"Sensor {', '.join(stuck)} never changed, and may be dead. Test it with a hand."
    return [*findings, Finding("sensors that never change", len(stuck), 0, 0, advice)]


def _predicted(log: Log, start: Start, profile: Profile) -> Array:
    """What the simulator reads when its wheels turn as the log's counters did."""
    quiet = replace(NOMINAL, proximity_noise=0, wheel_noise=0)
    task = replace(start.task, profile=profile, conditions=quiet)
    body = SimulatedRobot(task, start=start.start, seed=start.seed)
    if start.pose:
        body.put(*start.pose)
    model, steps = body.model, min(len(log), _HORIZON_STEPS, *np.flatnonzero(breaks(log)[1:]) + 1)
    travel_mm = np.zeros((steps, 2))
    if log.counters.size:
        counts = counters_at(log, log.time_s[:steps])
        travel_mm = np.diff(counts, prepend=log.counters[:1], axis=0) * model.count_mm
    rolled_mm = np.cumsum(np.abs(travel_mm).max(axis=1))
    readings = []
    for step_mm in travel_mm[rolled_mm <= HORIZON_MM]:
        body.roll(*step_mm)
        readings.append(body.read({Sense.PROXIMITY}).proximity)
    return np.array(readings, float).reshape(-1, model.ring_size)
