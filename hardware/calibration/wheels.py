"""How wheels follow their orders, from a log's counters."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hardware.logs.reader import Log
from hardware.protocol.codec import wire_time_s
from khepera.models import robot_model

_DELAYS_S = np.arange(0, 0.4, 0.0025)
_MOST_STEPS = 50_000  # of those in motion, to search for the delay in

Array = NDArray[np.float64]


class WheelResponse(NamedTuple):
    """travel = gain * the orders' travel, `delay_s` later. A motor's lag counts as delay."""

    gains: Array  # left, right
    delay_s: float
    measured_mm_s: Array  # a row for each step but the first
    ordered_mm_s: Array  # over the same intervals, with no delay


def counted_s(log: Log) -> Array:
    """When the robot read its counters: its reply then had to cross the wire."""
    left, right = np.median(np.abs(log.counters), axis=0).astype(int)
    return log.read_s - wire_time_s(len(f"h,{left},{right}\r\n"), log.header.baud)


def wheel_response(log: Log) -> WheelResponse | None:
    """None unless the log has counters, and each wheel was ordered to turn."""
    if not (log.counters.size and log.speeds.size and log.speeds[:-1].any(axis=0).all()):
        return None
    model, times_s = robot_model(log.header.model), counted_s(log)
    ordered_s = log.applied_s - wire_time_s(len("d\r\n"), log.header.baud)
    held_mm = log.speeds[:-1] * model.speed_unit_mm_s * np.diff(ordered_s)[:, None]
    travel_mm = np.vstack([[0, 0], np.cumsum(held_mm, axis=0)]).T
    measured_mm = np.diff(log.counters, axis=0) * model.count_mm

    def ordered_mm(delay_s: float, steps: NDArray[np.intp]) -> Array:
        ends_s = times_s[np.stack([steps, steps + 1])] - delay_s
        return np.column_stack([np.diff(np.interp(ends_s, ordered_s, w).T) for w in travel_mm])

    def gains(ordered: Array, measured: Array) -> Array:
        return (ordered * measured).sum(axis=0) / np.maximum((ordered**2).sum(axis=0), 1e-12)

    def misfit(delay_s: float) -> float:
        ordered, measured = ordered_mm(delay_s, moving), measured_mm[moving]
        return float(((measured - gains(ordered, measured) * ordered) ** 2).sum())

    every = np.arange(len(measured_mm))
    moving = np.flatnonzero(measured_mm.any(axis=1) | held_mm.any(axis=1))[:_MOST_STEPS]
    delay_s = float(min(_DELAYS_S, key=misfit))
    steps_s = np.maximum(np.diff(times_s), 1e-6)[:, None]
    return WheelResponse(
        gains(ordered_mm(delay_s, every), measured_mm),
        delay_s,
        measured_mm / steps_s,
        ordered_mm(0, every) / steps_s,
    )
