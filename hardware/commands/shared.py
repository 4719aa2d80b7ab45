"""What the commands that talk to a robot have in common."""

import math
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from hardware.autopilot import fitted
from hardware.classic_robot import ClassicRobot
from hardware.connection import connect
from hardware.loop import ControlLoop, Sample
from hardware.mock.options import url_options
from hardware.mock.staging import own_world, what_the_mock_did
from hardware.ports import is_mock
from hardware.safety.signals import Interrupted
from hardware.serial_robot import SerialRobot
from khepera.controller import Controller
from khepera.errors import KheperaError
from khepera.files import require_new
from khepera.profile import load_profile
from khepera.robot import Sense
from khepera.terminal import Positive, report, say


def _finite_and_positive(_: type, value: float | None) -> None:
    if value is not None and not 0 < value < math.inf:
        raise ValueError("Must be a number above 0.")


Amount = Annotated[float | None, Parameter(validator=_finite_and_positive)]
Count = Annotated[int | None, Positive]


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Cable:
    """How to reach the robot.

    Args:
        port: A device such as /dev/ttyUSB0 or COM3, a pyserial URL, or mock://.
        baud: The robot's baud rate. By default it is found by trying.
        model: The robot's model, khepera1 to khepera4. By default it is found by asking.
        profile: The robot's profile, from `khepera calibrate`.
        trace: Show all that crosses the wire, on stderr.
    """

    port: str
    baud: Count = None
    model: str | None = None
    profile: Path | None = None
    trace: bool = False

    def connect(
        self, max_speed: int | None = None, **mock: Any
    ) -> AbstractContextManager[SerialRobot]:
        """`mock` gives options for a mock:// port, where its URL names none."""
        return connect(
            self.port,
            baud=self.baud,
            model=self.model,
            profile=load_profile(self.profile) if self.profile else None,
            max_speed=max_speed,
            trace=_show_trace if self.trace else None,
            mock=mock,
        )

    @contextmanager
    def connect_for(self, controller: Controller) -> Iterator[tuple[SerialRobot, Controller]]:
        """The robot, and the controller fitted to it. A mock is put in the controller's world."""
        with self.connect(**self._mock_for(controller)) as robot:
            controller = fitted(controller, robot)
            on_add_on = Sense.FLOOR in controller.senses and not robot.mock
            if on_add_on and isinstance(robot, ClassicRobot):
                floor = robot.profile.floor  # an open input cannot be told from a sensor
                say(
                    f"The floor sensor on analog channel {floor.channel} reads "
                    f"{robot.analog(floor.channel)}; white should be near {floor.white} and black "
                    f"near {floor.black}. If not, use `khepera calibrate`."
                )
            yield robot, controller

    def _mock_for(self, controller: Controller) -> dict[str, Any]:
        if not is_mock(self.port):
            return {}
        stated = {"model": self.model, "profile": self.profile}
        chosen = {name: value for name, value in stated.items() if value} | url_options(self.port)
        options, task = own_world(controller, chosen), controller.origin.task
        if "task" not in {*options, *chosen}:
            cause = f"task {task!r} is code, or was not found" if task else "file names no task"
            say(
                f"The controller's {cause}, so the mock robot is in a plain arena. "
                "To choose its task, use --port 'mock://?task=FILE'."
            )
        return options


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


def _counted(count: int, one: str, many: str = "") -> str:
    return f"1 {one}" if count == 1 else f"{count:,} {many or one + 's'}"


class Outing:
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
        loop, robot, link = self.loop, self.loop.robot, self.loop.robot.link
        extra: dict[str, Any] = {}
        more = ""
        if robot.mock and self.command != "record":
            extra, more = what_the_mock_did(robot.mock, robot.clock.now())
        result = {
            "steps": loop.steps,
            "seconds": round(loop.elapsed_s, 4),
            "rate_hz": round(loop.rate_hz, 3),
            "overruns": loop.overruns,
            "retries": link.retries,
            "reboots": link.reboots,
            "stalls": robot.stalls,
            "model": robot.model.name,
            "baud": link.port.baudrate,
            "log": self.log and str(self.log),
            "interrupted": self.interruption is not None,
        }
        lines = [
            f"{_counted(loop.steps, 'step')} in {loop.elapsed_s:.2f} s ({loop.rate_hz:.1f} Hz), "
            f"with {_counted(loop.overruns, 'overrun')} and "
            f"{_counted(link.retries, 'retry', 'retries')}. The wheels are stopped.",
            link.reboots and f"Reboots of the robot: {link.reboots}. Check its power supply.",
            robot.stalls and f"Blocked wheels, whose motors had to be reset: {robot.stalls}.",
            more,
            self.log and f"Logged to {self.log}. `khepera show {self.log}` plots it.",
        ]
        try:
            report(result | extra, "\n".join(map(str, filter(None, lines))), as_json)
        finally:
            if self.interruption:  # after a hang-up there is no terminal to report to
                sys.exit(128 + self.interruption.number)
