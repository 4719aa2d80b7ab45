"""Drives a log's wheel speeds again, at the times that they were applied."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from hardware.logs.format import Log
from hardware.loop import FREEZE_S, ControlLoop, Sample
from khepera.robot import STOP, Orders

_SLICE_S = 0.02  # of sleep, so that a suspension's start is known this closely
_PAUSE_S = 0.1


def replay_log(
    loop: ControlLoop, log: Log, observe: Callable[[Sample], None] | None = None
) -> None:
    period_s = log.header.period_s
    last_s = log.time_s[-1] + period_s - log.applied_s[-1]
    holds_s = np.append(np.diff(log.applied_s), last_s).clip(0)
    # In a longer pause the program was suspended or frozen, and the wheels had been stopped.
    holds_s[holds_s > period_s + FREEZE_S] = period_s
    rows = np.hstack([log.columns[name] for name in log.model.outputs])
    speeds = (tuple(row.tolist()) for row in rows)
    loop.run(
        lambda _: next(speeds),
        steps=len(log),
        hold=_Pacer(loop, map(float, holds_s)).hold,
        observe=observe,
    )


class _Pacer:
    """Keeps every order in force for its whole time, whatever holds this program up."""

    def __init__(self, loop: ControlLoop, holds_s: Iterator[float]) -> None:
        self.loop, self.robot, self.holds_s = loop, loop.robot, holds_s
        self.start_s = self.due_s = self.robot.clock.now()  # when the next step should begin
        self.held_until_s = self.start_s  # a pause may also fall between two steps
        self.exchange_s = math.inf  # the least that a step has taken to apply its order
        self.speeds: Orders = STOP
        self.retries = self.robot.retries

    def hold(self, sample: Sample) -> None:
        clock, speeds = self.robot.clock, sample.speeds or STOP
        self.exchange_s = min(self.exchange_s, sample.applied_s - sample.time_s)
        seen_s = self.held_until_s + self.exchange_s
        # Through a retry the wheels turn on, until the guardian steps in.
        pause_s = _PAUSE_S if self.robot.retries == self.retries else FREEZE_S
        if speeds != self.speeds:  # time that other speeds overran is not taken from these
            seen_s = self.start_s + sample.applied_s
            self.due_s = max(self.due_s, seen_s - self.exchange_s - _SLICE_S)
            if sample.applied_s - sample.time_s > self.exchange_s + pause_s:
                self.robot.drive(speeds)
        self.speeds, self.retries = speeds, self.robot.retries
        self.due_s += next(self.holds_s)
        self.loop.overruns += clock.now() > self.due_s + self.loop.period_s
        while True:
            now_s = clock.now()
            if now_s > seen_s + pause_s:  # we were suspended, so the wheels were stopped
                self.robot.drive(speeds)
                now_s = clock.now()
                self.due_s += now_s - seen_s
            self.held_until_s = seen_s = now_s
            if now_s >= self.due_s:
                return
            clock.sleep_until(min(seen_s + _SLICE_S, self.due_s))
            pause_s = _PAUSE_S
