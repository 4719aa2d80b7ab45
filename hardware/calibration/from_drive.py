"""Fits a profile to an ordinary drive: the path and the robot, each from the other by turns."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec import structs

from hardware.calibration.drive_sensors import fit_sensors, with_idle_levels
from hardware.calibration.drives import drive_of, require_followed, require_trackable
from hardware.calibration.wheels import WheelResponse, wheel_response
from hardware.logs.format import Log
from khepera.errors import KheperaError
from khepera.profile import Profile, Wheels
from sim.simulation import Pose
from sim.task import Task
from sim.tracking.drive import Drive
from sim.tracking.particles import Wheelwork, quiet_simulation
from sim.tracking.smoother import Track, follow, locate, set_down_at, with_misfit
from sim.tracking.tracker import read_tracker

LONGEST_S = 600  # of a drive is used

_ROUNDS = 3
_SHARPER = 0.5  # a figure is determined if its spread is under this share of what it was
_SURE_LAG_S = 0.02
_WHEEL_FIGURES = "the wheels' travel", "the wheels' difference", "the wheel base"


class Leg(NamedTuple):
    """A stretch in which nobody lifted the robot, and where it began if that is known."""

    drive: Drive
    start: Pose | None = None
    tracked: Track | None = None  # by a tracker


class Fit(NamedTuple):
    profile: Profile
    undetermined: list[str]  # these are as they were before
    tracks: list[Track]
    drives: list[Drive]


def fit_log(log: Log, task: Task, start: Pose | None = None, tracker: Path | None = None) -> Fit:
    """The task's profile is the first guess."""
    require_trackable(log)
    if not np.ptp(log.counters, axis=0).any():
        raise KheperaError("The robot did not move in this log. Fit one from `khepera run`.")
    drive = drive_of(log).from_first_move()
    drive = drive.part(slice(drive.time_s.searchsorted(drive.time_s[0] + LONGEST_S)))
    tracked = read_tracker(tracker, task, drive).track if tracker else None
    return fit_legs([Leg(drive, start, tracked)], [log], task)


def fit_legs(legs: Sequence[Leg], logs: Sequence[Log], task: Task) -> Fit:
    known, radius_mm = task.robot_profile, task.model.radius_mm
    readings = np.vstack([leg.drive.proximity for leg in legs])
    guess = profile = with_idle_levels(known, readings)
    wheels = unfitted = Wheelwork.of(structs.replace(known, wheels=Wheels()))
    tracks: list[Track] = []
    for _ in range(_ROUNDS):
        simulation, earlier, tracks = quiet_simulation(replace(task, profile=profile)), tracks, []
        for index, (drive, start, tracked) in enumerate(legs):
            if tracked:
                tracks.append(with_misfit(tracked, simulation, drive))
            elif earlier and earlier[index].lost_at is None:
                starts = set_down_at(start or earlier[index].pose(0), radius_mm)
                tracks.append(follow(simulation, drive, wheels, starts))
            else:
                tracks.append(locate(simulation, drive, wheels, start))
            if tracks[-1].lost_at is None:
                wheels = tracks[-1].wheels.loosened
        profile, unknown = fit_sensors(replace(task, profile=guess), readings, tracks)
        if earlier:  # the first round's sensors may be far out
            for leg, track in zip(legs, tracks, strict=True):
                require_followed(track, leg.drive, task, fitted=True)
    is_sure = tracks[-1].wheels.spread < _SHARPER * unfitted.spread
    unknown += [name for name, sure in zip(_WHEEL_FIGURES, is_sure, strict=True) if not sure]
    profile = _with_wheels(profile, np.where(is_sure, wheels.mean, Wheelwork.of(known).mean))
    profile, untimed = with_timing(profile, logs)
    return Fit(profile, unknown + untimed, tracks, [leg.drive for leg in legs])


def _with_wheels(profile: Profile, figures: np.ndarray) -> Profile:
    travel, asymmetry, base_mm = figures.tolist()
    left, right = (round(travel * (1 + side * asymmetry / 2), 4) for side in (-1, 1))
    return structs.replace(profile, wheel_base_mm=round(base_mm, 2), wheels=Wheels(left, right))


def with_timing(profile: Profile, logs: Sequence[Log]) -> tuple[Profile, list[str]]:
    """The lag and the latency need no walls. Also gives what could not be determined."""
    responses: list[tuple[Log, WheelResponse]] = [
        (log, response)
        for log in logs
        if (response := wheel_response(log)) and 0 < response.lag_error_s < _SURE_LAG_S
    ]
    if not responses:
        return profile, ["the motors' lag", "the latency"]
    lags_s = [response.lag_s for _, response in responses]
    latencies_s = [np.median(log.applied_s - log.time_s) + r.dead_time_s for log, r in responses]
    lag_s, latency_s = (min(round(float(np.median(each)), 3), 1) for each in (lags_s, latencies_s))
    return structs.replace(profile, motor_lag_s=lag_s, latency_s=latency_s), []
