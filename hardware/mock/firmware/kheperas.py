"""The mock Kheperas' firmware."""

import random
from typing import ClassVar

from hardware.mock.firmware.base import Firmware, Values
from hardware.protocol.codec import Command
from hardware.robots.khepera1_2 import KHEPERA_I_II
from hardware.robots.khepera3 import KHEPERA_III, KHEPERA_III_BEFORE_3
from hardware.robots.khepera4 import KHEPERA_IV


class ClassicFirmware(Firmware):
    """A Khepera I or II, with a floor sensor on its profile's analog channel and a gripper."""

    banner = (
        b"ROM of minirobot KHEPERA, Edoardo Franzi K-Team S.A. October 22, 1998 Rev. 5.01\r\n"
        b"Serial Communication Protocol\r\n"
    )
    unknown_reply = b"Command not found\r\n"
    bad_arguments_reply = b"z,Protocol error\r\n"
    dialect, queues_commands, takes_words = KHEPERA_I_II, True, True
    set_speed_pid = set_position_pid = Firmware.acknowledge
    version_fields = "5.02", "5.01"

    def reset(self) -> None:
        super().reset()
        self.bus = bytearray(64)
        self.gripper = {"D": 0, "E": 190}  # closed or not, and the arm's position
        self._noise = random.Random(0)

    def analog(self, channel: int) -> Values:
        if channel == self.body.profile.floor.channel:
            return self.floor()
        return [self._noise.randrange(4)]

    def set_profile(self, left: int, left_gain: int, right: int, right_gain: int) -> None:
        self.motors.top_speeds = [left, right]
        self.motors.accelerations = [left_gain / 256, right_gain / 256]

    def motion_status(self) -> Values:
        mode, status = self.motors.mode, []
        for error, speed in zip(self.motors.errors, self.body.wheel_speeds, strict=True):
            arrived = abs(speed) < 0.1 and abs(error) < 0.5
            status += [int(arrived), int(mode), self.dialect.wrapped(round(error))]
        return status

    def read_bus(self, address: int) -> Values:
        return [self.bus[address]]

    def write_bus(self, byte: int, address: int) -> None:
        self.bus[address] = byte

    def turret(self, *fields: str) -> Values:
        """The gripper, turret 1. Its fingers never find anything."""
        match fields:
            case ("1", "B"):
                return 1, "b", 1, 0
            case ("1", "D" | "E" as letter, value) if value in map(str, range(256)):
                self.gripper[letter] = int(value)
                return 1, letter.lower()
            case ("1", "F" | "G" | "J" as letter):
                return 1, letter.lower(), 0
            case ("1", "H", "0"):
                return 1, "h", 0 if self.gripper["D"] else 255
            case ("1", "H", "1"):
                return 1, "h", self.gripper["E"]
        return b"z,Turret order not supported\r\n"


class Khepera3Firmware(Firmware):
    banner = b"Khepera3 OS (c) K-Team S.A. 2006 ver 3.0\r\nSerial Communication Protocol\r\n"
    extras: ClassVar = {"demo": Command("A", (range(3),))}
    dialect, old_dialect = KHEPERA_III, KHEPERA_III_BEFORE_3
    demo = configure = set_pid = Firmware.acknowledge

    def reset(self) -> None:
        super().reset()
        self.motors.stalls_after_s = 0.3  # a guess: K-Team's server sets a "blocked time" of 10

    def version(self) -> Values:
        return 2 if self.dialect is KHEPERA_III_BEFORE_3 else 3, 0

    def proximity(self) -> Values:
        return *super().proximity(), self._stamp_ms()

    def light(self) -> Values:
        return *super().light(), self._stamp_ms()

    def jump_to(self, left: int, right: int) -> None:
        self.move_to(left, right)

    def set_profile(self, top_speed: int, _acceleration: int) -> None:
        self.motors.top_speeds = [top_speed / self.dialect.speed_scale] * 2

    def ultrasound(self, _sensor: int) -> Values:
        return [0] * 17  # no echoes

    def battery(self, item: int) -> Values:
        return [(7, 8000), (0, 2500), (0, 2500), (1200,), (25, 0), (90,)][item]

    def zero_time_stamp(self) -> None:
        self._stamp_zero_s = self.now_s

    def _stamp_ms(self) -> int:
        return int((self.now_s - self._stamp_zero_s) * 1000) % 2**32


class Khepera4Firmware(Firmware):
    version_fields = "B", 5
    extras: ClassVar = {"demo": Command("A", (range(3),)), "restart": Command("Z")}
    dialect = KHEPERA_IV
    demo = set_pid = set_colours = set_margin = set_ultrasound = Firmware.acknowledge

    def restart(self) -> None:
        self.reset()

    def zero_counters(self) -> None:
        self.set_counters(0, 0)

    def set_profile(self, *values: int) -> None:
        self.motors.top_speeds = [values[-1]] * 2

    def ultrasound(self) -> Values:
        return [1000] * 5  # nothing in range

    def gyroscope(self) -> Values:
        return [0] * 30

    accelerometer = gyroscope

    def battery(self, item: int) -> Values:
        return [(7800, -400, -400, 3000, 25.0, 90, 0, 0)[item]]
