"""Building programs for the robot, and each shipped controller's size, upload and step."""

import os
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import seconds
from hardware.connection import connect
from hardware.onboard.c_export import to_c
from hardware.onboard.khepera4.build import cross_compile, program_source
from hardware.onboard.m68k.emulator import emulator_installed
from hardware.onboard.m68k.flash import checked_image, flash
from hardware.onboard.m68k.image import build_image
from hardware.onboard.schedule import Schedule
from khepera.controller import Controller, Input, Kind, Link, Node
from khepera.khc import load_controller, shipped_tasks
from khepera.models import KHEPERA2, KHEPERA4
from khepera.robot import Sense


def chain(links: int) -> Controller:
    """Nodes of 20 links, each of which the wheels depend on."""
    inputs = tuple(Input(Sense.PROXIMITY, i % 8, 0, 1 / 1023) for i in range(20))
    rows = range(20, 20 + links // 20)
    nodes = tuple(Node(Kind.TANH, tuple(Link(r - i, 0.3) for i in range(1, 21))) for r in rows)
    return Controller(KHEPERA2, 2.0, 10, inputs, nodes, (rows[-1], rows[-1]))


def children_s() -> float:
    return os.times().children_user + os.times().children_system


def command_s(*arguments: object) -> float:
    before_s = children_s()
    command = [sys.executable, "-m", "khepera", *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True)
    return children_s() - before_s


def building() -> dict[str, float]:
    results = {}
    for links in (100, 1000, 10_000):
        controller = chain(links)
        for name, build in (("68331 image", lambda c: build_image(c).records()), ("C", to_c)):
            spent_s = seconds(lambda build=build, controller=controller: build(controller))
            results[f"{name} of {links:,} links, ms"] = 1000 * spent_s
    if find_spec("ziglang"):
        source = program_source(replace(chain(200), model=KHEPERA4))
        before_s = children_s()
        results["Khepera IV executable of 200 links, bytes"] = len(cross_compile(source))
        results["cross-compiling it, ms"] = 1000 * (children_s() - before_s)
    with TemporaryDirectory() as folder:
        for command, name in (("flash", "box.s37"), ("export", "box.c")):
            spent_s = command_s(command, "builtin:box-pushing", "--output", Path(folder, name))
            results[f"khepera {command} --output {name}, s"] = spent_s
    return results


def emulating() -> dict[str, float]:
    small = chain(200)
    results = {
        "image and rehearsal of 200 links, ms": 1000
        * seconds(lambda: checked_image(small, Schedule(seconds=None)))
    }
    for name in shipped_tasks():
        controller = load_controller(f"builtin:{name}")
        with connect("mock://?clock=virtual&baud=38400&task=box-pushing") as robot:
            image, upload_s, _ = flash(robot, controller)
        results |= {
            f"{name}: image, bytes": len(image.data),
            f"{name}: upload at 38400 baud, s": upload_s,
            f"{name}: step at 16 MHz, % of period": 100 * image.step_s / controller.period_s,
        }
    for task in ("box-pushing", "landmark"):
        spent_s = command_s("flash", f"builtin:{task}", "--port", "mock://")
        results[f"khepera flash builtin:{task} --port mock://, s"] = spent_s
    return results


def measure() -> dict[str, float]:
    return building() | (emulating() if emulator_installed() else {})
