"""From orders to the wheels' speeds. An order arrives late, and the motors then approach it."""

from khepera.compute.block import State, block_at
from khepera.compute.jit import Phase
from khepera.compute.lanes import Lanes, clamp, fma, maximum, nearest_multiple
from sim.engine.state import SIM


def _risen(lags: Lanes) -> tuple[Lanes, Lanes]:
    """The share of a new order that a motor has reached after so many lags, and on average."""
    rest = fma(fma(lags, 1 / 24, 1 / 6), lags, 0.5)
    series = fma(rest, lags, 1)
    factor = lags / fma(series, lags, 1)  # that divisor is exp(lags), near enough
    return series * factor, (series - rest) * factor


def keep_pace(s: State) -> None:
    """Solve the latency and the lag over the length of a move, so that it does not matter."""
    lags, delay = s.dt / maximum(s.motor_lag, 1e-5), s.latency / s.dt
    s.risen_at_end, s.risen_on_average = _risen(lags)
    next_move = nearest_multiple(delay + 0.5, 1)
    held = next_move - delay  # the share of a move that is left when an order arrives
    at_end, on_average = _risen(held * lags)
    s.delay_at_end = next_move - at_end / s.risen_at_end
    s.delay_on_average = next_move - held * on_average / s.risen_on_average
    half_mm = s.speed_unit * s.dt / s.substeps / 2
    s.left_mm, s.right_mm, s.per_base = (
        s.left_gain * half_mm,
        s.right_gain * half_mm,
        1 / s.wheel_base,
    )


def _pace(address: int, _: int) -> None:
    keep_pace(block_at(address, SIM))


pace = Phase(_pace)


def _turn_wheel(s: State, wheel: int, order: Lanes, motor: Lanes) -> tuple[Lanes, Lanes]:
    """Its mean speed over this move, and its speed at the end."""
    on_average = at_end = newer = order
    for age in range(s.earlier_count):
        older = s.earlier_orders[2 * age + wheel]
        on_average = fma(clamp(s.delay_on_average - age, 0, 1), older - newer, on_average)
        at_end = fma(clamp(s.delay_at_end - age, 0, 1), older - newer, at_end)
        s.earlier_orders[2 * age + wheel], newer = newer, older
    mean = fma(on_average - motor, s.risen_on_average, motor)
    return mean, _flushed(fma(at_end - motor, s.risen_at_end, motor))


def turn_wheels(s: State) -> None:
    s.left_speed, s.left_motor = _turn_wheel(s, 0, s.left, s.left_motor)
    s.right_speed, s.right_motor = _turn_wheel(s, 1, s.right, s.right_motor)


def _flushed(speed: Lanes) -> Lanes:
    """Left to decay, it would reach the subnormal numbers, which are very slow."""
    return (speed + 2.0**-10) - 2.0**-10
