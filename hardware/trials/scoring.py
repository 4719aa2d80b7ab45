"""Scores one real episode, finding out only as much as the task's hooks need."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hardware.calibration.drives import drive_of, require_followed, require_trackable
from hardware.logs.format import Log
from hardware.trials.helper import Helper
from khepera.errors import KheperaError
from khepera.robot import Sense
from sim.simulation import Pose
from sim.task import Task
from sim.tracking.drive import Array, Drive
from sim.tracking.needs import Needs, needs_of
from sim.tracking.particles import Wheelwork, quiet_simulation
from sim.tracking.referee import Referee
from sim.tracking.setups import Setup, Setups
from sim.tracking.smoother import Track, locate
from sim.tracking.tracker import read_tracker

_AT_A_START = 2  # radii


class Score(NamedTuple):
    fitness: float
    steps: int
    ended: bool  # else the drive stopped before the episode would have
    start: int
    spread_mm: float | None = None  # of the robot's place, if the fitness needed that


def score_log(
    log: Log, task: Task, helper: Helper, pose: Pose | None = None, tracker: Path | None = None
) -> Score:
    """The episode that begins with the log's first move."""
    needs, setups = needs_of(task), Setups(task)
    if missing := {s for s in (*needs.senses, Sense.PROXIMITY) if not log.columns[s].size}:
        raise KheperaError(
            f"The fitness of {Path(task.name).name} needs {min(missing)} readings, and the log has "
            "none. Log a controller that reads them, or use `khepera evaluate --port`."
        )
    if not log.speeds.any():
        raise KheperaError(
            "The robot was given no orders in this log. Score one from `khepera run`."
        )
    whole = drive_of(log).from_first_move().at_period(task.period_s)
    drive, places = whole.part(slice(task.steps + 1)), setups[0].places
    if not (needs.place or needs.boxes_at_end):
        return judged(setups, setups[0], drive)
    require_trackable(log)
    tracked = read_tracker(tracker, task, whole) if tracker else None
    seen = tracked.places[: drive.steps] if tracked else np.full((1, *places.shape), np.nan)
    require_boxes_seen(needs, setups, seen)
    places = np.where(np.isnan(seen[0]), places, seen[0])
    for n in setups.differ:
        if np.isnan(seen[0, n, 0]):
            places[n] = helper.place_of(setups.things[n], "begin")
    track = tracked.track if tracked else None
    if needs.place and not track:  # all of the log helps to find where it began
        discs = places[: len(task.world.discs)]
        wheels = Wheelwork.of(task.robot_profile)
        track = locate(
            quiet_simulation(task), whole.part(slice(3 * task.steps)), wheels, pose, discs
        )
        require_found(track.part(slice(drive.steps)), drive, task)
    setup = setups.nearest(track.pose(0) if track else None, places)
    if track and math.dist(track.pose(0)[:2], setup.pose[:2]) > _AT_A_START * task.model.radius_mm:
        raise KheperaError(
            "The robot began at x {:.0f}, y {:.0f} mm, where no episode of this task does. Start "
            "it as `khepera show` draws the task.".format(*track.pose(0))
        )
    route = things_along(needs, setups, places, drive.steps, helper, seen)
    return judged(setups, setup, drive, track and track.part(slice(drive.steps)), route)


def require_boxes_seen(needs: Needs, setups: Setups, seen: Array | None = None) -> None:
    unseen = [n for n in setups.boxes if seen is None or np.isnan(seen[0, n, 0])]
    if needs.boxes_throughout and unseen:
        raise KheperaError(
            f"The fitness of {Path(setups.task.name).name} needs the place of a box in every step, "
            "which only a tracker can give. Log the drive with `khepera run`, and score the log "
            "with --tracker."
        )


def require_found(track: Track, drive: Drive, task: Task) -> None:
    require_followed(track, drive, task)
    if track.spread_mm.mean() > 2 * task.model.radius_mm:
        raise KheperaError(
            "Several paths fit the readings, as the room looks alike from several places. Say "
            "where the robot began with --pose X Y DEGREES, or give --tracker."
        )


def things_along(
    needs: Needs,
    setups: Setups,
    first: Array,
    steps: int,
    helper: Helper,
    seen: Array | None = None,
) -> Array:
    """By step. A box that no tracker saw stays where it began until the last."""
    route = np.tile(first, (steps, 1, 1))
    for n in setups.boxes if needs.boxes_at_end else ():
        if seen is None or np.isnan(seen[0, n, 0]):
            route[-1, n] = helper.place_of(setups.things[n], "end")
        else:
            route[:, n] = seen[:, n]
    return route


def judged(
    setups: Setups,
    setup: Setup,
    drive: Drive,
    track: Track | None = None,
    things: Array | None = None,
    stuck: bool = False,
) -> Score:
    referee = Referee(setups.task, setups.seed, setup.episode)
    referee.watch(drive, track, things, stuck)
    if things is not None and referee.steps < drive.steps - 1 and (things[-1] != things[-2]).any():
        # It ended before the drive did, and the boxes' last places belong to its own last step.
        early = things[: referee.steps + 1].copy()
        moved = (things[:-1] == things[0]).all(axis=(0, 2))
        early[-1, moved] = things[-1, moved]
        referee = Referee(setups.task, setups.seed, setup.episode)
        referee.watch(drive.part(slice(len(early))), track, early)
    spread_mm = float(track.spread_mm.mean()) if track else None
    start = setup.episode % len(setups.task.starts)
    return Score(referee.fitness, referee.steps, referee.ended, start, spread_mm)
