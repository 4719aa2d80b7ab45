"""A second process that stops the wheels when ours cannot. `watch` is its program."""

import json
import math
import os
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil
import serial

from hardware.ports import open_port
from hardware.safety.duty import PROGRAM, Duty, read_note, remove_note
from hardware.safety.sharing import handle_of, open_shared
from khepera.errors import KheperaError


class Guardian:
    _process: Any

    def __init__(self, port: serial.Serial, duty: Duty) -> None:
        self.port, self.duty = port, duty
        self._start()

    def brief(self, within_s: float = math.inf, **changes: Any) -> None:
        """Change its duty. It sends any stop unless it is briefed again in this many seconds."""
        self.duty = self.duty._replace(**changes)
        line = f"{json.dumps([self.duty, within_s])}\n".encode()
        try:
            self._process.stdin.write(line)
        except OSError:  # someone has killed it
            self.leave()
            self._start()
            self._process.stdin.write(line)

    def leave(self) -> None:
        """Leave the robot to it. It ends at once if nothing remains to be done."""
        with self._process.stdin as briefings, suppress(OSError):
            briefings.write(b"\n")
        with self._process.stdout as answers:
            answers.read(1)  # it has ended, or left its note
        threading.Thread(target=self._process.wait, daemon=True).start()

    def _start(self) -> None:
        name, handle = str(self.port.port), handle_of(self.port)
        arguments = name, str(os.getpid()), str(handle), json.dumps(self.duty)
        # Out of reach of signals to our job, and of Ctrl-C in our console.
        apart: dict[str, Any] = {"start_new_session": True, "pass_fds": [handle] if handle else []}
        if sys.platform == "win32":
            apart = {"creationflags": subprocess.CREATE_NO_WINDOW}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", PROGRAM, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            cwd=Path.cwd().anchor,  # or it could keep the user's folder from being removed
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            **apart,
        )
        if not self._process.stdout.read(1):
            self.leave()
            raise KheperaError(
                "Cannot start the process that stops the wheels if this one is killed. "
                "Check that this Python can start another."
            )


@contextmanager
def guarded_port(
    name: str, baud: int, hints: Mapping[str, Any]
) -> Iterator[tuple[serial.Serial, Guardian | None]]:
    """Open a port with a guardian, which takes over whatever an earlier one had yet to do."""
    note, guardian = read_note(name), None
    if note and "://" in name:  # a serial server takes one client at a time
        remove_note(name)
        with suppress(psutil.Error):
            psutil.Process(note.pid).wait(1)
    if note and note.handle:
        port = open_shared(name, baud, note.pid, note.handle)
    else:
        port = open_port(name, baud, hints)
    try:
        if not hasattr(port, "clock"):  # else its robot lives and dies with this process
            guardian = Guardian(port, note.duty if note else Duty(baud))
            remove_note(name)
        yield port, guardian
    finally:
        try:
            port.close()
        finally:
            if guardian:
                guardian.leave()
