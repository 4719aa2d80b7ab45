"""Finds a robot's baud rate and dialect, with commands that are harmless on every model."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache

from hardware.link import Link, LinkError, PortLostError, PortSharedError, printable
from hardware.ports import is_bluetooth
from hardware.protocol.dialect import ANY_PROXIMITY, BAUDS, Dialect
from hardware.robots import DRIVERS
from hardware.serial_robot import SerialRobot
from khepera.errors import KheperaError
from khepera.models import RobotModel, load_other_robots


class NoAnswerError(KheperaError):
    """Nothing at all was heard."""


def identify(link: Link, baud: int | None = None, stated: RobotModel | None = None) -> SerialRobot:
    """The driver for whatever answers, with its link settled. The `stated` model is tried first."""
    load_other_robots()
    known = [(driver, dialect) for driver in DRIVERS for dialect in driver.dialects]
    known.sort(key=lambda each: not stated or each[1].model.layout != stated.layout)
    usual = [(baud or each.bauds[0], each.preamble) for _, each in known]
    attempts = *usual[: bool(stated)], *((baud or each, b"") for each in BAUDS), *usual
    _find_baud(link, [*dict.fromkeys(attempts)])
    for _ in range(3):
        count = _agreed(lambda: len(link.ask(ANY_PROXIMITY)))
        answer = cache(lambda command: _agreed(lambda: ",".join(link.try_once(command) or ())))
        for driver, dialect in known:
            alike = count == len(dialect["proximity"].gives or ())
            if alike and re.fullmatch(dialect.version, version := answer(dialect["version"])):
                _settle(link, dialect, keep_baud=bool(baud))
                return driver(link, dialect, version)
    link.require_sole_reader()
    raise KheperaError(
        f"The device on {link.port.port} is no robot that khepera knows: it answers N with {count} "
        f"values, and its last words were '{printable(link.last_heard)}'. Check the port."
    )


def _find_baud(link: Link, attempts: Sequence[tuple[int, bytes]]) -> None:
    """No bare line end goes first: it would complete half a command left in the robot."""
    for baud, preamble in attempts:
        link.port.baudrate, link.preamble, link.retries = baud, preamble, 0
        link.wait_for_quiet()
        try:
            link.ask(ANY_PROXIMITY, silences=2)
            return
        except PortLostError, PortSharedError:
            raise
        except LinkError:
            if b"ogin:" in link.last_heard or b"assword:" in link.last_heard:
                raise KheperaError(_at_login(str(link.port.port))) from None
    raise _unanswered(link, {baud for baud, _ in attempts})


def _agreed[T](ask: Callable[[], T]) -> T:
    """The same answer twice running, since one spoilt reply must not choose the dialect."""
    answer = ask()
    for _ in range(5):
        if answer == (answer := ask()):
            break
    return answer


def _settle(link: Link, dialect: Dialect, keep_baud: bool) -> None:
    if link.retries:
        link.require_sole_reader()
    if not keep_baud and (found := link.port.baudrate) not in dialect.bauds:
        # Bluetooth and USB ports answer at any setting, but timing is judged by the setting.
        for link.port.baudrate in dialect.bauds[0], found:
            with suppress(LinkError):
                link.ask(ANY_PROXIMITY, silences=2)
                break
    link.settle_on(dialect)


def _at_login(port: str) -> str:
    if is_bluetooth(port):
        return (
            f"{port} shows a Linux login, which K-Team's server cannot share Bluetooth with. Over "
            "SSH, on a Khepera IV: in /lib/systemd/scripts/bluetooth-auto, replace the getty line "
            "with `rfcomm -r listen 0 1 &`, and restart bluetooth-auto. Then run this command "
            "again, and start kh4server only when it asks. On a III with a KoreBot: remove the "
            "getty on ttyS1 from /etc/inittab, and start kh3server."
        )
    return (
        f"{port} shows a Linux login. On a Khepera IV's USB cable, log in with a serial terminal, "
        "start `kh4server /dev/ttyS2`, and close the terminal. On a III with a KoreBot, start "
        "kh3server, and connect by Bluetooth."
    )


def _unanswered(link: Link, bauds: set[int]) -> KheperaError:
    place = f"on {link.port.port} at {', '.join(map(str, sorted(bauds)))} baud"
    others = " Leave out --baud to try every rate." if len(bauds) == 1 else ""
    if link.last_heard:
        return KheperaError(
            f"What answers {place} is no known robot: it sent '{printable(link.last_heard)}'. "
            f"Check the port, and that the robot is in a serial mode.{others}"
        )
    return NoAnswerError(
        f"No answer {place}. Check that the robot is on and in a serial mode, and that the "
        f"cable is straight, not null-modem. After `khepera flash`, reset it first.{others}"
    )
