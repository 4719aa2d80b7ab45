"""What a guardian must do for its robot, and how it passes that on to the next command's."""

import json
import os
import tempfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

PROGRAM = "hardware.safety.watch"


class Duty(NamedTuple):
    baud: int
    stop: str = ""  # the line that stops the wheels, or none if they are known to be still
    probe: str = ""  # a line that changes nothing
    patience_s: float = 0.3  # for a reply to either
    keep_open: bool = False  # closing the port would crash the robot, for as long as it answers

    @property
    def is_done(self) -> bool:
        return not (self.stop or self.keep_open)


class Note(NamedTuple):
    """Left by a guardian that has outlived its command. It ends when the note is removed."""

    pid: int
    handle: int  # its port's, for `sharing.open_shared`
    duty: Duty


def leave_note(port: str, note: Note) -> None:
    remove_note(port)
    with suppress(OSError), _path(port).open("x") as file:
        json.dump(note, file)


def read_note(port: str) -> Note | None:
    """The note of a guardian that is still at work on this port."""
    with suppress(OSError, ValueError, TypeError):
        pid, handle, duty = json.loads(_path(port).read_bytes())
        if is_guardian(pid):
            return Note(pid, handle, Duty(*duty))
    return None


def remove_note(port: str) -> None:
    with suppress(OSError):
        _path(port).unlink()


def is_guardian(pid: int) -> bool:
    with suppress(psutil.Error):
        return PROGRAM in psutil.Process(pid).cmdline()
    return False


def _path(port: str) -> Path:
    """The same for every name of one device."""
    device = os.path.realpath(port) if port.startswith("/") else port.upper().lstrip("\\.")
    return Path(tempfile.gettempdir(), f"khepera-guardian-{zlib.crc32(os.fsencode(device)):08x}")
