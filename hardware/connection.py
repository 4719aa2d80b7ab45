"""Opens a robot for use, and stops its wheels however that use ends."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

from hardware.identify import NoAnswerError, identify
from hardware.link import Link, Trace
from hardware.ports import is_bluetooth
from hardware.protocol.dialect import BAUDS
from hardware.safety.guardian import Guardian, guarded_port
from hardware.serial_robot import SerialRobot
from khepera.errors import KheperaError, an
from khepera.models import RobotModel
from khepera.profile import Profile, nominal_profile, stated_model
from khepera.signals import stopping_on_signals

SERVER_WAIT_S = 120

_BLUETOOTH_BAUD = 115200
_tell = logging.getLogger("khepera").warning


@contextmanager
def connect(
    port: str,
    *,
    baud: int | None = None,
    model: str | None = None,
    profile: Profile | None = None,
    max_speed: int | None = None,
    trace: Trace | None = None,
    hints: Mapping[str, Any] | None = None,
) -> Iterator[SerialRobot]:
    """Identify the robot on `port`, stop it, and yield it.

    Args:
        port: A device, a pyserial URL, or `mock://` with its options.
        baud: Found by trying, if not given.
        model: By default the robot is asked, and a Khepera I is told from a II by its readings.
        profile: The robot's own. It names the model, and the floor sensor's channel.
        max_speed: The gate's limit in speed units; by default 240 mm/s.
        trace: Is given a line of text for all that crosses the wire.
        hints: What world is expected, for a port that simulates one.
    """
    if stated := stated_model(model, profile):
        hints = {**(hints or {}), "model": stated.name, "profile": profile}
    with ExitStack() as stack:
        opened, guardian = stack.enter_context(guarded_port(port, baud or BAUDS[0], hints or {}))
        robot = _identified(Link(opened, trace), baud, stated, guardian)
        stack.enter_context(stopping_on_signals(partial(_if_moving, robot, robot.halt)))
        stack.callback(_if_moving, robot, robot.stop)
        robot.stop()
        _settle_model(robot, stated, profile, insisted=bool(model))
        robot.limit_speed(max_speed)
        yield robot


def _if_moving(robot: SerialRobot, stop: Callable[[], None]) -> None:
    if robot.may_be_moving:
        stop()


def _identified(
    link: Link, baud: int | None, stated: RobotModel | None, guardian: Guardian | None
) -> SerialRobot:
    """A Khepera IV's server must start after Bluetooth is opened, and crashes if it is closed."""
    if not guardian:
        return identify(link, baud, stated)
    wireless = is_bluetooth(str(link.port.port))
    guardian.brief(keep_open=wireless, probe=guardian.duty.probe or link.text_of(link.sync))
    robot = (_await_server if wireless else identify)(link, baud, stated)
    robot.guardian, keep_open = guardian, wireless and robot.dialect.bluetooth_must_stay_open
    probe = link.text_of(link.sync)
    guardian.brief(baud=robot.baud, probe=probe, patience_s=link.patience_s, keep_open=keep_open)
    if keep_open:
        _tell(
            "Closing Bluetooth would crash this robot, so khepera keeps the port open between "
            "commands. Stop its server over SSH before you disconnect or switch off."
        )
    return robot


def _await_server(link: Link, baud: int | None, stated: RobotModel | None) -> SerialRobot:
    deadline_s = link.clock.now() + SERVER_WAIT_S
    attempt = partial(identify, link, baud or _BLUETOOTH_BAUD, stated)
    with suppress(NoAnswerError):
        return attempt()
    _tell(
        f"Bluetooth is open, but nothing answers yet. On a Khepera IV, start kh4server over SSH "
        f"now. Waiting for up to {SERVER_WAIT_S} s; Ctrl-C gives up."
    )
    while link.clock.now() < deadline_s:
        with suppress(NoAnswerError):
            return attempt()
    return attempt()


def _settle_model(
    robot: SerialRobot, stated: RobotModel | None, profile: Profile | None, insisted: bool
) -> None:
    port, layout = robot.port_name, robot.dialect.model.layout
    if stated and stated.layout != layout:
        raise KheperaError(
            f"The robot on {port} is {an(layout)}, not {an(stated.name)}. "
            "Check the port, and the model or profile that you gave."
        )
    robot.seen = seen = robot.evidence_of_model()
    if stated and seen.model and seen.model != stated:
        doubt = f"The robot on {port} looks like {an(seen.model.name)}: {seen.reason}."
        if not insisted:
            raise KheperaError(
                f"{doubt} But the profile is of {an(stated.name)}. Give this robot's own, or add "
                f"--model {stated.name} if you are sure."
            )
        _tell(f"{doubt} It is taken for {an(stated.name)}, as you said.")
    robot.model = stated or seen.model or robot.model
    robot.profile = profile or nominal_profile(robot.model)
    robot.model_known, robot.profile_known = bool(stated or seen.model), bool(profile)
