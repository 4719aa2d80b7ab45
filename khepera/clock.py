"""Time, as something that can be handed in: the mock can then run faster than the wall clock."""

import time
from typing import Protocol


class Clock(Protocol):
    def now(self) -> float:
        """Seconds since some fixed moment."""
        ...

    def sleep_until(self, moment_s: float) -> None: ...


class RealClock:
    def now(self) -> float:
        return time.perf_counter()

    def sleep_until(self, moment_s: float) -> None:
        if (wait_s := moment_s - self.now()) > 0:
            time.sleep(wait_s)


class VirtualClock:
    """Passes only while someone sleeps on it."""

    def __init__(self) -> None:
        self._now_s = 0.0

    def now(self) -> float:
        return self._now_s

    def sleep_until(self, moment_s: float) -> None:
        self._now_s = max(self._now_s, moment_s)
