"""Drives a log's wheel speeds again, at the times that they were applied."""

from collections.abc import Callable

import numpy as np

from hardware.logs.reader import Log
from hardware.loop import FREEZE_S, ControlLoop, Sample
from khepera.robot import WheelSpeeds


def replay_log(
    loop: ControlLoop, log: Log, observe: Callable[[Sample], None] | None = None
) -> None:
    period_s = log.header.period_s
    last_s = log.time_s[-1] + period_s - log.applied_s[-1]
    holds_s = np.append(np.diff(log.applied_s), last_s).clip(0)
    # In a longer pause the program was suspended or frozen, and the wheels had been stopped.
    holds_s[holds_s > period_s + FREEZE_S] = period_s
    speeds = (WheelSpeeds(*row.tolist()) for row in log.speeds)
    loop.run(
        lambda _: next(speeds),
        steps=len(log),
        ends_s=map(float, np.cumsum(holds_s)),
        observe=observe,
    )
