"""Opens serial ports, and says plainly why one will not open."""

import errno
import os
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

import serial

from khepera.errors import KheperaError

POLL_S = 0.01  # the longest that one read waits
_WRITE_TIMEOUT_S = 2.0
_MISSING, _BUSY = "FileNotFoundError", "PermissionError"  # on Windows, pyserial keeps only the text

# With this, any program can call serial.serial_for_url("mock://").
serial.protocol_handler_packages.append("hardware.mock")


class NoPortError(KheperaError):
    """There is no such port, or no longer."""


def is_mock(name: str) -> bool:
    return name.lower().startswith("mock://")


def known_start(name: str) -> tuple[int, int] | None:
    """Which start the robot on this port began at, and its seed. Only a mock's name tells."""
    options = dict(parse_qsl(name.partition("://")[2].lstrip("/?")))
    with suppress(ValueError):
        if is_mock(name):
            return abs(int(options.get("start", 0))), abs(int(options.get("seed", 0))) % 2**63
    return None


def open_port(
    name: str, baud: int, hints: Mapping[str, Any] | None = None, exclusive: bool = True
) -> serial.Serial:
    """Open a device or a pyserial URL as 8N2.

    `hints` say what robot and world are expected. A mock becomes those, unless its URL differs.
    """
    try:
        port: Any = serial.serial_for_url(
            os.path.abspath(name) if os.name == "posix" and Path(name).exists() else name,  # noqa: PTH100
            baud,
            stopbits=2,
            timeout=POLL_S,
            exclusive=exclusive or None,
            do_not_open=True,
        )
        if is_mock(name):
            port.hints = hints or {}
        if not name.lower().startswith("rfc2217://"):  # which refuses one
            port.write_timeout = _WRITE_TIMEOUT_S
        port.open()
    except (OSError, ValueError, re.error) as error:
        cause = error.__context__
        if isinstance(cause, FileNotFoundError | ConnectionRefusedError) or _MISSING in str(error):
            raise NoPortError(
                f"There is no port {name!r}. Plug the cable in, and see `khepera ports`. "
                "With no robot, use --port mock://."
            ) from None
        raise KheperaError(_explained(name, error)) from None
    with suppress(AttributeError, NotImplementedError, OSError, ValueError):
        port.set_low_latency_mode(True)  # FTDI adapters otherwise hold each reply for 16 ms
    return port


def is_bluetooth(name: str) -> bool:
    if "://" in name:
        return False
    if sys.platform == "linux":
        return any(path.name.startswith("rfcomm") for path in (Path(name), Path(name).resolve()))
    from serial.tools.list_ports import comports

    # Windows names the bus. On macOS, every serial port that is not USB is Bluetooth.
    return any(
        "BTHENUM" in each.hwid or (sys.platform == "darwin" and each.vid is None)
        for each in comports()
        if each.device.lower() == name.lower().replace("/tty.", "/cu.")
    )


def _explained(name: str, error: Exception) -> str:
    code, text = getattr(error, "errno", None), str(error)
    if os.path.isdir(name) or os.path.isfile(name) or "Could not configure port" in text:  # noqa: PTH112, PTH113
        return f"{name} is not a serial port. `khepera ports` lists those that are."
    if code in (errno.EBUSY, errno.EAGAIN) or _BUSY in text:
        return (
            f"The port {name} is busy: another program has it open. Close that program, such as "
            "a serial terminal or another khepera command."
        )
    if code in (errno.EACCES, errno.EPERM):
        return (
            f"You have no permission to use {name}. Join its group, with "
            f"`sudo usermod -aG {_group(name)} $USER`, then log in again."
        )
    return f"Cannot open the port {name}: {text}. Check its name against `khepera ports`."


def _group(name: str) -> str:
    with suppress(KeyError, OSError):
        if os.name == "posix" and (group := Path(name).group()) != "root":
            return group
    return "dialout"
