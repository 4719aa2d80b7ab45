"""Which robots can be flashed, and how."""

from hardware.serial_robot import SerialRobot
from khepera.errors import KheperaError, an
from khepera.models import RobotModel
from khepera.terminal import say


def _require_loader(model: RobotModel) -> None:
    if not model.loader:
        raise KheperaError(
            f"khepera cannot flash the {model.layout}. `khepera export FILE --output controller.c` "
            "gives C to build into a program for it, and `khepera run` drives it from here."
        )


def require_rom_loader(model: RobotModel) -> None:
    """Of a robot that has answered on its command line, where only such a loader can be called."""
    _require_loader(model)
    if model.loader == "console":
        raise KheperaError(
            f"Nothing was sent, because the {model.layout} is flashed through its Linux console. "
            f"Give that as --port, with --model {model.name}."
        )


def require_target(model: RobotModel, port: str, store: bool, i2c: str | None) -> None:
    _require_loader(model)
    if model.loader == "console" and (not port or store):
        raise KheperaError(
            f"The {model.layout} is flashed through its Linux console, so give its real --port, "
            "without --store."
        )
    if i2c is not None and model.loader != "console":
        raise KheperaError(f"--i2c is for a Khepera IV, not {an(model.name)}. Leave it out.")
    if store and not port:
        raise KheperaError("--store needs a Khepera II on a --port. Leave it out.")
    if store:
        say("The commands that store a program come from one third party, and are unconfirmed.")


def require_as_seen(robot: SerialRobot) -> None:
    if robot.seen.model not in (None, robot.model):
        raise KheperaError(
            f"Nothing was sent, because this robot does not read as {an(robot.model.name)}: "
            f"{robot.seen.reason}. Check the model that you gave. If it is right, write the "
            "program with --output, and send that from a terminal."
        )


def require_consent(model: RobotModel, stated: bool, evidence: str) -> None:
    if model.loader_confirmed:
        return
    if not stated:
        raise KheperaError(
            f"The robot is taken for {an(model.name)} ({evidence}), whose load address and BIOS "
            f"calls are unconfirmed. Add --model {model.name} to try anyway, or name its model."
        )
    say(f"No {model.name} program was found to check against: its BIOS is taken to be the II's.")
