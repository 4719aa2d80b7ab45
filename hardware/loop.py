"""The one paced loop: read, decide, drive. It serves run, teleop, record and replay."""

import math
from collections.abc import Callable, Collection
from typing import NamedTuple

from khepera.errors import KheperaError
from khepera.robot import Orders, Readings, Robot

FREEZE_S = 0.5  # a step this much overdue has the guardian stop the wheels
_LEAST_STEP_S = 0.001


class Sample(NamedTuple):
    """One step. Times are measured, in seconds from the start of the loop."""

    time_s: float  # when the first sensor was asked for
    readings: Readings
    speeds: Orders | None  # as applied, then any other outputs; None if it did not drive
    applied_s: float  # when the robot had confirmed them
    read_s: float = 0.0  # when the last reading, the counters if any, had arrived


class ControlLoop:
    """Steps begin on a fixed grid of times, so that lateness never adds up to drift.

    A period of 0 runs as fast as the link allows. The counts stay valid however a run ends.
    """

    def __init__(self, robot: Robot, senses: Collection[str], period_s: float) -> None:
        if not 0 <= period_s < math.inf:
            raise KheperaError(f"A period must be 0 or more seconds, not {period_s}.")
        self.robot, self.senses, self.period_s = robot, frozenset(senses), period_s
        self.steps = self.overruns = 0
        self.elapsed_s = 0.0

    @property
    def rate_hz(self) -> float:
        return self.steps / self.elapsed_s if self.elapsed_s else 0.0

    def run(
        self,
        decide: Callable[[Readings], Orders | None],
        *,
        steps: int | None = None,
        seconds: float | None = None,
        until: Callable[[], bool] | None = None,
        observe: Callable[[Sample], None] | None = None,
        hold: Callable[[Sample], None] | None = None,
    ) -> None:
        """Go on to the first limit that is reached. The wheels stop however it ends.

        `hold` waits out each step, in place of the grid.
        """
        robot, clock, period_s = self.robot, self.robot.clock, self.period_s
        most_steps = math.inf if steps is None else steps
        end_s = math.inf if seconds is None else seconds
        self.steps = self.overruns = slot = 0
        self.elapsed_s = 0.0
        start_s = clock.now()
        try:
            while self.steps < most_steps and self.elapsed_s < end_s * (1 - 1e-9):
                if until and until():
                    break
                robot.expect_within(period_s + FREEZE_S)
                time_s = clock.now() - start_s
                readings = robot.read(self.senses)
                read_s = clock.now() - start_s
                wanted = decide(readings)
                applied = None if wanted is None else robot.drive(wanted)
                self.steps += 1
                sample = Sample(time_s, readings, applied, clock.now() - start_s, read_s)
                if observe:
                    observe(sample)
                if hold:
                    hold(sample)
                elif period_s:
                    # A late step starts at once, but missed ones are not made up in a burst.
                    reached = int((clock.now() - start_s) / period_s)
                    self.overruns += reached > slot
                    slot = max(slot + 1, reached)
                    clock.sleep_until(start_s + min(slot * period_s, end_s))
                else:  # a robot with no cable takes no time to read
                    clock.sleep_until(start_s + time_s + _LEAST_STEP_S)
                self.elapsed_s = clock.now() - start_s
        finally:
            self.elapsed_s = clock.now() - start_s
            try:
                if robot.may_be_moving:
                    robot.stop()
            finally:
                robot.expect_within(math.inf)
