"""Finds a robot's baud rate and dialect, with commands that are harmless on every model."""

from collections.abc import Sequence

from hardware.link import Link, LinkError, PortLostError, PortSharedError, printable
from hardware.ports import is_bluetooth
from hardware.protocol.dialects import ANY_PROXIMITY, UNIDENTIFIED, VERSION, Dialect, recognise
from khepera.errors import KheperaError


class NoAnswerError(KheperaError):
    """Nothing at all was heard."""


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
        except (PortLostError, PortSharedError):
            raise
        except LinkError:
            if b"ogin:" in link.last_heard or b"assword:" in link.last_heard:
                raise KheperaError(_at_login(str(link.port.port))) from None
    else:
        raise _unanswered(link, bauds)
    seen = version, len(link.ask(ANY_PROXIMITY))
    for _ in range(6):  # one spoilt reply must not choose the dialect
        before, seen = seen, (link.ask(VERSION), len(link.ask(ANY_PROXIMITY)))
        version = seen[0]
        if seen == before and (dialect := recognise(*seen)):
            if link.retries:
                link.require_sole_reader()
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


def _unanswered(link: Link, bauds: Sequence[int]) -> KheperaError:
    place = f"on {link.port.port} at {', '.join(map(str, sorted(bauds)))} baud"
    others = " Leave out --baud to try every rate." if len(bauds) == 1 else ""
    if link.last_heard:
        return KheperaError(
            f"What answers {place} is not a Khepera: it sent '{printable(link.last_heard)}'. "
            f"Check the port, and that the robot is in a serial mode.{others}"
        )
    return NoAnswerError(
        f"No answer {place}. Check that the robot is on and in a serial mode, and that the "
        f"cable is straight, not null-modem. After `khepera flash`, reset it first.{others}"
    )
