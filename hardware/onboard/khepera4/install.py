"""Puts a controller on a Khepera IV through its console, and starts it."""

import shlex
from collections.abc import Sequence

from hardware.onboard.khepera4.build import C_FLAGS, cross_compile, program_source
from hardware.onboard.khepera4.shell import Shell
from hardware.onboard.schedule import Schedule
from hardware.onboard.terminal import Progress
from khepera.controller import Controller
from khepera.errors import KheperaError

BAUD = 115200
FOLDER = "~/khepera-controller"
I2C_BUSES = ("/dev/i2c-3", "/dev/i2c-2")  # sources disagree, so the first that answers is used


def install(shell: Shell, controller: Controller, progress: Progress = iter) -> str:
    """Leave the shell in a folder with a verified `controller`. Returns how that was built."""
    shell.require(
        f"mkdir -p {FOLDER} && cd {FOLDER}",
        f"The robot cannot make {FOLDER}: {{output}}. Check that its home folder is writable.",
    )
    shell.run("[ -x controller ] && ./controller")  # stops the one that is driving
    source, built = program_source(controller), None
    if shell.run("command -v gcc").succeeded:
        shell.upload("controller.c", source.encode(), progress)
        if shell.run(f"gcc {' '.join(C_FLAGS)} controller.c -o new -lrt", 120).succeeded:
            built = "on the robot"
    if not built:
        shell.upload("new", cross_compile(source), progress)
    shell.require(
        "chmod +x new && mv -f new controller",
        f"The robot cannot finish the upload: {{output}}. Delete its {FOLDER}, and flash again.",
    )
    return built or "on this computer"


def start_command(controller: Controller, schedule: Schedule, buses: Sequence[str]) -> str:
    if not all(bus.isascii() and bus.isprintable() for bus in buses):
        raise KheperaError(f"{buses[0]!r} is not a device's name. Give one like {I2C_BUSES[0]}.")
    steps = schedule.steps(controller.period_s)
    return f"./controller {schedule.delay_ms} {steps} {shlex.join(buses)}"


def start(shell: Shell, command: str) -> None:
    shell.require(
        command,
        "The program is on the robot but did not start: {output}. "
        "Check that this is a Khepera IV, and name its bus with --i2c.",
    )
