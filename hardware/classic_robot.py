"""The rest of the Khepera I and II command set."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from hardware.protocol.dialects import wrapped
from hardware.serial_robot import Evidence, SerialRobot
from khepera.errors import KheperaError
from khepera.models import KHEPERA1, KHEPERA2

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

    def move_to(self, left: int, right: int) -> None:
        """Set off towards these counter values. `wait_for_arrival` waits."""
        self.set_motion_profile(*self._motion_profile)  # the robot's own may be past the gate
        self._move("move_to", left, right)
        self._target = left, right

    def move_by(self, left: int, right: int) -> None:
        """Set off to turn each wheel by so many counts."""
        now = self._ask("counters")
        self.move_to(wrapped(now[0] + left), wrapped(now[1] + right))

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
        left, right = self.gate.speeds(top_speed, top_speed)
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

    def _set(self, name: str, *values: int) -> None:
        self._ask(name, *values)
        self._settings = {**self._settings, name: values}

    def _move(self, name: str, left: int, right: int) -> None:
        if (left or right) and self._set_since_reboot != self.link.reboots:
            self._set_since_reboot = self.link.reboots
            for setting, values in self._settings.items():
                self._ask(setting, *values)
        super()._move(name, left, right)
