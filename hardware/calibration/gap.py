"""Where a log departs from what the simulator would have predicted, and what to change."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hardware.calibration.drives import can_be_tracked, path_of
from hardware.calibration.sensors import error
from hardware.calibration.wheels import WheelResponse, breaks, steady, wheel_response
from hardware.logs.format import Log
from khepera.models import robot_model
from khepera.profile import Profile, nominal_profile
from sim.conditions import ANY_ROBOT, NOMINAL, ONE_ROBOT, TYPICAL_OFFSET, Variation
from sim.simulation import Pose
from sim.task import Task
from sim.tracking.particles import expected_readings, quiet_simulation
from sim.tracking.setups import Setups
from sim.tracking.smoother import LOST_MISFIT, running_mean

SENSOR_ERROR = "sensors, error (% of full scale)"

_SURE_PLACE = 0.15  # radii: with a wider spread, a reading's error says little of the sensor
_SCRAPING = 0.05  # a share of the last steps. Wheels that scrape slip, and the place is then rough
_LEAST_IDLE_STEPS = 20
_IDLE_BAND = 0.04  # of full scale, above a sensor's lowest readings
_MOST_ERROR_PERCENT = 12  # the formula itself is off by 8 on the recorded Khepera I

_CALIBRATE = "run `khepera calibrate`, and give its file to --profile."
_LINK_ADVICE = (
    "The link stalled or the robot rebooted. Those steps are left out of the wheels' figures. "
    "Check the battery, and run `khepera doctor`."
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
_LOST_ADVICE = (
    "No path among the task's walls fits the readings there. The arena or the start is another, "
    "the robot was lifted, or its sensors are far from the profile's."
)
_UNEVEN_ADVICE = (
    "One wheel rolls further than the other. Fit this log with `khepera calibrate --log`, and give "
    "its file to --profile."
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
    """The arena, and what is known of where a log began. A pose overrides the episode's own."""

    task: Task
    episode: int | None = None
    seed: int = 0
    pose: Pose | None = None
    tracker: Path | None = None


@dataclass(frozen=True)
class Gap:
    log: Log
    profile: Profile
    findings: list[Finding]
    wheels: WheelResponse | None
    predicted: Array | None  # proximity readings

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
    if start and can_be_tracked(log):
        predicted, found = _along_the_path(log, start, profile, variation)
        findings += found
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
    slowest_ms = (profile.latency_s + profile.motor_lag_s + added_s[1]) * 1000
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


def _along_the_path(
    log: Log, start: Start, profile: Profile, range_of: Variation
) -> tuple[Array, list[Finding]]:
    """What the simulator reads where the robot was, and how its wheels took it there."""
    own = None if profile == nominal_profile(robot_model(profile.model)) else profile
    task, pose, things = replace(start.task, profile=own), start.pose, None
    if start.episode is not None:
        setup = Setups(task, start.seed)[start.episode]
        pose, things = pose or setup.pose, setup.places[: len(task.world.discs)]
    drive, track = path_of(log, task, pose, start.tracker, things)
    predicted = expected_readings(quiet_simulation(task), track.poses, track.things)
    predicted = np.pad(predicted, ((len(log) - drive.steps, 0), (0, 0)), "edge")
    lost = np.mean(running_mean(track.misfit) > LOST_MISFIT) * 100
    findings = [Finding("steps that fit no path (%)", lost, 0, 0, _LOST_ADVICE)]
    sure = track.spread_mm < _SURE_PLACE * task.model.radius_mm
    sure &= running_mean(track.touching) < _SCRAPING
    sure = steady(log) & np.pad(sure, (len(log) - drive.steps, 0), "edge")
    misfit = error(task.model, log.proximity[sure], predicted[sure]) * 100
    findings.append(Finding(SENSOR_ERROR, misfit, 0, _MOST_ERROR_PERCENT, _ERROR_ADVICE))
    if not (lost or track.wheels.are_vague):
        # The simulator's range, and the error of this measurement.
        within = 100 * (np.ptp(range_of.wheel_gain) + 2 * track.wheels.spread[1])
        usual, found = 100 * profile.wheels.asymmetry, 100 * track.wheels.mean[1]
        name = "right wheel's further travel (%)"
        findings.append(Finding(name, found, usual - within, usual + within, _UNEVEN_ADVICE))
    return predicted, findings
