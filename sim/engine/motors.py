"""From orders to the wheels' speeds. An order arrives late, and the motors then approach it."""

from khepera.compute.block import State
from khepera.compute.lanes import Lanes, clamp, fma, maximum


def _arrived(s: State, wheel: int, order: Lanes) -> Lanes:
    """The mean of the orders that hold during this step."""
    delay, newer = s.latency * (1 / s.dt), order
    for age in range(s.earlier_count):
        older = s.earlier_orders[2 * age + wheel]
        order = fma(clamp(delay - age, 0, 1), older - newer, order)
        s.earlier_orders[2 * age + wheel], newer = newer, older
    return order


def turn_wheels(s: State) -> None:
    """The lag is solved over the step, so that its length does not matter."""
    lags = s.dt / maximum(s.motor_lag, 1e-5)
    series = fma(fma(fma(lags, 1 / 24, 1 / 6), lags, 0.5), lags, 1)
    kept_at_end = 1 / fma(series, lags, 1)  # exp(-lags), within 0.015
    kept_on_average = series * kept_at_end
    left, right = _arrived(s, 0, s.left), _arrived(s, 1, s.right)
    s.left_speed = fma(s.left_motor - left, kept_on_average, left)
    s.right_speed = fma(s.right_motor - right, kept_on_average, right)
    s.left_motor = _flushed(fma(s.left_motor - left, kept_at_end, left))
    s.right_motor = _flushed(fma(s.right_motor - right, kept_at_end, right))


def _flushed(speed: Lanes) -> Lanes:
    """Left to decay, it would reach the subnormal numbers, which are very slow."""
    return (speed + 2.0**-10) - 2.0**-10
