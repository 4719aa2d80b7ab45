"""A second process that stops the wheels if ours is killed or freezes.

It shares the open port, and listens on a pipe. Each line there is the number of seconds within
which the next is due ("inf" for no limit), or "done". If a line is overdue, or the pipe closes
before "done", it writes the stop command. This file is also that process's whole program, so it
imports nothing of ours.
"""

import math
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import Any

_REPEATS = 3  # the first may only finish half a line, or be dropped by a busy robot
_PAUSE_S = 0.04


class Guardian:
    def __init__(self, port: Any, stop_line: bytes) -> None:
        shared = []
        if os.name == "posix":
            with suppress(OSError):
                shared = [port.fileno()]
        # With no descriptor to share (Windows, RFC 2217), it opens the port once we are gone.
        target = [str(shared[0]), "shared"] if shared else [port.port, str(port.baudrate)]
        self._process: Any = subprocess.Popen(
            [sys.executable, "-P", __file__, stop_line.hex(), *target],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            pass_fds=shared,
            start_new_session=True,  # out of reach of signals to our process group
            creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
        )
        self.started = self._await_ready()

    def _await_ready(self) -> bool:
        with self._process.stdout as ready:
            return bool(ready.read(1))

    def expect_within(self, seconds: float) -> bool:
        """Promise to call again in time. False if the guardian is no longer there."""
        return self._write(f"{seconds}\n")

    def dismiss(self, wheels_stopped: bool) -> None:
        """Unless the wheels are known to have stopped, the guardian tries once more."""
        if wheels_stopped:
            self._write("done\n")
        self._process.stdin.close()
        try:
            self._process.wait(2)  # it holds the port until then
        except subprocess.TimeoutExpired:
            self._process.kill()

    def _write(self, text: str) -> bool:
        try:
            self._process.stdin.write(text.encode())
        except OSError:
            return False
        return True


def _stop(line: bytes, target: str, baud: str) -> None:
    sent = 0
    for _ in range(25):  # a dead process's port can take a moment to come free
        with suppress(OSError):
            if baud == "shared":
                os.write(int(target), line)
            else:
                import serial

                with serial.serial_for_url(target, int(baud), stopbits=2) as port:
                    port.write(line)
                    port.flush()
            sent += 1
        time.sleep(_PAUSE_S)
        if sent == _REPEATS:
            return


def _watch(stop_hex: str, target: str, baud: str) -> None:
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_IGN)
    parent, messages = os.getppid(), queue.SimpleQueue[bytes]()

    def listen() -> None:
        for message in os.fdopen(0, "rb"):
            messages.put(message)
        messages.put(b"")

    threading.Thread(target=listen, daemon=True).start()
    os.write(1, b"!")
    due_s = math.inf
    while os.getppid() == parent:  # a forked child of ours could keep the pipe open
        try:
            message = messages.get(timeout=0.05)
        except queue.Empty:
            if time.monotonic() > due_s:
                due_s = math.inf
                _stop(bytes.fromhex(stop_hex), target, baud)
            continue
        if message == b"done\n":
            return
        if not message:
            break
        due_s = time.monotonic() + float(message)
    _stop(bytes.fromhex(stop_hex), target, baud)


if __name__ == "__main__":
    _watch(*sys.argv[1:])
    os._exit(0)  # without waiting for the listening thread
