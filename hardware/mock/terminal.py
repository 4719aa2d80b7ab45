"""Serves the mock on a pseudo-terminal, where any program can open it as a serial port."""

import os
import re
import select
import termios
import tty
from collections.abc import Callable
from contextlib import suppress

from hardware.clock import RealClock
from hardware.mock.device import MockDevice
from hardware.mock.options import MockOptions

_IDLE_S = 0.02
_BAUDS = {
    getattr(termios, name): int(name[1:])
    for name in dir(termios)
    if re.fullmatch(r"B[1-9]\d*", name)
}
_OUTPUT_SPEED = 5  # its place among a terminal's attributes


class MockTerminal:
    def __init__(self, options: MockOptions) -> None:
        self.clock = RealClock()
        self.device = MockDevice(options, self.clock.now())
        # Holding the client's end open too lets clients come and go.
        self._ours, self._theirs = os.openpty()
        self.path = os.ttyname(self._theirs)
        os.set_blocking(self._ours, False)
        tty.setraw(self._theirs)
        if speed := getattr(termios, f"B{self.device.baud}", None):
            attributes = termios.tcgetattr(self._theirs)
            attributes[4:6] = speed, speed
            termios.tcsetattr(self._theirs, termios.TCSANOW, attributes)

    def serve(self, until: Callable[[], bool] = lambda: False) -> None:
        device, now = self.device, self.clock.now
        while not until():
            wait_s = max(0, min(device.next_event_s - now(), _IDLE_S))
            # A flood waits in the kernel's buffer, and holds its sender back as a wire would.
            listening = [self._ours] if device.backlog_s(now()) < 0.5 else []
            if select.select(listening, [], [], wait_s)[0]:
                data, heard_s = os.read(self._ours, 4096), now()
                speed = termios.tcgetattr(self._theirs)[_OUTPUT_SPEED]
                device.host_baud = _BAUDS.get(speed, device.baud)
                device.receive(data, heard_s)
            elif wait_s == _IDLE_S:
                device.catch_up(now())
            if reply := device.transmit(now()):
                with suppress(BlockingIOError):  # nobody is reading, and a wire keeps nothing
                    os.write(self._ours, reply)

    def close(self) -> None:
        os.close(self._ours)
        os.close(self._theirs)
