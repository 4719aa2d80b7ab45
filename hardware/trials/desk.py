"""Trials of controllers on a robot, one after another. Each is one episode of the task."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from hardware.autopilot import Autopilot
from hardware.calibration.drives import LostError, drive_of
from hardware.calibration.from_drive import Leg, fit_legs, with_timing
from hardware.logs.format import Log
from hardware.logs.reader import read_log
from hardware.logs.writer import LogWriter, header_for
from hardware.loop import ControlLoop, Sample
from hardware.trials import roaming
from hardware.trials.helper import Helper
from hardware.trials.live import Live
from hardware.trials.scoring import Score, judged, require_boxes_seen, things_along
from khepera.controller import Controller
from khepera.files import unused_name
from khepera.profile import Profile
from khepera.robot import STOP, Orders, Readings, Robot
from sim.simulation import Pose
from sim.task import Task
from sim.tracking.drive import Drive, joined
from sim.tracking.needs import needs_of
from sim.tracking.particles import Wheelwork, quiet_simulation
from sim.tracking.setups import Setup, Setups
from sim.tracking.smoother import locate

_FITTED_S = 300  # the latest driving that a profile is fitted to
_LEAST_FITTED_S = 30


class Desk:
    """Logs go into `folder`, as they happen."""

    def __init__(
        self, robot: Robot, task: Task, helper: Helper, folder: Path, seed: int = 0
    ) -> None:
        self.robot, self.task, self._helper, self._folder = robot, task, helper, folder
        self.needs, self.setups = needs_of(task), Setups(task, seed)
        require_boxes_seen(self.needs, self.setups)
        self._roams = self.setups.are_anywhere and not self.setups.loose
        if self.needs.place or not self._roams:
            helper.require_presence(f"set the robot down where {Path(task.name).name} starts")
        self.wheels = Wheelwork.of(task.robot_profile)
        self.pose: Pose | None = None  # where it stands, if the task needs that
        self.seconds = 0.0  # of driving
        self._legs = list[
            tuple[Pose | None, list[Drive]]
        ]()  # one for each time that it was set down
        self._logs = list[Log]()

    def prepare(self, number: int) -> tuple[Setup, Drive | None]:
        """Get ready for an episode. Also gives the drive that took the robot to its start."""
        setup = self.setups[number]
        if self._roams and (self.pose or not self.needs.place):
            if not self._legs:
                self._helper.confirm("Put the robot in the arena")
                self._legs.append((None, []))
            loop = ControlLoop(self.robot, roaming.SENSES, self.task.period_s)
            self.robot.limit_speed(self.task.top_speed)
            with self._logging(loop, f"{number + 1:04}-move") as observe:
                random = np.random.default_rng([self.setups.seed, number])
                is_clear = roaming.roam(loop, self.task, random, observe)
            if is_clear:
                return setup, self._legs[-1][1][-1]
            self._helper.require_presence("free the robot, which is stuck and has been stopped")
        self._helper.set_up(setup, self.setups.loose)
        self.pose = setup.pose
        self._legs.append((setup.pose, []))
        return setup, None

    def trial(self, controller: Controller, number: int) -> Score:
        """`number` chooses the start, and names the log."""
        pilot = Autopilot(self.robot, controller, senses={*self.needs.senses, *roaming.SENSES})
        setup, way_there = self.prepare(number)
        self.robot.limit_speed(pilot.controller.top_speed)
        live = Live(self.task, self.setups.seed, setup.episode, may_end=not self.needs.place)

        def decide(readings: Readings) -> Orders:
            live.see(readings)
            orders = pilot.runner.step(readings)
            live.order(orders)
            return (*STOP, *orders[2:]) if live.is_over else orders

        with self._logging(pilot, f"{number + 1:04}") as observe:
            pilot.run(decide, until=lambda: live.is_over, observe=observe)
        drive, track = self._legs[-1][1][-1], None
        if self.needs.place:
            whole, start, self.pose = joined([*filter(None, [way_there]), drive]), self.pose, None
            discs = setup.places[: len(self.task.world.discs)]
            track = locate(quiet_simulation(self.task), whole, self.wheels, start, discs)
            if track.lost_at is not None:
                raise LostError(
                    f"In trial {number + 1} the readings fit no path among the walls of "
                    f"{Path(self.task.name).name}. Check the task against the desk with `khepera "
                    "show`, and do not touch the robot during a trial. A --profile helps too."
                )
            track = track.part(slice(-drive.steps, None))
            self.pose, self.wheels = track.pose(-1), track.wheels.loosened
            setup = self.setups.nearest(track.pose(0), setup.places) if way_there else setup
        things = things_along(self.needs, self.setups, setup.places, drive.steps, self._helper)
        return judged(self.setups, setup, drive, track, things, live.is_stuck)

    def score(self, controller: Controller, number: int) -> float:
        """A trial whose path could not be followed is set up by hand, and made once more."""
        try:
            return self.trial(controller, number).fitness
        except LostError:
            return self.trial(controller, number).fitness

    def forget(self) -> None:
        """The robot has been driven behind the desk's back."""
        self.pose, self._legs = None, [(None, [])] if self._legs else []

    def measure(self) -> tuple[Profile, bool]:
        """The robot as the latest drives show it, and whether its sensors and wheels were found."""
        legs, left_s = list[Leg](), float(_FITTED_S)
        for start, drives in reversed(self._legs):
            kept = list[Drive]()
            for drive in reversed(drives):
                if left_s > 0:
                    kept.insert(0, drive)
                    left_s -= drive.time_s[-1]
            if kept:
                legs.insert(0, Leg(joined(kept), start if len(kept) == len(drives) else None))
        profile, is_fitted = with_timing(self.task.robot_profile, self._logs)[0], False
        if _FITTED_S - left_s >= _LEAST_FITTED_S:
            with suppress(LostError):  # the desk is not as the task draws it
                profile, is_fitted = fit_legs(legs, self._logs, self.task).profile, True
        self.task = replace(self.task, profile=profile)
        return profile, is_fitted

    @contextmanager
    def _logging(self, loop: ControlLoop, name: str) -> Iterator[Callable[[Sample], None]]:
        path = unused_name(self._folder / f"{name}.mcap")
        with LogWriter(path, header_for(loop, "trial")) as writer:
            yield writer.write
        self.seconds += loop.elapsed_s
        self._logs = [*self._logs[-19:], read_log(path)]
        self._legs[-1][1].append(drive_of(self._logs[-1]))
