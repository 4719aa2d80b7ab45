"""What the commands that talk to a robot have in common."""

import math
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from hardware.connection import connect
from hardware.loop import ControlLoop, Sample
from hardware.serial_robot import SerialRobot
from khepera.errors import KheperaError
from khepera.files import require_new
from khepera.models import RobotModel
from khepera.profile import load_profile, stated_model
from khepera.robot import Robot
from khepera.signals import Interrupted
from khepera.terminal import Count, report, say


def _finite_and_positive(_: type, value: float | None) -> None:
    if value is not None and not 0 < value < math.inf:
        raise ValueError("Must be a number above 0.")


Amount = Annotated[float | None, Parameter(validator=_finite_and_positive)]


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Cable:
    """How to reach the robot.

    Args:
        port: A device such as /dev/ttyUSB0 or COM3, a pyserial URL, or mock://.
        baud: The robot's baud rate. By default it is found by trying.
        model: The robot's model, such as khepera2 or epuck. By default it is found by asking.
        profile: The robot's profile, from `khepera calibrate`.
        trace: Show all that crosses the wire, on stderr.
    """

    port: str
    baud: Count = None
    model: str | None = None
    profile: Path | None = None
    trace: bool = False

    def stated_model(self) -> RobotModel | None:
        return stated_model(self.model, load_profile(self.profile) if self.profile else None)

    def connect(
        self, max_speed: int | None = None, **hints: Any
    ) -> AbstractContextManager[SerialRobot]:
        return connect(
            self.port,
            baud=self.baud,
            model=self.model,
            profile=load_profile(self.profile) if self.profile else None,
            max_speed=max_speed,
            trace=_show_trace if self.trace else None,
            hints=hints,
        )


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class OptionalCable(Cable):
    port: str = ""


def _show_trace(text: str) -> None:
    with suppress(OSError):  # a closed terminal must not keep a stop from being confirmed
        say(text)


def check_log_path(log: Path | None) -> None:
    if log is None:
        return
    if log.suffix.lower() == ".csv":
        raise KheperaError(
            f"Logs are MCAP files. Log to {log.with_suffix('.mcap')}, then turn that into CSV "
            "with `khepera export`."
        )
    require_new(log)


def verdict(robot: Robot) -> tuple[dict[str, Any], str]:
    """What the task makes of the drive, where the arena can be seen."""
    if robot.arena:  # its last step began after ours
        robot.clock.sleep_until(robot.clock.now() + robot.arena.task.period_s)
    return robot.arena.verdict() if robot.arena else ({}, "")


def _counted(count: int, one: str, many: str = "") -> str:
    return f"1 {one}" if count == 1 else f"{count:,} {many or one + 's'}"


class LoggedLoop:
    """One use of the loop by a command: its log, its interruption and its report."""

    def __init__(
        self, loop: ControlLoop, command: str, log: Path | None, controller: str = ""
    ) -> None:
        self.loop, self.command, self.log, self.controller = loop, command, log, controller
        self.interruption: Interrupted | None = None

    @contextmanager
    def observer(self) -> Iterator[Callable[[Sample], None] | None]:
        """Yields what the loop should observe with. A signal ends the block quietly."""
        with ExitStack() as stack:
            write = None
            if self.log:
                from hardware.logs.writer import LogWriter, header_for

                header = header_for(self.loop, self.command, self.controller)
                write = stack.enter_context(LogWriter(self.log, header)).write
            try:
                yield write
            except Interrupted as interruption:
                self.interruption = interruption

    def report(self, as_json: bool) -> None:
        loop, robot = self.loop, self.loop.robot
        extra, more = ({}, "") if self.command == "record" else verdict(robot)
        result = {
            "steps": loop.steps,
            "seconds": round(loop.elapsed_s, 4),
            "rate_hz": round(loop.rate_hz, 3),
            "overruns": loop.overruns,
            "retries": robot.retries,
            "reboots": robot.reboots,
            "stalls": robot.stalls,
            "model": robot.model.name,
            "baud": robot.baud,
            "log": self.log and str(self.log),
            "interrupted": self.interruption is not None,
        }
        lines = [
            f"{_counted(loop.steps, 'step')} in {loop.elapsed_s:.2f} s ({loop.rate_hz:.1f} Hz), "
            f"with {_counted(loop.overruns, 'overrun')} and "
            f"{_counted(robot.retries, 'retry', 'retries')}. The wheels are stopped.",
            robot.reboots and f"Reboots of the robot: {robot.reboots}. Check its power supply.",
            robot.stalls and f"Blocked wheels, whose motors had to be reset: {robot.stalls}.",
            more,
            self.log and f"Logged to {self.log}. `khepera show {self.log}` plots it.",
        ]
        try:
            report(result | extra, "\n".join(map(str, filter(None, lines))), as_json)
        finally:
            if self.interruption:  # after a hang-up there is no terminal to report to
                sys.exit(128 + self.interruption.number)
