"""When a program on board starts to drive, and when it stops."""

import math
from dataclasses import dataclass

from khepera.errors import KheperaError

MAX_DELAY_S = 30
MAX_SECONDS = 1_000_000


@dataclass(frozen=True)
class Schedule:
    delay_s: float = 3.0  # time to let go of the robot
    seconds: float | None = 60.0  # None drives until the robot is switched off

    def __post_init__(self) -> None:
        if not 0 <= self.delay_s <= MAX_DELAY_S:
            raise KheperaError(f"The delay is {self.delay_s} s. Give 0 to {MAX_DELAY_S} seconds.")
        if self.seconds is not None and not 0 < self.seconds <= MAX_SECONDS:
            raise KheperaError(
                f"The time limit is {self.seconds} s. Give more than 0 and at most "
                f"{MAX_SECONDS:,} seconds, or lift the limit with --forever."
            )

    @property
    def delay_ms(self) -> int:
        return max(1, round(self.delay_s * 1000))

    def steps(self, period_s: float) -> int:
        """How many control steps fit the limit. To the programs, 0 means no limit."""
        return 0 if self.seconds is None else max(1, math.floor(self.seconds / period_s + 1e-6))

    def __str__(self) -> str:
        end = "until it is switched off" if self.seconds is None else f"for {self.seconds:g} s"
        return f"waits {self.delay_s:g} s, then drives {end}"
