"""Serves the mock on a pseudo-terminal, where any program can open it as a serial port."""

import os
import re
import select
import termios
import tty
from collections.abc import Callable
from contextlib import suppress

from hardware.mock.device import MockDevice
from hardware.mock.options import MockOptions
from khepera.clock import RealClock

_IDLE_S = 0.02
_SWITCHED_ON_S = 10.0  # ago, so that its banner has gone by
_BAUDS = {
    getattr(termios, name): int(name[1:])
    for name in dir(termios)
    if re.fullmatch(r"B[1-9]\d*", name)
}
_OUTPUT_SPEED = 5  # its place among a terminal's attributes


class MockTerminal:
    """As on a wire, what is sent while no client has the port open is lost."""

    def __init__(self, options: MockOptions) -> None:
        self.clock = RealClock()
        self.device = MockDevice(options, self.clock.now() - _SWITCHED_ON_S)
        self.device.transmit(self.clock.now())
        self._ours, theirs = os.openpty()
        self.path = os.ttyname(theirs)
        os.set_blocking(self._ours, False)
        tty.setraw(theirs)
        if speed := getattr(termios, f"B{self.device.baud}", None):
            attributes = termios.tcgetattr(theirs)
            attributes[4:6] = speed, speed
            termios.tcsetattr(theirs, termios.TCSANOW, attributes)
        os.close(theirs)
        self._unread = False  # whether replies may be waiting in the terminal

    def serve(self, until: Callable[[], bool] = lambda: False) -> None:
        device, now = self.device, self.clock.now
        while not until():
            wait_s = max(0, min(device.next_event_s - now(), _IDLE_S))
            # A flood waits in the kernel's buffer, and holds its sender back as a wire would.
            listening = [self._ours] if device.backlog_s(now()) < 0.5 else []
            has_client = True
            if select.select(listening, [], [], wait_s)[0]:
                has_client = self._listen()
            elif wait_s == _IDLE_S:
                device.catch_up(now())
            if (reply := device.transmit(now())) and has_client:
                self._unread = True
                with suppress(BlockingIOError):  # nobody is reading
                    os.write(self._ours, reply)

    def _listen(self) -> bool:
        """False if no client has the port open."""
        try:
            data = os.read(self._ours, 4096)
        except BlockingIOError:  # one has just opened it
            return True
        except OSError:
            data = b""
        if data:
            speed = termios.tcgetattr(self._ours)[_OUTPUT_SPEED]
            self.device.host_baud = _BAUDS.get(speed, self.device.baud)
            self.device.receive(data, self.clock.now())
            return True
        if self._unread:
            self._unread, theirs = False, os.open(self.path, os.O_RDWR | os.O_NOCTTY)
            termios.tcflush(theirs, termios.TCIFLUSH)
            os.close(theirs)
        self.clock.sleep_until(self.clock.now() + _IDLE_S / 4)
        self.device.catch_up(self.clock.now())
        return False

    def close(self) -> None:
        os.close(self._ours)
