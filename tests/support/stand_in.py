"""The least that answers as a Khepera on a pseudo-terminal. It shares no code with khepera."""

import os
import re
import select
import socket
import threading
import time
from contextlib import contextmanager, suppress

import psutil

REPLIES = {
    "khepera2": {
        b"B": b"b,5.02,5.01",
        b"D": b"d",
        b"E": b"e,0,0",
        b"H": b"h,12,-34",
        b"I": b"i,880",
        b"N": b"n,40,44,48,52,56,60,64,1020",
        b"O": b"o,500,490,480,470,460,450,440,430",
    },
    "khepera3": {
        b"B": b"b,3,0",
        b"D": b"d",
        b"M": b"m",
        b"N": b"n" + b",20" * 11 + b",99",
        b"R": b"r,12,-34",
    },
    "khepera4": {
        b"B": b"b,B,5",
        b"D": b"d",
        b"N": b"n" + b",110" * 12,
        b"O": b"o" + b",1020" * 12,
        b"R": b"r,12,-34",
    },
}
REPLIES["epuck"] = {  # an e-puck 2 with no ground sensors
    b"C": b"c,3",
    b"D": b"d",
    b"E": b"e,0,0",
    b"M": b"m,0,0,0",
    b"N": b"n,12,0,31,8,0,4,17,3850",
    b"O": b"o" + b",3900" * 8,
    b"Q": b"q,70000,-34",
    b"V": b"v,Version 2.0 January 2018 GCtronic\r\nHW version: 200",
}
REPLIES["khepera1"] = REPLIES["khepera2"] | {b"N": b"n,0,3,9,0,1,6,0,1023"}


class StandIn:
    """`replies` maps a command's letter to its reply. Without an entry, it is unknown."""

    def __init__(self):
        import tty

        self.become("khepera2")
        self.ending = b"\r\n"
        self.mute = False  # it still hears, and obeys
        self.deaf = False  # as with a loose plug
        self.stalled = self.jammed = False  # a Khepera III's motors: until `M`, and for good
        self.heard = []  # (time, line)
        self.wheels, self.wheels_since = (0, 0), 0.0
        self.closes = 0  # by the last client that had the port open
        self._ours, theirs = os.openpty()
        tty.setraw(theirs)
        os.set_blocking(self._ours, False)
        self.path = os.ttyname(theirs)
        os.close(theirs)
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._serve)
        self._thread.start()

    def become(self, model):
        self.replies = dict(REPLIES[model])

    @property
    def lines(self):
        return [line for _, line in self.heard]

    @property
    def moving(self):
        return self.wheels != (0, 0)

    def reboot(self):
        self._turn((0, 0))
        self._say(b"ROM of minirobot KHEPERA\r\nSerial Communication Protocol")

    def _serve(self):
        pending, was_open = b"", False
        while not self._closing.is_set():
            try:
                ready = select.select([self._ours], [], [], 0.02)[0]
                data, was_open = os.read(self._ours, 1024) if ready else b"", True
            except BlockingIOError:
                continue
            except OSError:  # nobody has the port open
                self.closes, data, was_open = self.closes + was_open, b"", False
                time.sleep(0.005)
            if not self.deaf:
                *lines, pending = re.split(rb"[\r\n]", pending + data)
                for line in filter(None, lines):
                    self._obey(line.lstrip(b"\0") if b"V" in self.replies else line)

    def _obey(self, line):
        self.heard.append((time.monotonic(), line))
        self.stalled = self.jammed or (self.stalled and line != b"M")
        if order := re.fullmatch(rb"D,l?(-?\d+),l?(-?\d+)", line):
            self._turn((int(order[1]), int(order[2])))
        if self.stalled:
            self._turn((0, self.wheels[1]))
        if line == b"E" and line not in self.replies:
            self._say(b"e,%d,%d" % self.wheels)
        else:
            self._say(self.replies.get(line[:1], b"Command not found"))

    def _turn(self, wheels):
        if wheels != self.wheels:
            self.wheels_since, self.wheels = time.monotonic(), wheels

    def _say(self, line):
        if not (self.mute or self.deaf):
            with suppress(BlockingIOError):
                os.write(self._ours, line + self.ending)

    def close(self):
        """As when the adapter is unplugged."""
        if not self._closing.is_set():
            self._closing.set()
            self._thread.join()
            os.close(self._ours)


@contextmanager
def serial_server(path):
    """Yields a URL on loopback that leads to the port, for one client at a time."""
    port, closing = os.open(path, os.O_RDWR | os.O_NOCTTY), threading.Event()

    def serve():
        client = None
        while not closing.is_set():
            for ready in select.select([client or listener, port], [], [], 0.02)[0]:
                with suppress(ConnectionError):
                    if ready is listener:
                        client = listener.accept()[0]
                    elif ready is port:
                        data = os.read(port, 1024)
                        client and client.sendall(data)
                    elif data := ready.recv(1024):
                        os.write(port, data)
                    else:
                        client = client.close()
        client and client.close()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        (thread := threading.Thread(target=serve)).start()
        try:
            yield f"socket://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            closing.set()
            thread.join()
            os.close(port)


def guardians(port):
    """The background processes of khepera that name this port."""
    lines = ((each.pid, each.info["cmdline"] or ()) for each in psutil.process_iter(["cmdline"]))
    return [pid for pid, line in lines if str(port) in line and "hardware.safety.watch" in line]


def wait_until(condition, timeout_s=60):
    """The limit allows for a cold numba cache on a busy machine."""
    deadline = time.monotonic() + timeout_s
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
