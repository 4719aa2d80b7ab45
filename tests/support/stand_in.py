"""The least that answers as a Khepera II on a pseudo-terminal. It shares no code with khepera."""

import os
import re
import select
import threading
import time
import tty


class StandIn:
    """`replies` maps a command's letter to its reply. Without an entry, it is unknown."""

    def __init__(self):
        self.replies = {
            b"B": b"b,5.02,5.01",
            b"D": b"d",
            b"E": b"e,0,0",
            b"H": b"h,12,-34",
            b"I": b"i,880",
            b"N": b"n,40,44,48,52,56,60,64,1020",
            b"O": b"o,500,490,480,470,460,450,440,430",
        }
        self.mute = False  # it still hears, and obeys
        self.heard = []  # (time, line)
        self.wheels, self.wheels_since = (0, 0), 0.0
        self._ours, self._theirs = os.openpty()
        tty.setraw(self._theirs)
        os.set_blocking(self._ours, False)
        self.path = os.ttyname(self._theirs)
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._serve)
        self._thread.start()

    @property
    def lines(self):
        return [line for _, line in self.heard]

    @property
    def moving(self):
        return self.wheels != (0, 0)

    def _serve(self):
        pending = b""
        while not self._closing.is_set():
            if select.select([self._ours], [], [], 0.02)[0]:
                *lines, pending = re.split(rb"[\r\n]", pending + os.read(self._ours, 1024))
                for line in filter(None, lines):
                    self._obey(line)

    def _obey(self, line):
        self.heard.append((time.monotonic(), line))
        order = re.fullmatch(rb"D,(-?\d+),(-?\d+)", line)
        if order and (wheels := (int(order[1]), int(order[2]))) != self.wheels:
            self.wheels_since, self.wheels = time.monotonic(), wheels
        if not self.mute:
            os.write(self._ours, self.replies.get(line[:1], b"Command not found") + b"\r\n")

    def close(self):
        """As when the adapter is unplugged."""
        if not self._closing.is_set():
            self._closing.set()
            self._thread.join()
            os.close(self._ours)
            os.close(self._theirs)


def wait_until(condition, timeout_s=60):
    """The limit allows for a cold numba cache on a busy machine."""
    deadline = time.monotonic() + timeout_s
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
