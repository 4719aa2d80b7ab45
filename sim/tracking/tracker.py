"""Lays a tracker's recording beside a drive. The counters settle its units and its clock."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import least_squares
from scipy.signal import correlate

from khepera.errors import KheperaError
from sim.task import Task
from sim.tracking.drive import Array, Drive
from sim.tracking.particles import Wheelwork
from sim.tracking.setups import things_of
from sim.tracking.smoother import Track
from sim.tracking.tracker_file import read_columns

_MM_A_UNIT, _S_A_UNIT = (1, 10, 25.4, 1000), (1, 1e-3, 1e-6, 1e-9)
_UNIT_TOLERANCE = 1.2  # the factor by which the counters may miss the tracker's distance
_SMOOTHING_S, _LONGEST_GAP_S = 0.4, 2.0
_LEAST_AGREEMENT = 0.6  # the correlation of its turning with the counters'
_CLEARLY = 0.2
_WINDOW_S = 3.0


class Tracked(NamedTuple):
    track: Track
    places: Array  # by step, x and y of each of the task's things; NaN where it did not see one


def read_tracker(path: Path, task: Task, drive: Drive) -> Tracked:
    columns = read_columns(path)
    clock = columns.pop("time")
    robot = _filled(clock, columns["x"] + 1j * columns["y"])
    (s_a_unit, late_s), period_s = _timing(path, clock, robot, drive, task), _period_s(drive)
    times_s = (clock - clock[0]) * s_a_unit - late_s + drive.time_s[0]
    seen_s = times_s[np.isfinite(columns["x"] + columns["y"])]
    within = np.r_[
        drive.time_s[0],
        seen_s[(seen_s > drive.time_s[0]) & (seen_s < drive.time_s[-1])],
        drive.time_s[-1],
    ]
    if np.diff(within).max() > _LONGEST_GAP_S:
        raise KheperaError(
            f"{path} does not show the robot for {np.diff(within).max():.0f} s from "
            f"{within[np.diff(within).argmax()]:.0f} s into the log. Leave out --tracker, and the "
            "robot is found by its sensors."
        )
    route = np.interp(drive.time_s, times_s, robot)
    mm_a_unit = _unit(path, route, drive, period_s)
    route *= mm_a_unit
    world, margin_mm = task.world, task.model.radius_mm / 2
    if min(route.real.min(), route.imag.min()) < margin_mm or (
        max(route.real.max() - world.width_mm, route.imag.max() - world.height_mm) > -margin_mm
    ):
        raise KheperaError(
            f"In {path} the robot leaves the room, which is {world.width_mm:g} by "
            f"{world.height_mm:g} mm. Measure from its lower left corner, as `khepera show` "
            "draws it."
        )
    places = np.full((drive.steps, len(things_of(task)), 2), np.nan)
    for n, thing in enumerate(things_of(task)):
        key = thing.name.replace(" ", "")
        if {f"{key}x", f"{key}y"} <= columns.keys():
            own = _filled(clock, columns[f"{key}x"] + 1j * columns[f"{key}y"]) * mm_a_unit
            own = np.interp(drive.time_s, times_s, own)
            places[:, n] = np.column_stack([own.real, own.imag])
    return Tracked(_as_track(route, places, drive, task), places)


def _filled(clock: Array, places: np.ndarray) -> np.ndarray:
    seen = np.isfinite(places)
    return np.interp(clock, clock[seen], places[seen]) if seen.any() else places


def _period_s(drive: Drive) -> float:
    return max(float(np.median(np.diff(drive.time_s))), 1e-3)


def _smooth(values: np.ndarray, period_s: float) -> np.ndarray:
    return gaussian_filter1d(values, _SMOOTHING_S / period_s, axis=0, mode="nearest")


def _by_counters(drive: Drive, task: Task) -> tuple[np.ndarray, Array]:
    """Each step's move, as x + iy, and the heading after it."""
    left, right = drive.rolled_mm.T
    turns = (right - left) / task.robot_profile.wheel_base_mm
    headings = turns.cumsum()
    return (left + right) / 2 * np.exp(1j * (headings - turns / 2)), headings


def _timing(
    path: Path, clock: Array, robot: np.ndarray, drive: Drive, task: Task
) -> tuple[float, float]:
    """The seconds in a unit of its clock, and how long after its start the drive began."""
    period_s, lasted_s = _period_s(drive), float(np.ptp(drive.time_s))
    s_a_unit = min((each for each in _S_A_UNIT if np.ptp(clock) * each > lasted_s / 2), default=1.0)
    own_s = (clock - clock[0]) * s_a_unit
    counted = _by_counters(drive, task)[0].cumsum()
    routes = (own_s, robot), (drive.time_s - drive.time_s[0], counted)

    def bends(times_s: Array, route: np.ndarray) -> Array:
        evenly = np.interp(np.arange(0, times_s[-1], period_s), times_s, route)
        moves = _smooth(np.diff(evenly), period_s)
        turning = (moves[1:] * moves[:-1].conj()).imag
        return (turning - turning.mean()) / (turning.std() + 1e-12)

    if own_s[-1] < lasted_s / 2 or lasted_s < _WINDOW_S:
        raise KheperaError(f"{path} or the log is too short to match them. Track the whole drive.")
    theirs, ours = (bends(*each) for each in routes)
    spare = round(_LONGEST_GAP_S / period_s)  # it may miss the drive's very start or end
    theirs = np.pad(theirs, (spare, max(spare, len(ours) - len(theirs))))
    energy = correlate(theirs**2, np.ones(len(ours)), "valid").clip(min=1e-9)
    likeness = correlate(theirs, ours, "valid") / np.sqrt(len(ours) * energy)
    if -likeness.min() > max(likeness.max() + _CLEARLY, _LEAST_AGREEMENT):
        raise KheperaError(
            f"In {path} the robot turns the wrong way, so its y runs down the picture. Export it "
            "with y upward from the room's lower left corner."
        )
    if likeness.max() < _LEAST_AGREEMENT:
        raise KheperaError(
            f"The path in {path} does not turn as the log's wheels did. Check that both are of the "
            "same drive, and that its time is not a frame number."
        )
    return s_a_unit, (int(likeness.argmax()) - spare) * period_s


def _unit(path: Path, route: np.ndarray, drive: Drive, period_s: float) -> float:
    counted_mm = np.abs(_smooth(drive.rolled_mm[1:].mean(axis=1), period_s))
    brisk = counted_mm >= np.quantile(counted_mm, 0.7)
    ratios = counted_mm / (np.abs(_smooth(np.diff(route), period_s)) + 1e-12)
    ratio = np.quantile(ratios[brisk], 0.25) + 1e-12  # a low one, since slipping wheels count on
    nearest = min(_MM_A_UNIT, key=lambda unit: abs(np.log(ratio / unit)))
    if abs(np.log(ratio / nearest)) > np.log(_UNIT_TOLERANCE):
        raise KheperaError(
            f"By the log's wheels, a unit in {path} is about {ratio:.3g} mm, so it may be a pixel. "
            "Export it in mm, cm, inches or metres."
        )
    return nearest


def _as_track(route: np.ndarray, places: Array, drive: Drive, task: Task) -> Track:
    """The heading is the counters', turned so that their moves lie along the tracker's."""
    (moves, headings), period_s = _by_counters(drive, task), _period_s(drive)
    agreement = np.diff(route, prepend=route[0]) * moves.conj()
    near, far = (_smooth(agreement, period_s / times) for times in (1, 20))
    headings = headings + np.unwrap(np.angle(near + 0.01 * far))
    discs, drawn = task.world.discs, np.zeros((drive.steps, len(task.world.discs), 4))
    for k, disc in enumerate(discs):
        turn = np.radians(getattr(disc, "heading_deg", 0))
        drawn[:, k] = disc.x, disc.y, np.cos(turn), np.sin(turn)
        drawn[:, k, :2] = np.where(np.isnan(places[:, k]), drawn[:, k, :2], places[:, k])
    poses, nothing = np.column_stack([route.real, route.imag, headings]), np.zeros(drive.steps)
    return Track(poses, nothing, nothing, nothing, _wheels(route, headings, drive, period_s), drawn)


def _wheels(route: np.ndarray, headings: Array, drive: Drive, period_s: float) -> Wheelwork:
    """Least squares on the travel and the turn in each few seconds."""
    firsts = np.arange(1, drive.steps, max(round(_WINDOW_S / period_s), 1))
    forward_mm = (np.diff(route, prepend=route[0]) * np.exp(-1j * headings)).real
    turns = np.diff(headings, prepend=headings[0])
    left, right, travel_mm, turned = (
        np.add.reduceat(each, firsts) for each in (*drive.rolled_mm.T, forward_mm, turns)
    )
    ahead, apart = (left + right) / 2, right - left
    fit = least_squares(
        lambda n: np.r_[
            n[0] * (ahead + n[1] * apart / 4) - travel_mm,
            n[0] * (apart + n[1] * ahead) - n[2] * turned,
        ],
        [1, 0, 50],
        loss="cauchy",
        f_scale=2,
    )
    variances = np.diag(np.linalg.inv(fit.jac.T @ fit.jac + 1e-9 * np.eye(3)))
    return Wheelwork(fit.x, 2 * np.sqrt(variances))
