"""Finds a robot's baud rate and dialect, with commands that are harmless on every model."""

from collections.abc import Sequence

from hardware.link import Link, LinkError, PortLostError, printable
from hardware.protocol.dialects import ANY_PROXIMITY, UNIDENTIFIED, VERSION, Dialect, recognise
from khepera.errors import KheperaError


def identify(link: Link, baud: int | None = None) -> tuple[Dialect, str]:
    """Returns the dialect and the firmware's version.

    No bare line end is sent first: it would complete half a command left in the robot, where
    a `B` spoils it.
    """
    bauds = (baud,) if baud else UNIDENTIFIED.bauds
    for each in bauds:
        link.port.baudrate = each
        link.wait_for_quiet()
        try:
            version = link.ask(VERSION, silences=2)
            break
        except PortLostError:
            raise
        except LinkError:
            if b"ogin:" in link.last_heard or b"assword:" in link.last_heard:
                raise KheperaError(
                    f"{link.port.port} shows a Linux login. On a Khepera IV, or a III with a "
                    "KoreBot, log in with a serial terminal and start K-Team's server "
                    "(kh4server or kh3server), then close the terminal."
                ) from None
    else:
        raise KheperaError(_unanswered(link, bauds))
    for _ in range(4):  # one garbled digit must not choose the dialect
        seen = version, len(link.ask(ANY_PROXIMITY))
        version = link.ask(VERSION)
        if seen[0] == version and (dialect := recognise(*seen)):
            if not baud and link.port.baudrate not in dialect.bauds:
                _try_baud(link, dialect.bauds[0])
            link.settle_on(dialect)
            return dialect, ",".join(version)
    raise KheperaError(
        f"The device on {link.port.port} is not a Khepera I to IV: it answers B with "
        f"'{','.join(('b', *version))}', and N with {seen[1]} values. Check the port."
    )


def _try_baud(link: Link, baud: int) -> None:
    """Bluetooth and USB ports answer at any setting, but timing is judged by the setting."""
    before, link.port.baudrate = link.port.baudrate, baud
    try:
        link.ask(VERSION, silences=2)
    except LinkError:
        link.port.baudrate = before
        link.ask(VERSION)


def _unanswered(link: Link, bauds: Sequence[int]) -> str:
    place = f"on {link.port.port} at {', '.join(map(str, sorted(bauds)))} baud"
    others = " Leave out --baud to try every rate." if len(bauds) == 1 else ""
    if link.last_heard:
        return (
            f"What answers {place} is not a Khepera: it sent '{printable(link.last_heard)}'. "
            f"Check the port, and that the robot is in a serial mode.{others}"
        )
    return (
        f"No answer {place}. Check that the robot is on and in a serial mode, and that the "
        f"cable is straight, not null-modem. After `khepera flash`, reset it first.{others}"
    )
