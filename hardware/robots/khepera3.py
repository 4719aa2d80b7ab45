"""The Khepera III on a cable, from its manual and K-Team's server."""

import math
from collections.abc import Collection
from dataclasses import replace

from hardware.protocol.codec import Command, between
from hardware.protocol.dialect import BYTE, INT32, VERSION, WORD, Dialect, both
from hardware.serial_robot import SerialRobot
from khepera.errors import KheperaError
from khepera.models import KHEPERA3
from khepera.robot import Readings

# The sensors, then a time stamp, which the manual leaves out in two places.
_III_RING = (*(between(0, 4095),) * 11, between(-(2**31), 2**32 - 1))

# Left out on purpose: U enters the boot loader, A drives by itself, and X answers in binary.
KHEPERA_III = Dialect(
    model=KHEPERA3,
    version=r"0*([3-9]|[1-9]\d+),\w+",
    within={"floor": ("proximity", 9)},
    banner=rb"Khepera3 OS|Serial Communication Protocol",
    bauds=(115200,),
    patience_s=0.2,  # it may be on Bluetooth
    commands={
        "version": VERSION,
        "configure": Command("C", (BYTE, WORD), prefixes="-d"),
        "set_speeds": Command("D", both(48000), prefixes="ll"),
        "speeds": Command("E", gives=both(99999)),
        "move_to": Command("F", (INT32,) * 2, prefixes="ll"),
        "ultrasound": Command("G", (between(1, 5),), None),
        "set_pid": Command("H", (between(0, 1), *(WORD,) * 3), prefixes="dddd"),
        "set_counters": Command("I", (INT32,) * 2, prefixes="ll"),
        "set_profile": Command("J", (WORD, BYTE), prefixes="d-"),
        "set_led": Command("K", (between(0, 1), between(0, 2))),
        "set_pwm": Command("L", both(1023), prefixes="ll"),
        "reset_motors": Command("M"),
        "proximity": Command("N", gives=_III_RING, optional=1),
        "light": Command("O", gives=_III_RING, optional=1, also_answers="n"),  # as the manual has
        "jump_to": Command("P", (INT32,) * 2, prefixes="ll"),
        "counters": Command("R", gives=(INT32,) * 2),
        "battery": Command("V", (between(0, 5),), None),
        "zero_time_stamp": Command("Z"),
    },
)

KHEPERA_III_BEFORE_3 = replace(
    KHEPERA_III, version=r"0*[0-2],\w+", speed_scale=144.01 / 218.72, count_scale=2764 / 4198
)

_UNSTAMPED = {**KHEPERA_III.commands, "proximity": Command("N", gives=_III_RING[:11])}

# In the wire's units. The manual's speed control begins at 2000.
_SLOWEST_ORDER, _STILL = 2000, 200
_CHECK_S = 0.2  # also the time that a wheel is given to start
_RECHECK_S = 0.02  # a wheel that reverses is still for a moment too
_MOST_RESETS = 15  # in a row, before the wheel is taken to be held for good


class Khepera3Robot(SerialRobot):
    """A blocked wheel switches its motor off until `M`, and `D` still answers `d`."""

    dialects = tuple(
        replace(firmware, commands=commands)
        for firmware in (KHEPERA_III, KHEPERA_III_BEFORE_3)
        for commands in (KHEPERA_III.commands, _UNSTAMPED)
    )
    _order = 0, 0
    _check_at_s: tuple[float, ...] = math.inf, math.inf  # for each wheel that should be turning
    _resets = 0

    def read(self, senses: Collection[str]) -> Readings:
        if self._has_stalled():
            self._ask("reset_motors")
            super()._move("set_speeds", *self._order)
        return super().read(senses)

    def _move(self, name: str, left: int, right: int) -> None:
        # A stall can outlast a stop, and the program that caused it.
        if (left or right) and (self._order == (0, 0) or self._has_stalled()):
            self._ask("reset_motors")
        self._order = (left, right) if name == "set_speeds" else (0, 0)
        self._check_at_s = tuple(
            min(at_s, self.clock.now() + _CHECK_S) if abs(order) >= _SLOWEST_ORDER else math.inf
            for at_s, order in zip(self._check_at_s, self._order, strict=True)
        )
        super()._move(name, left, right)

    def _still(self, wheels: list[int]) -> list[int]:
        speeds = self._ask("speeds")
        return [wheel for wheel in wheels if abs(speeds[wheel]) < _STILL]

    def _has_stalled(self) -> bool:
        now_s = self.clock.now()
        if now_s < min(self._check_at_s):
            return False
        due = [wheel for wheel, at_s in enumerate(self._check_at_s) if at_s <= now_s]
        self._check_at_s = tuple(max(at_s, now_s + _CHECK_S) for at_s in self._check_at_s)
        if still := self._still(due):
            self.clock.sleep_until(now_s + _RECHECK_S)
        if not (still and self._still(still)):
            self._resets = 0
            return False
        self.stalls += not self._resets
        self._resets += 1
        if self._resets > _MOST_RESETS:
            self._resets = 0
            self.stop()
            raise KheperaError(
                "A wheel will not turn, though its motor was reset again and again, so the robot "
                "has been stopped. Free the wheel, and check that the battery is charged."
            )
        return True
