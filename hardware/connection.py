"""Opens a robot for use, and stops its wheels however that use ends."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from hardware.classic_robot import ClassicRobot
from hardware.identify import identify
from hardware.link import Link, Trace
from hardware.ports import is_mock, open_port
from hardware.protocol.dialects import KHEPERA_I_II, UNIDENTIFIED
from hardware.safety.guardian import Guardian
from hardware.safety.signals import stopping_on_signals
from hardware.serial_robot import SerialRobot
from khepera.errors import KheperaError
from khepera.models import robot_model
from khepera.profile import Profile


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
        model: The model, if known. Nothing on the wire tells a Khepera I from a II.
        profile: The robot's own. It names the model, and the floor sensor's channel.
        max_speed: The gate's limit in speed units; by default 240 mm/s.
        trace: Is given a line of text for all that crosses the wire.
        mock: Options for a `mock://` port, where its URL names none.
    """
    stated = robot_model(model) if model else None
    if profile:
        if stated and stated.name != profile.model:
            raise KheperaError(
                f"The profile is for a {profile.model}, not a {model}. Give only one of them."
            )
        stated = robot_model(profile.model)
    mock = dict(mock or {})
    if stated:
        mock |= {"model": stated.name, "profile": profile}
    with open_port(port, baud or UNIDENTIFIED.bauds[0], mock) as opened:
        link = Link(opened, trace)
        dialect, firmware = identify(link, baud)
        device = getattr(opened, "device", None)
        stated = stated or (device.body.model if device else None)
        kind = ClassicRobot if dialect is KHEPERA_I_II else SerialRobot
        kind(link, dialect, firmware).stop()
        if stated and stated.layout != dialect.model.layout:
            raise KheperaError(
                f"The robot on {port} is a {dialect.model.layout}, not a {stated.name}. "
                "Check the port, and the model or profile that you gave."
            )
        robot = kind(link, dialect, firmware, stated, profile, max_speed)
        with _guarded(robot, needs_guardian=not is_mock(port)):
            yield robot


@contextmanager
def _guarded(robot: SerialRobot, needs_guardian: bool) -> Iterator[None]:
    robot.may_be_moving = False

    def pause() -> None:
        if robot.may_be_moving:
            robot.expect_within(0)  # the guardian repeats the order, which a busy III or IV drops
            robot.halt()

    with stopping_on_signals(pause):
        try:
            if needs_guardian:
                robot.guardian = Guardian(robot.link.port, robot.dialect.stop_line)
                if not robot.guardian.started:
                    raise KheperaError(
                        "Cannot start the process that stops the wheels if this one is killed. "
                        "Check that this Python can start another."
                    )
            yield
        finally:
            try:
                if robot.may_be_moving:
                    robot.stop()
            finally:
                if robot.guardian:
                    robot.guardian.dismiss(wheels_stopped=not robot.may_be_moving)
