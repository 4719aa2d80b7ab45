"""The mock e-puck's firmware: an e-puck 1's, with the ground sensor module."""

import math
import re
from typing import ClassVar

from hardware.mock.firmware.base import Firmware, Values
from hardware.protocol.codec import Command
from hardware.robots.epuck import EPUCK_DIALECT


class EpuckFirmware(Firmware):
    dialect, queues_commands = EPUCK_DIALECT, True
    banner = (
        b"\f\aWELCOME to the SerCom protocol on e-Puck\r\n"
        b'the EPFL education robot type "H" for help\r\n'
    )
    unknown_reply = bad_arguments_reply = b"z,Command not found\r\n"
    version_fields = ("Version 2.0.0 January 2008",)
    extras: ClassVar = {
        "set_body_led": Command("B", None),
        "recalibrate": Command("K"),
        "restart": Command("R"),
        "stop": Command("S"),
    }
    set_body_led = Firmware.acknowledge

    def reset(self) -> None:
        super().reset()
        self._order, self._in_binary_mode = (0, 0), False

    def answer(self, line: bytes) -> bytes | None:
        """It reads a letter of either case and the numbers after it, and ignores the rest."""
        line = line if self._in_binary_mode else line.lstrip(b"\0")
        while line and (self._in_binary_mode or line[0] >= 0x80):  # no such command is carried out
            _, zero, line = line.partition(b"\0")
            self._in_binary_mode, line = not zero, line.lstrip(b"\0")
        found = re.match(rb"(?s).(,-?\d+)*", line.upper())
        return super().answer(found[0]) if found else b""

    def set_speeds(self, left: int, right: int) -> None:
        """It times a step in whole tenths of a millisecond, so fast speeds are coarse."""
        self._order = left, right
        real = [speed and 10_000 / math.trunc(10_000 / speed) for speed in self._order]
        self.motors.set_speeds(real[0], real[1])

    def speeds(self) -> Values:
        return self._order

    def selector(self) -> Values:
        return [3]

    def stop(self) -> None:
        self.motors.set_speeds(0, 0)

    def recalibrate(self) -> bytes:
        return b"k, Starting calibration\r\nk, Calibration finished\r\n"

    def restart(self) -> bytes:
        self.reset()
        return b"r\r\n" + self.banner
