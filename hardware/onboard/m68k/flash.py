"""Flashes a controller to a connected Khepera I or II."""

import statistics
from typing import NamedTuple

from hardware.autopilot import fitted
from hardware.onboard.m68k import loader
from hardware.onboard.m68k.emulator import emulator_installed
from hardware.onboard.m68k.image import Image, build_image
from hardware.onboard.m68k.messages import Message
from hardware.onboard.m68k.proof import Proof, proofs_from_readings, where_to_start
from hardware.onboard.m68k.rehearsal import rehearse
from hardware.onboard.schedule import Schedule
from hardware.onboard.targets import require_as_seen
from hardware.onboard.terminal import Progress, Terminal
from hardware.serial_robot import SerialRobot
from khepera.controller import Controller
from khepera.errors import KheperaError
from khepera.network import pruned
from khepera.robot import Readings, Sense


class Flashed(NamedTuple):
    image: Image
    upload_s: float  # from calling the loader to the program's report
    timed_by_clock: bool  # else by the estimate of a step's time


def checked_image(
    controller: Controller, schedule: Schedule, proofs: list[Proof] | None = None
) -> Image:
    """An image that, where the emulator is installed, has been seen to drive as the host does."""
    image = build_image(controller, schedule, proofs)
    if emulator_installed():
        rehearse(image, controller)
    return image


def flash(
    robot: SerialRobot,
    controller: Controller,
    schedule: Schedule | None = None,
    *,
    store: bool = False,
    progress: Progress = iter,
) -> Flashed:
    """Upload and start a controller. The robot then takes no commands until it is reset."""
    controller = fitted(controller, robot)
    require_as_seen(robot)
    if store and not robot.model.stores_programs:
        raise KheperaError("Only a Khepera II has flash memory for programs. Leave out --store.")
    # A stored program starts on other days, when today's readings will mean nothing.
    proofs = None if store else proofs_from_readings(pruned(controller), _typical_readings(robot))
    image = checked_image(controller, schedule or Schedule(), proofs)
    terminal = Terminal(robot.link)
    if robot.may_be_moving:
        robot.stop()  # after this nothing sends a D, which would spoil a record
    began_s = terminal.clock.now()
    message = (loader.store if store else loader.load)(terminal, image.records(), progress)
    if message in (Message.LIGHT_DISAGREES, Message.FLOOR_DISAGREES):
        raise KheperaError(_disagreement(message, image, store))
    return Flashed(image, terminal.clock.now() - began_s, message == Message.READY)


def _typical_readings(robot: SerialRobot) -> Readings:
    looks = [robot.read(robot.model.inputs) for _ in range(3)]
    by_sense = {sense: zip(*(look[sense] for look in looks), strict=True) for sense in looks[0]}
    return Readings({s: tuple(map(statistics.median_low, each)) for s, each in by_sense.items()})


def _disagreement(message: Message, image: Image, stored: bool) -> str:
    sense = Sense.LIGHT if message == Message.LIGHT_DISAGREES else Sense.FLOOR
    place = where_to_start(image.controller, image.proofs)
    expected, remedy = (
        ("the profile", f"set it down {place}, and type `run user-flash` in a terminal")
        if stored
        else ("those before the upload", "and flash again, with nothing moved meanwhile")
    )
    return (
        f"The robot stays still: its program's {sense} readings disagree with {expected}. "
        f"Reset the robot, {remedy}. If they still disagree, this BIOS has another call for that "
        "sensor: drive the robot with `khepera run`."
    )
