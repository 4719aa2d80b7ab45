"""Turns keys into wheel speeds. A key counts as held only while there is news of it."""

from khepera.gate import Gate
from khepera.robot import WheelSpeeds

_KEYS = {"up": 0, "w": 0, "down": 1, "s": 1, "left": 2, "a": 2, "right": 3, "d": 3}
_SPEED_KEYS = {"+": 1, "=": 1, "-": -1, "_": -1}
_SPEED_STEPS = 15

# A held key repeats only after a delay, commonly 0.25 to 0.5 s, and then about every 0.04 s.
FIRST_HOLD_S = 0.5
REPEAT_HOLD_S = 0.2
# Where releases are reported, a limit still guards against one that is lost with the connection.
REPORTED_HOLD_S = 1.0


class Pilot:
    def __init__(self, gate: Gate, speed: int) -> None:
        self.gate, self.speed = gate, min(speed, gate.limit)
        self.releases_reported = False
        self._held_until_s: dict[int, float] = {}  # by direction

    def press(self, key: str, now_s: float) -> None:
        self._expire(now_s)
        if key in _KEYS:
            direction = _KEYS[key]
            self._held_until_s.pop(direction ^ 1, None)
            if self.releases_reported:  # only the last key repeats, but the others are still down
                held = [*self._held_until_s, direction]
                self._held_until_s = dict.fromkeys(held, now_s + REPORTED_HOLD_S)
            else:
                hold_s = REPEAT_HOLD_S if direction in self._held_until_s else FIRST_HOLD_S
                self._held_until_s[direction] = now_s + hold_s
        elif key in _SPEED_KEYS:
            step = max(1, self.gate.limit // _SPEED_STEPS)
            self.speed = max(step, min(self.speed + _SPEED_KEYS[key] * step, self.gate.limit))
        elif key == " ":
            self.stop()

    def release(self, key: str) -> None:
        self.releases_reported = True
        self._held_until_s.pop(_KEYS.get(key, -1), None)

    def stop(self) -> None:
        self._held_until_s.clear()

    def speeds(self, now_s: float) -> WheelSpeeds:
        self._expire(now_s)
        forward, back, left, right = (direction in self._held_until_s for direction in range(4))
        ahead, turn = (forward - back) * self.speed, (left - right) * -(-self.speed // 2)
        return WheelSpeeds(ahead - turn, ahead + turn)

    def _expire(self, now_s: float) -> None:
        self._held_until_s = {d: end for d, end in self._held_until_s.items() if end > now_s}
