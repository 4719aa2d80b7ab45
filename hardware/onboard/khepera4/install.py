"""Puts a controller on a Khepera IV through its console, and starts it."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

from hardware.link import Link
from hardware.onboard.khepera4.build import C_FLAGS, cross_compile, program_source
from hardware.onboard.khepera4.shell import Shell
from hardware.onboard.schedule import Schedule
from hardware.onboard.terminal import Progress, Terminal, on_failure
from khepera.controller import Controller
from khepera.errors import KheperaError

BAUD = 115200
FOLDER = "~/khepera-controller"
I2C_BUSES = ("/dev/i2c-3", "/dev/i2c-2")  # sources disagree, so the first that answers is used

_COMPILE_S = 120


class Installed(NamedTuple):
    built: str  # where
    command: str  # starts it again, from FOLDER


def flash(
    link: Link,
    controller: Controller,
    schedule: Schedule | None = None,
    *,
    buses: Sequence[str] = I2C_BUSES,
    progress: Progress = iter,
) -> Installed:
    """Log in, stop the controller that is running, and build and start this one."""
    schedule, source = schedule or Schedule(), program_source(controller)
    for bus in buses:
        if not (bus.isascii() and bus.isprintable() and 0 < len(bus) < 256):
            raise KheperaError(f"{bus!r} is not a device's name. Give one like {I2C_BUSES[0]}.")
    steps = schedule.steps(controller.period_s)
    command = f"./controller {schedule.delay_ms} {steps} {shlex.join(buses)}"
    with on_failure("The program was not started, so flash again."):
        shell = Shell(Terminal(link))
        built = install(shell, source, progress)
    with on_failure("If the robot drives after all, switch it off."):
        shell.require(
            command,
            "The program is on the robot but did not start: {output}. "
            "Check that this is a Khepera IV, and name its bus with --i2c.",
        )
    return Installed(built, command)


def install(shell: Shell, source: str, progress: Progress = iter) -> str:
    """Leave the shell in a folder with a verified `controller`. Returns where that was built."""
    shell.require(
        f"mkdir -p {FOLDER} && cd {FOLDER}",
        f"The robot cannot make {FOLDER}: {{output}}. Check that its home folder is writable.",
    )
    shell.run("[ -x controller ] && ./controller")  # stops the one that is driving
    built = None
    if shell.run("command -v gcc").succeeded:
        shell.upload("controller.c", source.encode(), progress)
        if shell.run(f"gcc {' '.join(C_FLAGS)} controller.c -o new -lrt", _COMPILE_S).succeeded:
            built = "on the robot"
    if not built:
        shell.upload("new", cross_compile(source), progress)
    shell.require(
        "chmod +x new && mv -f new controller",
        f"The robot cannot finish the upload: {{output}}. Delete its {FOLDER}.",
    )
    return built or "on this computer"
