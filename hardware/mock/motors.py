"""The mock's motor controller: speeds, raw power, position moves and counters."""

import math
from enum import IntEnum
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sim.robot import SimulatedRobot

_TICK_S = 0.01
_BLOCKED_SHARE = 0.2  # of its wheels' travel: a robot that gets less far is blocked


class Mode(IntEnum):
    SPEED = 0
    POSITION = 1
    PWM = 2


class Motors:
    """Counts and speeds are in the model's units."""

    def __init__(self, body: SimulatedRobot) -> None:
        self.body = body
        model = body.model
        self._counts_per_tick = model.speed_unit_mm_s * _TICK_S / model.count_mm  # at speed 1
        self._until_tick_s = _TICK_S
        self.stalls_after_s = math.inf  # of being blocked
        self.reset()

    def reset(self) -> None:
        self.stalled, self._blocked_s = False, 0.0
        # The defaults of a Khepera I or II (20 and 64), in each model's own units.
        unit_mm_s = self.body.model.speed_unit_mm_s
        self.top_speeds = [160 / unit_mm_s] * 2
        self.accelerations = [2 / unit_mm_s] * 2  # speed units a tick
        self.targets = [0.0, 0.0]
        self.set_speeds(0, 0)
        self.set_counters(0, 0)

    def set_speeds(self, left: float, right: float, mode: Mode = Mode.SPEED) -> None:
        top = self.body.model.max_speed
        self.mode = mode
        self.ordered = max(-top, min(left, top)), max(-top, min(right, top))
        self.body.turn_wheels(*((0, 0) if self.stalled else self.ordered))

    def stall(self) -> None:
        """Orders are still taken, but turn no wheel."""
        self.stalled, self._blocked_s = True, 0.0
        self.body.turn_wheels(0, 0)

    def move_to(self, left: float, right: float) -> None:
        self.mode, self.targets = Mode.POSITION, [left, right]

    @property
    def counters(self) -> list[float]:
        travel = zip(self.body.travel_mm, self._zeros, strict=True)
        return [mm / self.body.model.count_mm - zero for mm, zero in travel]

    def set_counters(self, left: float, right: float) -> None:
        if self.mode == Mode.POSITION:  # or the old target would set the wheels off again
            self.set_speeds(0, 0)
        travel = zip(self.body.travel_mm, (left, right), strict=True)
        self._zeros = [mm / self.body.model.count_mm - count for mm, count in travel]

    @property
    def errors(self) -> list[float]:
        """For each wheel, how far it is from where or how fast it should be."""
        if self.mode == Mode.POSITION:
            return [t - c for t, c in zip(self.targets, self.counters, strict=True)]
        return [o - s for o, s in zip(self.ordered, self.body.wheel_speeds, strict=True)]

    def advance(self, seconds: float) -> None:
        while self.mode == Mode.POSITION and seconds >= self._until_tick_s:
            self._roll(self._until_tick_s)
            seconds -= self._until_tick_s
            self._until_tick_s = _TICK_S
            self.set_speeds(self._steer(0), self._steer(1), Mode.POSITION)
        if self.mode == Mode.POSITION:
            self._until_tick_s -= seconds
        self._roll(seconds)

    def _roll(self, seconds: float) -> None:
        body = self.body
        while seconds > 0 and self.stalls_after_s < math.inf and not self.stalled:
            dt_s = min(seconds, self.stalls_after_s / 4) if any(self.ordered) else seconds
            place, travel_mm = body.pose[:2], sum(body.travel_mm)
            body.advance(dt_s)
            seconds -= dt_s
            rolled_mm = abs(sum(body.travel_mm) - travel_mm) / 2
            blocked = body.touching and math.dist(place, body.pose[:2]) < _BLOCKED_SHARE * rolled_mm
            self._blocked_s = self._blocked_s + dt_s if blocked else 0.0
            if self._blocked_s >= self.stalls_after_s:
                self.stall()
        if seconds > 0:
            body.advance(seconds)

    def _steer(self, wheel: int) -> float:
        """A trapezoid of speed, with an end gentle enough that lagging motors settle."""
        error, step = self.errors[wheel], self.accelerations[wheel]
        ticks = abs(error) / self._counts_per_tick
        if abs(error) < 0.3:
            ticks = 0
        speed = min(self.top_speeds[wheel], math.sqrt(1.5 * step * ticks), 0.12 * ticks)
        before = self.ordered[wheel]
        return max(before - step, min(math.copysign(speed, error), before + step))
