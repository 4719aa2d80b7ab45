"""Opens a robot for use, and stops its wheels however that use ends."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

from hardware.classic_robot import ClassicRobot
from hardware.identify import NoAnswerError, identify
from hardware.khepera3_robot import Khepera3Robot
from hardware.link import Link, Trace
from hardware.ports import is_bluetooth, is_mock, open_port
from hardware.protocol.dialects import KHEPERA_IV, UNIDENTIFIED, VERSION, Dialect
from hardware.safety.guardian import Guardian, guarded_port
from hardware.safety.signals import stopping_on_signals
from hardware.serial_robot import SerialRobot
from khepera.errors import KheperaError
from khepera.models import RobotModel, robot_model
from khepera.profile import Profile, nominal_profile

SERVER_WAIT_S = 120

_DRIVERS = {"khepera2": ClassicRobot, "khepera3": Khepera3Robot, "khepera4": SerialRobot}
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
    mock: Mapping[str, Any] | None = None,
) -> Iterator[SerialRobot]:
    """Identify the robot on `port`, stop it, and yield it. A I or II is a `ClassicRobot`.

    Args:
        port: A device, a pyserial URL, or `mock://` with its options.
        baud: Found by trying, if not given.
        model: By default the robot is asked, and a Khepera I is told from a II by its readings.
        profile: The robot's own. It names the model, and the floor sensor's channel.
        max_speed: The gate's limit in speed units; by default 240 mm/s.
        trace: Is given a line of text for all that crosses the wire.
        mock: Options for a `mock://` port, where its URL names none.
    """
    if profile and model and robot_model(model).name != profile.model:
        raise KheperaError(
            f"The profile is for a {profile.model}, not a {model}. Give only one of them."
        )
    name = profile.model if profile else model
    stated = robot_model(name) if name else None
    first_baud = baud or UNIDENTIFIED.bauds[0]
    with ExitStack() as stack:
        guardian = None
        if is_mock(port):
            options = {**(mock or {}), **({"model": name, "profile": profile} if name else {})}
            link = Link(stack.enter_context(open_port(port, first_baud, options)), trace)
        else:
            guardian = stack.enter_context(guarded_port(port, first_baud))
            link = Link(guardian.port, trace)
        dialect, firmware = _identified(link, baud, guardian)
        robot = _DRIVERS[dialect.model.name](link, dialect, firmware, guardian)
        stack.enter_context(stopping_on_signals(partial(_if_moving, robot, robot.halt)))
        stack.callback(_if_moving, robot, robot.stop)
        robot.stop()
        _settle_model(robot, stated, profile, insisted=bool(model))
        robot.limit_speed(max_speed)
        yield robot


def _if_moving(robot: SerialRobot, stop: Callable[[], None]) -> None:
    if robot.may_be_moving:
        stop()


def _identified(link: Link, baud: int | None, guardian: Guardian | None) -> tuple[Dialect, str]:
    """A Khepera IV's server must start after Bluetooth is opened, and crashes if it is closed."""
    if not guardian:
        return identify(link, baud)
    wireless = is_bluetooth(str(link.port.port))
    guardian.brief(keep_open=wireless, probe=guardian.duty.probe or VERSION.encode().decode())
    dialect, firmware = _await_server(link, baud) if wireless else identify(link, baud)
    guardian.brief(
        baud=link.port.baudrate,
        stop=dialect.stop_line,
        patience_s=link.patience_s,
        keep_open=wireless and dialect is KHEPERA_IV,
    )
    if guardian.duty.keep_open:
        _tell(
            "Closing Bluetooth would crash this Khepera IV, so khepera keeps the port open between "
            "commands. Stop kh4server over SSH before you disconnect or switch off."
        )
    return dialect, firmware


def _await_server(link: Link, baud: int | None) -> tuple[Dialect, str]:
    baud, deadline_s = baud or KHEPERA_IV.bauds[0], link.clock.now() + SERVER_WAIT_S
    with suppress(NoAnswerError):
        return identify(link, baud)
    _tell(
        f"Bluetooth is open, but nothing answers yet. On a Khepera IV, start kh4server over SSH "
        f"now. Waiting for up to {SERVER_WAIT_S} s; Ctrl-C gives up."
    )
    while link.clock.now() < deadline_s:
        with suppress(NoAnswerError):
            return identify(link, baud)
    return identify(link, baud)


def _settle_model(
    robot: SerialRobot, stated: RobotModel | None, profile: Profile | None, insisted: bool
) -> None:
    port, layout = robot.link.port.port, robot.dialect.model.layout
    if stated and stated.layout != layout:
        raise KheperaError(
            f"The robot on {port} is a {layout}, not a {stated.name}. "
            "Check the port, and the model or profile that you gave."
        )
    robot.seen = seen = robot.evidence_of_model()
    if stated and seen.model and seen.model != stated:
        doubt = f"The robot on {port} looks like a {seen.model.name}: {seen.reason}."
        if not insisted:
            raise KheperaError(
                f"{doubt} But the profile is of a {stated.name}. Give this robot's own, or add "
                f"--model {stated.name} if you are sure."
            )
        _tell(f"{doubt} It is taken for a {stated.name}, as you said.")
    robot.model = stated or seen.model or robot.model
    robot.profile = profile or nominal_profile(robot.model)
    robot.model_stated, robot.profile_stated = bool(stated or seen.model), bool(profile)
