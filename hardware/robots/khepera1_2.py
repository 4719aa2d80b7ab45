"""The Khepera I and II on a cable, from K-Team's MATLAB toolbox and FAQ."""

import logging
import math
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from hardware.link import LinkError
from hardware.protocol.codec import Command, between
from hardware.protocol.dialect import BYTE, INT32, TEN_BITS, VERSION, WORD, Dialect, both
from hardware.serial_robot import Evidence, SerialRobot
from khepera.errors import KheperaError
from khepera.models import KHEPERA1, KHEPERA2

KHEPERA_I_II = Dialect(
    model=KHEPERA2,
    version=r"[\d.]+,[\d.]+",
    within={"floor": ("analog", 0)},
    banner=rb"ROM of minirobot|Serial Communication Protocol",
    bauds=(38400, 9600, 19200, 57600, 115200),
    commands={
        "set_speed_pid": Command("A", (WORD,) * 3),
        "version": VERSION,
        "move_to": Command("C", both(2**23 - 2)),
        "set_speeds": Command("D", both(127)),
        "speeds": Command("E", gives=both(255)),
        "set_position_pid": Command("F", (WORD,) * 3),
        "set_counters": Command("G", (INT32,) * 2),
        "counters": Command("H", gives=(INT32,) * 2),
        "analog": Command("I", (between(0, 5),), (TEN_BITS,)),
        "set_profile": Command("J", (between(0, 127), WORD) * 2),
        "motion_status": Command("K", gives=(between(0, 1), between(0, 2), INT32) * 2),
        "set_led": Command("L", (between(0, 1), between(0, 2))),
        "proximity": Command("N", gives=(TEN_BITS,) * 8),
        "light": Command("O", gives=(TEN_BITS,) * 8),
        "set_pwm": Command("P", both(255)),
        "read_bus": Command("R", (between(0, 63),), (BYTE,), repeatable=False),
        "turret": Command("T", None, None, repeatable=False),
        "write_bus": Command("W", (BYTE, between(0, 63)), repeatable=False),
    },
)

_ADD_ON_CHANNELS = 3, 4, 5
_TOGGLE = 2
_ARRIVED_COUNTS = 12  # about 1 mm
_LOOKS, _REFRESH_S = 8, 0.025
_ENOUGH_FOURS = 8  # a Khepera I gives so many different readings in fours once in 65,000 times


class WheelStatus(NamedTuple):
    on_target: bool
    mode: int  # sources disagree on which number means position control
    error: int  # the controller's; it grows when the wheel is blocked


class ClassicRobot(SerialRobot):
    """A Khepera I or II. Defaults are those of K-Team's toolbox."""

    dialects = (KHEPERA_I_II,)
    _motion_profile = 20, 64
    _target: tuple[int, int] | None = None
    _settings: Mapping[str, tuple[int, ...]] = {}  # which a reboot would lose
    _set_since_reboot = 0

    def evidence_of_model(self) -> Evidence:
        """No reply names a I or a II, but a recorded II's readings were all multiples of 4."""
        fours: set[tuple[int, int]] = set()
        odd_looks = 0  # one may be a digit that the wire has changed
        for look in range(_LOOKS):
            self.clock.sleep_until(self.clock.now() + _REFRESH_S * bool(look))
            readings = self._ask("proximity")
            if any(value % KHEPERA2.reading_step for value in readings):
                odd_looks += 1
                if odd_looks == 2:
                    return Evidence(KHEPERA1, "a II's readings are multiples of 4; these are not")
                continue
            fours |= {(sensor, value) for sensor, value in enumerate(readings) if value}
            if len(fours) >= _ENOUGH_FOURS:
                return Evidence(KHEPERA2, "its readings are multiples of 4, as a II's are")
        return Evidence(None, "its readings vary too little to tell a I from a II")

    def require_floor_sensor(self) -> None:
        floor = self.profile.floor
        try:
            reading = self.analog(floor.channel)
        except LinkError as error:
            raise KheperaError(
                f"The controller needs a floor sensor, and this robot gives no reading on analog "
                f"channel {floor.channel}. {error}"
            ) from None
        if not self.arena:  # an input with nothing on it cannot be told from a sensor
            logging.getLogger("khepera").warning(
                f"The floor sensor on analog channel {floor.channel} reads {reading}; white should "
                f"be near {floor.white} and black near {floor.black}. If not, calibrate it."
            )

    def floor_levels(self) -> dict[int, int]:
        return {channel: self.analog(channel) for channel in _ADD_ON_CHANNELS}

    def move_to(self, left: int, right: int) -> None:
        """Set off towards these counter values. `wait_for_arrival` waits."""
        self.set_motion_profile(*self._motion_profile)  # the robot's own may be past the gate
        self._move("move_to", left, right)
        self._target = left, right

    def move_by(self, left: int, right: int) -> None:
        """Set off to turn each wheel by so many counts."""
        now = self._ask("counters")
        self.move_to(*map(self.dialect.wrapped, (now[0] + left, now[1] + right)))

    def wait_for_arrival(self, timeout_s: float = 30.0) -> None:
        deadline_s = self.clock.now() + timeout_s
        while not all(wheel.on_target for wheel in self.motion_status()):
            if not self.clock.now() < deadline_s:
                self.stop()
                raise KheperaError(
                    f"The robot did not arrive within {timeout_s:g} s, and has been stopped. "
                    "Check that nothing blocks it."
                )
            self.clock.sleep_until(self.clock.now() + 0.02)
        target, self._target = self._target, None
        if target and math.dist(target, self._ask("counters")) > _ARRIVED_COUNTS:
            raise KheperaError(
                "The robot stopped on its way, and forgot its target: it rebooted, or was stopped "
                "while this program was suspended. Check its power supply, and send it off again."
            )

    def motion_status(self) -> tuple[WheelStatus, WheelStatus]:
        status = self._ask("motion_status")
        left, right = (WheelStatus(bool(status[i]), *status[i + 1 : i + 3]) for i in (0, 3))
        return left, right

    def set_motion_profile(self, top_speed: int = 20, acceleration: int = 64) -> None:
        """How position moves speed up and cruise."""
        left, right = self.gate.orders((top_speed, top_speed))
        self._ask("set_profile", left, acceleration, right, acceleration)
        self._motion_profile = top_speed, acceleration

    def set_speed_pid(self, kp: int = 3800, ki: int = 800, kd: int = 100) -> None:
        self._set("set_speed_pid", kp, ki, kd)

    def set_position_pid(self, kp: int = 3000, ki: int = 20, kd: int = 4000) -> None:
        self._set("set_position_pid", kp, ki, kd)

    def toggle_led(self, led: int) -> None:
        self.link.ask(replace(self.dialect["set_led"], repeatable=False), (led, _TOGGLE))

    def analog(self, channel: int) -> int:
        """An analog input, 0 to 1023 in steps of 4 mV. Channels 3 to 5 are free for add-ons."""
        return self._ask("analog", channel)[0]

    def read_bus(self, address: int) -> int:
        return self._ask("read_bus", address)[0]

    def write_bus(self, address: int, byte: int) -> None:
        self._ask("write_bus", byte, address)

    def turret(self, turret_id: int, letter: str, *arguments: int) -> tuple[int | str, ...]:
        """Pass a command to a turret, once. Returns the values after its reply's letter."""
        if turret_id not in range(32):
            raise KheperaError(f"Turret ids run from 0 to 31, not {turret_id!r}.")
        reply = self._ask("turret", turret_id, letter, *arguments)
        if reply[:2] != (str(turret_id), letter.lower()):
            raise KheperaError(
                f"Turret {turret_id} answered {letter} with 't,{','.join(reply)}'. "
                "Check the command against the turret's manual."
            )
        return tuple(int(v) if v.removeprefix("-").isdigit() else v for v in reply[2:])

    def _reply(self, name: str) -> tuple[int, ...]:
        return (
            (self.analog(self.profile.floor.channel),) if name == "analog" else super()._reply(name)
        )

    def _set(self, name: str, *values: int) -> None:
        self._ask(name, *values)
        self._settings = {**self._settings, name: values}

    def _move(self, name: str, left: int, right: int) -> None:
        if (left or right) and self._set_since_reboot != self.link.reboots:
            self._set_since_reboot = self.link.reboots
            for setting, values in self._settings.items():
                self._ask(setting, *values)
        super()._move(name, left, right)
