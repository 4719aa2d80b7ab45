"""What each model does with a command. A method answers the dialect's command of its name."""

import random
from collections.abc import Sequence
from typing import ClassVar

from hardware.mock.motors import Mode, Motors
from hardware.protocol.codec import Command
from hardware.protocol.dialects import (
    KHEPERA_I_II,
    KHEPERA_III,
    KHEPERA_III_BEFORE_3,
    KHEPERA_IV,
    Dialect,
    wrapped,
)
from khepera.robot import Sense

Values = Sequence[object]


class RefusedError(Exception):
    """Carries the robot's error reply."""


class Firmware:
    banner = b""
    unknown_reply = bad_arguments_reply = b"$\r\n"
    queues_commands = False
    version_fields: Values = ()
    # Commands that the host never sends, but that other people's programs may.
    extras: ClassVar[dict[str, Command]] = {}

    def __init__(self, dialect: Dialect, motors: Motors) -> None:
        self.dialect, self.motors, self.body = dialect, motors, motors.body
        commands = {**dialect.commands, **self.extras}
        self._by_letter = {c.letter.encode(): (name, c) for name, c in commands.items()}
        self.now_s = 0.0
        self.dead_sensor: int | None = None
        self.reset()

    def reset(self) -> None:
        self.motors.reset()
        self.settings: dict[str, tuple] = {}  # what was set, and has no effect on a simulation
        self.leds = [0, 0]
        self._stamp_zero_s = self.now_s

    def answer(self, line: bytes) -> bytes | None:
        """The reply to one line, or None if it is no command of this model."""
        found = self._by_letter.get(line.rstrip(b" ").partition(b",")[0])
        if not found:
            return None
        name, command = found
        if (arguments := command.decode(line)) is None:
            return self.bad_arguments_reply
        if not hasattr(self, name):
            self.settings[name] = arguments
            return command.encode_reply()
        try:
            return command.encode_reply(getattr(self, name)(*arguments) or ())
        except RefusedError as refusal:
            return refusal.args[0]

    def version(self) -> Values:
        return self.version_fields

    def set_speeds(self, left: int, right: int) -> None:
        self.motors.set_speeds(left / self.dialect.speed_scale, right / self.dialect.speed_scale)

    def speeds(self) -> Values:
        return [round(speed * self.dialect.speed_scale) for speed in self.body.wheel_speeds]

    def set_pwm(self, left: int, right: int) -> None:
        gain = self.body.model.max_speed / (self.dialect["set_pwm"].takes or ())[0][-1]
        self.motors.set_speeds(left * gain, right * gain, Mode.PWM)

    def move_to(self, left: int, right: int) -> None:
        self.motors.move_to(left / self.dialect.count_scale, right / self.dialect.count_scale)

    def counters(self) -> Values:
        return [wrapped(round(c * self.dialect.count_scale)) for c in self.motors.counters]

    def set_counters(self, left: int, right: int) -> None:
        self.motors.set_counters(left / self.dialect.count_scale, right / self.dialect.count_scale)

    def reset_motors(self) -> None:
        self.motors.stalled = False
        self.motors.set_speeds(0, 0)

    def set_led(self, led: int, action: int) -> None:
        self.leds[led] = 1 - self.leds[led] if action == 2 else action

    def proximity(self) -> Values:
        readings = self.body.read((Sense.PROXIMITY, Sense.FLOOR))
        ring = (0 if i == self.dead_sensor else v for i, v in enumerate(readings.proximity))
        return *ring, *readings.floor

    def light(self) -> Values:
        shaded = (self.body.profile.light.dark,) * len(self.body.model.floor_sensors_mm)
        return self.body.read((Sense.LIGHT,)).light + shaded


class ClassicFirmware(Firmware):
    """A Khepera I or II, with a floor sensor on its profile's analog channel and a gripper."""

    banner = (
        b"ROM of minirobot KHEPERA, Edoardo Franzi K-Team S.A. October 22, 1998 Rev. 5.01\r\n"
        b"Serial Communication Protocol\r\n"
    )
    unknown_reply = b"Command not found\r\n"
    bad_arguments_reply = b"z,Protocol error\r\n"
    queues_commands = True
    version_fields = "5.02", "5.01"

    def reset(self) -> None:
        super().reset()
        self.bus = bytearray(64)
        self.gripper = {"D": 0, "E": 190}  # closed or not, and the arm's position
        self._noise = random.Random(0)

    def proximity(self) -> Values:
        return super().proximity()[:8]

    def light(self) -> Values:
        return self.body.read((Sense.LIGHT,)).light

    def analog(self, channel: int) -> Values:
        if channel == self.body.profile.floor.channel:
            return self.body.read((Sense.FLOOR,)).floor
        return [self._noise.randrange(4)]

    def set_profile(self, left: int, left_gain: int, right: int, right_gain: int) -> None:
        self.motors.top_speeds = [left, right]
        self.motors.accelerations = [left_gain / 256, right_gain / 256]

    def motion_status(self) -> Values:
        mode, status = self.motors.mode, []
        for error, speed in zip(self.motors.errors, self.body.wheel_speeds, strict=True):
            arrived = abs(speed) < 0.1 and abs(error) < 0.5
            status += [int(arrived), int(mode), wrapped(round(error))]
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
        raise RefusedError(b"z,Turret order not supported\r\n")


class Khepera3Firmware(Firmware):
    banner = b"Khepera3 OS (c) K-Team S.A. 2006 ver 3.0\r\nSerial Communication Protocol\r\n"
    extras: ClassVar = {"demo": Command("A", (range(3),))}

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


def firmware_for(motors: Motors, old: bool) -> Firmware:
    match motors.body.model.name:
        case "khepera3":
            return Khepera3Firmware(KHEPERA_III_BEFORE_3 if old else KHEPERA_III, motors)
        case "khepera4":
            return Khepera4Firmware(KHEPERA_IV, motors)
    return ClassicFirmware(KHEPERA_I_II, motors)
