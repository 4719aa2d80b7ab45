"""How wheels follow their orders, from a log's counters."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hardware.logs.reader import Log
from hardware.protocol.codec import wire_time_s
from khepera.models import robot_model

LONGEST_S = 600  # of a log is looked at, from its first move

_TICK_S = 0.005
_LEAST_STEPS = 5

Array = NDArray[np.float64]


class WheelResponse(NamedTuple):
    """A wheel is fitted as a gain, a dead time and a first-order lag."""

    gains: Array  # left, right
    delay_s: float  # the dead time and the lag together
    times_s: Array
    measured_mm_s: Array  # over the step that ends at each time
    ordered_mm_s: Array  # over the same intervals, with no delay


def counted_s(log: Log) -> Array:
    """When the robot read its counters: its reply then had to cross the wire."""
    left, right = np.median(np.abs(log.counters), axis=0).astype(int)
    return log.read_s - wire_time_s(len(f"h,{left},{right}\r\n"), log.header.baud)


def counters_at(log: Log, times_s: Array) -> Array:
    """Both counters at these times, a row for each."""
    read_s = counted_s(log)
    return np.column_stack([np.interp(times_s, read_s, wheel) for wheel in log.counters.T])


def wheel_response(log: Log) -> WheelResponse | None:
    """None unless the log has counters, and each wheel was ordered to turn."""
    from scipy.optimize import least_squares
    from scipy.signal import lfilter

    if not (log.counters.size and log.speeds.size):
        return None
    first = int(log.speeds.any(axis=1).argmax())
    steps = slice(first, np.searchsorted(log.time_s, log.time_s[first] + LONGEST_S))
    speeds, times_s = log.speeds[steps], counted_s(log)[steps]
    if len(speeds) < _LEAST_STEPS or not speeds[:-1].any(axis=0).all():
        return None
    model = robot_model(log.header.model)
    ordered_s = log.applied_s[steps] - wire_time_s(len("d\r\n"), log.header.baud)
    held_mm = speeds[:-1] * model.speed_unit_mm_s * np.diff(ordered_s)[:, None]
    ticks_s = ordered_s[0] + np.arange(0, min(np.ptp(ordered_s), LONGEST_S) + _TICK_S, _TICK_S)
    travel_mm = [np.interp(ticks_s, ordered_s, np.append(0, np.cumsum(w))) for w in held_mm.T]
    measured_mm = np.diff(log.counters[steps], axis=0) * model.count_mm

    def expected_mm(dead_time_s: float, lag_s: float) -> Array:
        follow = _TICK_S / (lag_s + _TICK_S)
        lagging = lfilter([follow], [1, follow - 1], travel_mm)
        return np.diff([np.interp(times_s - dead_time_s, ticks_s, w) for w in lagging]).T

    def misfit(numbers: Array) -> Array:
        return (numbers[2:] * expected_mm(*numbers[:2]) - measured_mm).ravel()

    bounds = [0, 0, -np.inf, -np.inf], [1, 1, np.inf, np.inf]
    found = least_squares(misfit, [0.02, 0.02, 1, 1], bounds=bounds, x_scale=0.01).x
    steps_s = np.maximum(np.diff(times_s), 1e-6)[:, None]
    speeds_mm_s = measured_mm / steps_s, expected_mm(0, 0) / steps_s
    return WheelResponse(found[2:], float(found[:2].sum()), times_s[1:], *speeds_mm_s)
