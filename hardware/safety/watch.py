"""The guardian's own program. See `guardian` for the side that starts and briefs it.

While its owner has the port, it only writes: it repeats the stop for as long as the owner is
suspended or overdue. Once the owner has let go or died, it also listens, and stays until its duty
is done, the port is gone, or the next command takes over.
"""

import json
import math
import os
import queue
import re
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil
import serial

from hardware.ports import NoPortError, open_port
from hardware.safety.duty import Duty, Note, leave_note, read_note, remove_note
from hardware.safety.sharing import handle_of, open_shared
from khepera.errors import KheperaError

_POLL_S = 0.04
_REPEAT_S = 0.2  # a stop may only finish half a line, be dropped by a busy robot, or go unheard
_SERVER_GONE_S = 5.0  # of silence


class Watch:
    def __init__(self, name: str, owner_pid: int, handle: int, duty: Duty) -> None:
        self.name, self.owner, self.duty = name, psutil.Process(owner_pid), duty
        self.port: serial.Serial | None = None
        if handle or "://" not in name:
            self.port = open_shared(name, duty.baud, owner_pid, handle)

    def serve_owner(self, briefings: queue.SimpleQueue[bytes]) -> None:
        due_s, next_stop_s = math.inf, 0.0
        while True:
            try:
                if not (briefing := briefings.get(timeout=_POLL_S).strip()):
                    return
                duty, within_s = json.loads(briefing)
                self.duty, due_s = Duty(*duty), time.monotonic() + within_s
            except queue.Empty:
                status, now_s = self._owner_status(), time.monotonic()
                if status == psutil.STATUS_ZOMBIE:  # a child that it forked keeps the pipe open
                    return
                frozen = status == psutil.STATUS_STOPPED or now_s > due_s
                if self.duty.stop and frozen and now_s > next_stop_s:
                    next_stop_s = now_s + _REPEAT_S
                    self._exchange(self.duty.stop, listen=False)

    def finish_duty(self) -> None:
        heard_s = time.monotonic()
        noted = self._leave_note()
        _tell_owner()
        while not noted or self._note_is_ours():
            stop, probe = self.duty.stop, self.duty.probe
            # Replies come in order, so the one after the probe's cannot be an earlier order's.
            if all(map(self._exchange, (stop, probe, stop) if stop else (probe,))):
                self.duty, heard_s = self.duty._replace(stop=""), time.monotonic()
            elif not stop and time.monotonic() > heard_s + _SERVER_GONE_S:
                return
            if self.duty.is_done:
                return
            time.sleep(_POLL_S if stop else _REPEAT_S)

    def withdraw_note(self) -> None:
        if self._note_is_ours():
            remove_note(self.name)

    def _leave_note(self) -> bool:
        handle = handle_of(self.port) if self.port and sys.platform == "win32" else 0
        leave_note(self.name, Note(os.getpid(), handle, self.duty))
        return self._note_is_ours()

    def _note_is_ours(self) -> bool:
        note = read_note(self.name)
        return bool(note and note.pid == os.getpid())

    def _owner_status(self) -> str:
        try:
            return self.owner.status()
        except psutil.NoSuchProcess:
            return psutil.STATUS_ZOMBIE

    def _exchange(self, line: str, listen: bool = True) -> bool:
        """Send a line. Whether the robot answered it, with the same letter in lower case."""
        try:
            self.port = port = self.port or open_port(self.name, self.duty.baud, exclusive=False)
            if listen:
                port.baudrate = self.duty.baud  # the owner may have left another
                port.read(port.in_waiting)
            port.write(line.encode())
            letter = next(filter(str.isalpha, line)).lower().encode()
            heard, deadline_s = b"", time.monotonic() + self.duty.patience_s
            while listen and time.monotonic() < deadline_s:
                heard += port.read(port.in_waiting or 1)
                if re.search(rb"(?:^|[\r\n])%b[,\r\n]" % letter, heard):
                    return True
        except NoPortError:
            raise
        except OSError, KheperaError:
            self._drop_port()
        return False

    def _drop_port(self) -> None:
        # Once we close it, a device's name may be given to something else.
        if self.name.startswith("/") and not Path(self.name).exists():
            raise NoPortError
        with suppress(OSError):
            if self.port:
                self.port.close()
        self.port = None


def _tell_owner() -> None:
    with suppress(OSError):
        os.write(1, b"!")


def _briefings() -> queue.SimpleQueue[bytes]:
    """The owner's lines. An empty one means that it has let go, or died."""
    lines = queue.SimpleQueue[bytes]()

    def listen() -> None:
        for line in os.fdopen(0, "rb"):
            lines.put(line)
        lines.put(b"")

    threading.Thread(target=listen, daemon=True).start()
    return lines


def main(name: str, owner_pid: str, handle: str, duty: str) -> None:
    for ending in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"):
        if hasattr(signal, ending):
            signal.signal(getattr(signal, ending), signal.SIG_IGN)
    watch = Watch(name, int(owner_pid), int(handle), Duty(*json.loads(duty)))
    _tell_owner()
    with suppress(NoPortError):
        watch.serve_owner(_briefings())
        if not watch.duty.is_done:
            watch.finish_duty()
    watch.withdraw_note()
    os._exit(0)  # closing the port would reset it under the next command, on Windows


if __name__ == "__main__":
    main(*sys.argv[1:])
