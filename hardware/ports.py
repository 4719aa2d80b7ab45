"""Opens serial ports, and says plainly why one will not open."""

import errno
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import serial

from khepera.errors import KheperaError

POLL_S = 0.01  # the longest that one read waits
_WRITE_TIMEOUT_S = 2.0

# With this, any program can call serial.serial_for_url("mock://").
serial.protocol_handler_packages.append("hardware.mock")


def is_mock(name: str) -> bool:
    return name.lower().startswith("mock://")


def open_port(name: str, baud: int, mock: Mapping[str, Any] | None = None) -> serial.Serial:
    """Open a device or a pyserial URL as 8N2, for this process alone.

    `mock` gives options for a `mock://` port, which apply where its URL names none.
    """
    try:
        port: Any = serial.serial_for_url(
            name, baud, stopbits=2, timeout=POLL_S, exclusive=True, do_not_open=True
        )
        if is_mock(name):
            port.defaults = mock or {}
        if not name.lower().startswith("rfc2217://"):  # which refuses one
            port.write_timeout = _WRITE_TIMEOUT_S
        port.open()
    except (OSError, ValueError, re.error) as error:
        raise KheperaError(_explained(name, error)) from None
    with suppress(AttributeError, NotImplementedError, OSError, ValueError):
        port.set_low_latency_mode(True)  # FTDI adapters otherwise hold each reply for 16 ms
    return port


def _explained(name: str, error: Exception) -> str:
    code, text = getattr(error, "errno", None), str(error)
    # On Windows, pyserial keeps only the text of the cause, and a busy port is "denied".
    if code == errno.ENOENT or "FileNotFoundError" in text:
        return (
            f"There is no port {name!r}. Plug the cable in, and see `khepera ports`. "
            "With no robot, use --port mock://."
        )
    if code in (errno.EBUSY, errno.EAGAIN) or "PermissionError" in text:
        return (
            f"The port {name} is busy: another program has it open. Close that program, such as "
            "a serial terminal or another khepera command."
        )
    if code in (errno.EACCES, errno.EPERM):
        return (
            f"You have no permission to use {name}. Join its group, with "
            f"`sudo usermod -aG {_group(name)} $USER`, then log in again."
        )
    if code == errno.EISDIR or "Could not configure port" in text:
        return f"{name} is not a serial port. `khepera ports` lists those that are."
    return f"Cannot open the port {name}: {text}. Check its name against `khepera ports`."


def _group(name: str) -> str:
    with suppress(KeyError, OSError):
        if os.name == "posix" and (group := Path(name).group()) != "root":
            return group
    return "dialout"
