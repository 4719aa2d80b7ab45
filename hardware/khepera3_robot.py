"""A Khepera III. A blocked wheel switches its motor off until `M`, and `D` still answers `d`."""

import math
from collections.abc import Collection

from hardware.serial_robot import SerialRobot
from khepera.errors import KheperaError
from khepera.robot import Readings, Sense

# In the wire's units. The manual's speed control begins at 2000.
_SLOWEST_ORDER, _STILL = 2000, 200
_CHECK_S = 0.2  # also the time that a wheel is given to start
_MOST_RESETS = 15  # in a row, before the wheel is taken to be held for good


class Khepera3Robot(SerialRobot):
    _order = 0, 0
    _check_at_s: tuple[float, ...] = math.inf, math.inf  # for each wheel that should be turning
    _resets = 0

    def read(self, senses: Collection[Sense]) -> Readings:
        if self._has_stalled():
            self._reset_motors()
            super()._move("set_speeds", *self._order)
        return super().read(senses)

    def _move(self, name: str, left: int, right: int) -> None:
        # A stall can outlast a stop, and the program that caused it.
        if (left or right) and (self._order == (0, 0) or self._has_stalled()):
            self._reset_motors()
        self._order = (left, right) if name == "set_speeds" else (0, 0)
        self._check_at_s = tuple(
            min(at_s, self.clock.now() + _CHECK_S) if abs(order) >= _SLOWEST_ORDER else math.inf
            for at_s, order in zip(self._check_at_s, self._order, strict=True)
        )
        super()._move(name, left, right)

    def _has_stalled(self) -> bool:
        now_s = self.clock.now()
        if now_s < min(self._check_at_s):
            return False
        wheels = list(zip(self._check_at_s, self._ask("speeds"), strict=True))
        self._check_at_s = tuple(max(at_s, now_s + _CHECK_S) for at_s in self._check_at_s)
        if not any(at_s <= now_s and abs(speed) < _STILL for at_s, speed in wheels):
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

    def _reset_motors(self) -> None:
        self._ask("reset_motors")
