"""What a robot did and sensed, step by step."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[np.float64]


class Drive(NamedTuple):
    """A row for each step: the robot read its sensors, and was then given its orders."""

    time_s: Array
    readings: dict[str, NDArray]  # by sense
    orders: NDArray  # the wheel speeds, then any other outputs
    rolled_mm: Array  # by each wheel's counter, since the readings before

    @property
    def steps(self) -> int:
        return len(self.time_s)

    @property
    def proximity(self) -> NDArray:
        return self.readings["proximity"]

    def part(self, steps: slice) -> Drive:
        readings = {sense: rows[steps] for sense, rows in self.readings.items()}
        return Drive(self.time_s[steps], readings, self.orders[steps], self.rolled_mm[steps])

    def from_first_move(self) -> Drive:
        moving = self.orders[:, :2].any(axis=1) | np.roll(self.rolled_mm.any(axis=1), -1)
        return self.part(slice(int(moving.argmax()), None))

    def at_period(self, period_s: float) -> Drive:
        """As it would have been logged at a task's pace."""
        if self.steps < 2 or np.isclose(np.median(np.diff(self.time_s)), period_s, rtol=0.05):
            return self
        wanted_s = np.arange(self.time_s[0], self.time_s[-1], period_s)
        rows = self.time_s.searchsorted(wanted_s, "right") - 1
        totals = np.transpose(
            [np.interp(wanted_s, self.time_s, w) for w in self.rolled_mm.cumsum(0).T]
        )
        readings = {sense: each[rows] for sense, each in self.readings.items()}
        return Drive(
            wanted_s, readings, self.orders[rows], np.diff(totals, axis=0, prepend=totals[:1])
        )


def joined(drives: Sequence[Drive]) -> Drive:
    """One after another, of a robot that stayed where it was in between."""
    begun_s = np.cumsum([0, *(each.time_s[-1] for each in drives[:-1])])
    senses = set.intersection(*(set(each.readings) for each in drives))
    return Drive(
        np.concatenate([each.time_s + at_s for each, at_s in zip(drives, begun_s, strict=True)]),
        {sense: np.concatenate([each.readings[sense] for each in drives]) for sense in senses},
        np.concatenate([each.orders[:, :2] for each in drives]),
        np.concatenate([each.rolled_mm for each in drives]),
    )
