"""A Khepera has no bumper. This tells a touch from the readings and the counters."""

import numpy as np
from numpy.typing import ArrayLike

from sim.task import Task

STUCK_S = 2.0

_SATURATED = 0.9  # of full scale
_ALONG_THE_WAY = 0.9  # the cosine, from ahead or astern, of the sensors that see where it goes
_HELD_S, _HELD_SHARE = 0.5, 0.35  # a wheel that turns so little of a steady order is held
_FIRM_ORDER = 0.3  # of the top speed


class Feeler:
    """It has touched if it rolls further than a dazzled sensor can see, or a wheel is held.

    A box that it pushes dazzles a sensor too, so where there are boxes only the wheels count.
    """

    def __init__(self, task: Task) -> None:
        sensors, self._task = task.robot_profile.proximity, task
        self._dazzled = _SATURATED * task.model.full_scale
        squares = [
            100 * each.gain / max(self._dazzled - each.offset + each.threshold, 1)
            - each.falloff_mm**2
            for each in sensors
        ]
        self._sight_mm = np.sqrt(np.maximum(squares, 1))
        facing = np.cos(np.radians([each.bearing_deg for each in sensors]))
        has_boxes = any(disc.movable for disc in task.world.discs)
        self._facing = facing * (np.abs(facing) > _ALONG_THE_WAY) * (not has_boxes)
        self._pressed_mm, self._held_s = np.zeros(len(sensors)), np.zeros(2)
        self._orders, self._touching_s = np.zeros(2), 0.0

    def feel(self, orders: ArrayLike, rolled_mm: ArrayLike, proximity: ArrayLike) -> bool:
        """Whether the move that these orders gave has ended in a touch."""
        task, orders, rolled_mm = self._task, np.asarray(orders)[:2], np.asarray(rolled_mm)
        dazzled = np.asarray(proximity) >= self._dazzled
        advance_mm = self._facing * rolled_mm.mean()
        # In the step that dazzles a sensor, the robot has on average gone half of its way.
        share = np.where(self._pressed_mm > 0, 1, 0.5)
        self._pressed_mm = dazzled * np.clip(
            self._pressed_mm + share * advance_mm, 0, self._sight_mm
        )
        ordered_mm = orders * task.model.speed_unit_mm_s * task.period_s
        firm = (np.abs(orders) >= _FIRM_ORDER * task.top_speed) & (orders * self._orders > 0)
        held = firm & (rolled_mm * np.sign(orders) < _HELD_SHARE * np.abs(ordered_mm))
        self._held_s, self._orders = held * (self._held_s + task.period_s), orders
        pressing = (self._pressed_mm >= self._sight_mm) & (advance_mm > 0)
        touching = bool(pressing.any() or (self._held_s >= _HELD_S).any())
        self._touching_s = touching * (self._touching_s + task.period_s)
        return touching

    @property
    def is_stuck(self) -> bool:
        return self._touching_s >= STUCK_S
