"""From orders to the wheels' speeds. An order arrives late, and the motors then approach it."""

from khepera.compute.block import State, block_at
from khepera.compute.jit import Phase
from khepera.compute.lanes import Lanes, clamp, fma, maximum
from sim.engine.state import SIM


def keep_pace(s: State) -> None:
    """Solve the lag over the length of a move, so that this length does not matter."""
    lags = s.dt / maximum(s.motor_lag, 1e-5)
    series = fma(fma(fma(lags, 1 / 24, 1 / 6), lags, 0.5), lags, 1)
    s.kept_at_end = 1 / fma(series, lags, 1)  # exp(-lags), within 0.015
    s.kept_on_average, s.delay = series * s.kept_at_end, s.latency / s.dt
    half_mm = s.speed_unit * s.dt / s.substeps / 2
    s.left_mm, s.right_mm, s.per_base = (
        s.left_gain * half_mm,
        s.right_gain * half_mm,
        1 / s.wheel_base,
    )


def _pace(address: int, _: int) -> None:
    keep_pace(block_at(address, SIM))


pace = Phase(_pace)


def _arrived(s: State, wheel: int, order: Lanes) -> Lanes:
    """The mean of the orders that hold during this step."""
    newer = order
    for age in range(s.earlier_count):
        older = s.earlier_orders[2 * age + wheel]
        order = fma(clamp(s.delay - age, 0, 1), older - newer, order)
        s.earlier_orders[2 * age + wheel], newer = newer, older
    return order


def turn_wheels(s: State) -> None:
    left, right = _arrived(s, 0, s.left), _arrived(s, 1, s.right)
    s.left_speed = fma(s.left_motor - left, s.kept_on_average, left)
    s.right_speed = fma(s.right_motor - right, s.kept_on_average, right)
    s.left_motor = _flushed(fma(s.left_motor - left, s.kept_at_end, left))
    s.right_motor = _flushed(fma(s.right_motor - right, s.kept_at_end, right))


def _flushed(speed: Lanes) -> Lanes:
    """Left to decay, it would reach the subnormal numbers, which are very slow."""
    return (speed + 2.0**-10) - 2.0**-10
