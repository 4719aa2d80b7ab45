"""A log as the simulator's tracker takes it, and what to say when it cannot be followed."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from hardware.calibration.drive_sensors import with_idle_levels
from hardware.calibration.wheels import counters_at, jumps
from hardware.logs.format import Log
from khepera.errors import KheperaError
from khepera.robot import Sense
from sim.simulation import Pose
from sim.task import Task
from sim.tracking.drive import Array, Drive
from sim.tracking.particles import Wheelwork, quiet_simulation
from sim.tracking.smoother import LOST_STEPS, Track, locate, with_misfit
from sim.tracking.tracker import read_tracker

MOST_STEPS = 200_000

_LEAST_STEPS = 20
_WELL_BEGUN_RADII = 40  # of travel: after following it so far, the arena must be the right one


class LostError(KheperaError):
    """The readings do not fit any path among the task's walls."""


def can_be_tracked(log: Log) -> bool:
    return bool(log.proximity.size and log.counters.size and len(log) >= _LEAST_STEPS)


def require_trackable(log: Log) -> None:
    if not can_be_tracked(log):
        raise KheperaError(
            f"Finding the robot takes at least {_LEAST_STEPS} steps with proximity readings and "
            "counters. Log a drive with `khepera run` or `khepera teleop`."
        )
    if (np.diff(log.time_s) < 0).any() or log.header.baud < 0:
        raise KheperaError("The log is damaged (its times are not sound). Use another copy.")


def path_of(
    log: Log,
    task: Task,
    start: Pose | None = None,
    tracker: Path | None = None,
    things: Array | None = None,
) -> tuple[Drive, Track]:
    """Where the robot was, from its first move on. The track may have been lost."""
    require_trackable(log)
    drive = drive_of(log).from_first_move()
    if drive.steps > MOST_STEPS:
        raise KheperaError(f"A path has at most {MOST_STEPS:,} steps. Give a shorter log.")
    profile = task.profile or with_idle_levels(task.robot_profile, drive.proximity)
    simulation = quiet_simulation(replace(task, profile=profile))
    if tracker:
        return drive, with_misfit(read_tracker(tracker, task, drive).track, simulation, drive)
    return drive, locate(simulation, drive, Wheelwork.of(profile), start, things)


def require_followed(track: Track, drive: Drive, task: Task, fitted: bool = False) -> None:
    if (step := track.jolted_at if fitted else track.lost_at) is None:
        return
    name, before_mm = Path(task.name).name, np.abs(drive.rolled_mm[:step]).mean(axis=1).sum()
    if before_mm > _WELL_BEGUN_RADII * task.model.radius_mm:
        raise LostError(
            f"The readings fit the walls of {name} until about "
            f"{drive.time_s[max(step - LOST_STEPS, 0)]:.0f} s, and then no longer. The robot was "
            "lifted or pushed then, or met something that the task lacks. Log a drive in which "
            "nothing touches it."
        )
    raise LostError(
        f"No path among the walls of {name} fits the readings. The log is from another arena, the "
        "robot was lifted, or it did not begin at the pose given. Check the task against the desk "
        "with `khepera show`, and give --pose X Y DEGREES if you know where it began."
    )


def drive_of(log: Log) -> Drive:
    model = log.model
    readings = {name: log.columns[name] for name in model.inputs if log.columns[name].size}
    orders = np.hstack([log.columns[name] for name in model.outputs])
    orders = orders if orders.size else np.zeros((len(log), 2), int)
    ordered_mm = orders[:-1, :2] * model.speed_unit_mm_s * np.diff(log.time_s)[:, None]
    rolled_mm = np.vstack([(0, 0), ordered_mm])
    if log.columns[Sense.COUNTERS].size:
        counted_mm = np.diff(counters_at(log, log.time_s), axis=0) * model.count_mm
        # A reboot resets the counters, which spoils that step and the next.
        spoilt = jumps(log)[1:] | jumps(log)[:-1]
        rolled_mm[1:] = np.where(spoilt[:, None], ordered_mm, counted_mm)
    return Drive(log.time_s, readings, orders, rolled_mm)
