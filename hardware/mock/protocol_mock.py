"""The `mock://` port. pyserial finds it by this module's name and its class's."""

import math
from collections.abc import Mapping
from typing import Any

from serial import PortNotOpenError, SerialBase

from hardware.mock.device import MockDevice
from hardware.mock.options import mock_options, url_options
from khepera.clock import Clock, RealClock, VirtualClock
from khepera.errors import KheperaError
from khepera.robot import Arena


class Serial(SerialBase):
    hints: Mapping[str, Any] = {}  # for the options that the URL leaves out
    clock: Clock
    device: MockDevice

    def open(self) -> None:
        options = mock_options(url_options(self.port or ""), self.hints)
        self.clock = VirtualClock() if options.clock == "virtual" else RealClock()
        self.device = MockDevice(options, self.clock.now())
        self._arrived = bytearray()
        self.is_open = True
        self._reconfigure_port()

    def close(self) -> None:
        self.is_open = False

    @property
    def arena(self) -> Arena:
        self.device.catch_up(self.clock.now())
        return self.device.body

    @property
    def in_waiting(self) -> int:
        if not self.is_open:
            raise PortNotOpenError
        self._arrived += self.device.transmit(self.clock.now())
        return len(self._arrived)

    @property
    def out_waiting(self) -> int:
        return 0

    def read(self, size: int = 1, /) -> bytes:
        deadline_s = math.inf if self.timeout is None else self.clock.now() + self.timeout
        while self.in_waiting < size and self.clock.now() < deadline_s:
            if (wake_s := min(self.device.next_event_s, deadline_s)) == math.inf:
                raise KheperaError("The mock has nothing more to say. Give its port a timeout.")
            self.clock.sleep_until(wake_s)
        data = bytes(self._arrived[:size])
        del self._arrived[:size]
        return data

    def write(self, data: Any, /) -> int:
        if not self.is_open:
            raise PortNotOpenError
        self.device.receive(bytes(data), self.clock.now())
        return len(data)

    def reset_input_buffer(self) -> None:
        self.read(self.in_waiting)

    def _reconfigure_port(self) -> None:
        self.device.host_baud = self.baudrate

    def _nothing_to_do(self) -> None:
        """The robot's cable has no handshake lines, and writes are never held back."""

    reset_output_buffer = _update_dtr_state = _update_rts_state = _nothing_to_do
    _update_break_state = _nothing_to_do
