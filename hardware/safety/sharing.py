"""Lets a second process use a port that the first has open.

A POSIX device can simply be opened again. Windows opens a port only once, and a serial server
takes only one client, so there the open handle itself is shared. pyserial has no call for that.
"""

import os
import socket
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import serial

from hardware.ports import open_port
from hardware.safety.duty import is_guardian


def handle_of(port: Any) -> int:
    """What `open_shared` needs. On POSIX, it must be passed on to the second process. 0 is none."""
    if sys.platform == "win32":
        return getattr(port, "_port_handle", 0)
    return port._socket.fileno() if port.port.lower().startswith("socket://") else 0


def open_shared(name: str, baud: int, pid: int, handle: int) -> serial.Serial:
    """The port that process `pid` has open as `handle`."""
    if not handle:
        return open_port(name, baud, exclusive=False)
    from unittest.mock import patch

    if sys.platform == "win32":
        import _winapi as windows

        source = windows.OpenProcess(windows.PROCESS_DUP_HANDLE, False, pid)
        own = windows.DuplicateHandle(
            source, handle, windows.GetCurrentProcess(), 0, False, windows.DUPLICATE_SAME_ACCESS
        )
        windows.CloseHandle(source)
        opening = patch("serial.win32.CreateFile", return_value=own)
    else:
        opening = patch("socket.create_connection", return_value=socket.socket(fileno=handle))
    with opening:
        return open_port(name, baud)


def other_users(name: str) -> list[str]:
    """The other programs that have a device open, as far as Linux tells us."""
    device, users = os.path.realpath(name), []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            files = {os.path.realpath(each) for each in (process / "fd").iterdir()}
            serves_it = any(file.endswith("/ptmx") for file in files)  # a pseudo-terminal's far end
            pid = int(process.name)
            if device in files and not (serves_it or pid == os.getpid() or is_guardian(pid)):
                users.append(f"{(process / 'comm').read_text().strip()}, process {pid}")
    return users
