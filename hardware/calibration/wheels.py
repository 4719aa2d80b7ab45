"""How wheels follow their orders, from a log's counters."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hardware.logs.format import Log
from hardware.protocol.codec import wire_time_s

LONGEST_S = 600  # of a log is looked at, from its first move

_TICK_S = 0.005
_LEAST_STEPS = 5
_JITTER_S = 0.02  # more than a USB adapter's own; a slow link is allowed half of its step
_STALLED_S = 0.1  # the least that the link waits for a robot that has rebooted
_SPARE_MM = 2
_TYPICAL_MM = 0.2  # of a step's travel, from what its order should give

Array = NDArray[np.float64]


class WheelResponse(NamedTuple):
    """A wheel is fitted as a gain, a dead time and a first-order lag."""

    gains: Array  # left, right
    dead_time_s: float
    lag_s: float
    lag_error_s: float  # one standard error
    times_s: Array
    measured_mm_s: Array  # over the step that ends at each time
    ordered_mm_s: Array  # over the same intervals, with no delay

    @property
    def delay_s(self) -> float:
        return self.dead_time_s + self.lag_s


def counted_s(log: Log) -> Array:
    """When the robot read its counters: its reply then had to cross the wire."""
    left, right = np.median(np.abs(log.counters), axis=0).astype(int)
    return log.read_s - wire_time_s(len(f"h,{left},{right}\r\n"), log.header.baud)


def counters_at(log: Log, times_s: Array) -> Array:
    """Both counters at these times, a row for each."""
    read_s = counted_s(log)
    return np.column_stack([np.interp(times_s, read_s, wheel) for wheel in log.counters.T])


def _extra_s(log: Log) -> Array:
    took_s = log.applied_s - log.time_s
    return took_s - np.quantile(took_s, 0.25)


def jumps(log: Log) -> NDArray[np.bool_]:
    """Steps whose counters moved further than any order could take them, as when they are reset."""
    if not (log.counters.size and log.speeds.any()):
        return np.zeros(len(log), bool)
    model, fastest = log.model, np.abs(log.speeds).max()
    moved_mm = np.abs(np.diff(log.counters, axis=0)).max(axis=1) * model.count_mm
    reach_mm = 1.5 * fastest * model.speed_unit_mm_s * (log.read_s[1:] - log.time_s[:-1])
    return np.append(False, moved_mm > reach_mm + _SPARE_MM)


def breaks(log: Log) -> NDArray[np.bool_]:
    """Steps in which the robot may have rebooted, so that its counters lost some of its travel."""
    return (_extra_s(log) > _STALLED_S) | jumps(log)


def steady(log: Log) -> NDArray[np.bool_]:
    """Steps whose times can be believed: neither they nor the step before met a fault."""
    jitter_s = max(_JITTER_S, np.quantile(log.applied_s - log.time_s, 0.25) / 2)
    sound = (_extra_s(log) <= jitter_s) & ~jumps(log)
    return sound & np.append(True, sound[:-1])


def wheel_response(log: Log) -> WheelResponse | None:
    """None unless the log has counters, some steady steps, and orders for each wheel to turn."""
    from scipy.optimize import least_squares
    from scipy.signal import lfilter

    if not (log.counters.size and log.speeds.size):
        return None
    first = int(log.speeds.any(axis=1).argmax())
    steps = slice(first, np.searchsorted(log.time_s, log.time_s[first] + LONGEST_S))
    speeds, times_s, used = log.speeds[steps], counted_s(log)[steps], steady(log)[steps][1:]
    if used.sum() < _LEAST_STEPS - 1 or not speeds[:-1].any(axis=0).all():
        return None
    model = log.model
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
        return (numbers[2:] * expected_mm(*numbers[:2]) - measured_mm)[used].ravel()

    bounds = [0, 0, -np.inf, -np.inf], [1, 1, np.inf, np.inf]
    # The loss is robust, since a wall may hold the wheels back.
    fit = least_squares(
        misfit, [0.02, 0.02, 1, 1], bounds=bounds, x_scale=0.01, loss="soft_l1", f_scale=_TYPICAL_MM
    )
    errors = np.sqrt(np.diag(np.linalg.pinv(fit.jac.T @ fit.jac)) * 2 * fit.cost / len(fit.fun))
    steps_s = np.maximum(np.diff(times_s), 1e-6)[:, None]
    speeds_mm_s = measured_mm / steps_s, expected_mm(0, 0) / steps_s
    dead_time_s, lag_s = fit.x[:2].tolist()
    return WheelResponse(fit.x[2:], dead_time_s, lag_s, float(errors[1]), times_s[1:], *speeds_mm_s)
