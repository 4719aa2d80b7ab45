"""The one gate that every order to the motors passes."""

from numbers import Integral

from khepera.errors import KheperaError, an
from khepera.models import RobotModel

DEFAULT_LIMIT_MM_S = 240  # a hand can still catch the robot at a desk's edge


class Gate:
    def __init__(self, model: RobotModel, limit: int | None = None) -> None:
        """`limit` is in the model's speed units."""
        if limit is None:
            limit = min(round(DEFAULT_LIMIT_MM_S / model.speed_unit_mm_s), model.max_speed)
        if limit not in range(1, model.max_speed + 1):
            raise KheperaError(
                f"A speed limit of {limit} does not suit {an(model.layout)}. Give a whole number "
                f"from 1 to {model.max_speed}, in units of {model.speed_unit_mm_s:.3g} mm/s."
            )
        self.limit = int(limit)
        self._share = limit / model.max_speed
        self._others = [each for each in model.other_outputs for _ in range(each.count)]

    def orders(self, orders: tuple[int, ...]) -> tuple[int, ...]:
        if len(orders) not in (2, 2 + len(self._others)) or not all(
            isinstance(each, Integral) for each in orders
        ):
            raise KheperaError(
                f"Orders are whole numbers: two wheel speeds, and then none or {len(self._others)} "
                f"for other outputs. {orders!r} is not."
            )
        left, right, *rest = map(int, orders)
        others = (min(max(v, to.low), to.high) for v, to in zip(rest, self._others, strict=False))
        return *_within(left, right, self.limit), *others

    def power(self, left: int, right: int, full_power: int) -> tuple[int, int]:
        """Open-loop power is held to the same share of its range as speed is."""
        return _within(left, right, int(full_power * self._share))


def _within(left: int, right: int, limit: int) -> tuple[int, int]:
    fastest = max(abs(left), abs(right))
    if fastest <= limit:
        return left, right
    # Both wheels slow alike, so that the robot keeps to the same curve.
    return round(left * limit / fastest), round(right * limit / fastest)
