"""Dead reckoning from the wheel counters."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def dead_reckon(
    counters: ArrayLike, count_mm: float, wheel_base_mm: float, start: ArrayLike = (0, 0, 0)
) -> NDArray[np.float64]:
    """For each row of left and right counts: x and y in mm, and the heading in radians."""
    counts = np.asarray(counters)
    x_mm, y_mm, first_heading = np.asarray(start, float)
    left, right = np.diff(counts, axis=0, prepend=counts[:1]).T * count_mm
    turn = (right - left) / wheel_base_mm
    heading = first_heading + np.cumsum(turn)
    chord = (left + right) / 2 * np.sinc(turn / (2 * np.pi))  # of the arc that was driven
    moved = np.cumsum(chord * np.exp(1j * (heading - turn / 2)))
    return np.column_stack([x_mm + moved.real, y_mm + moved.imag, heading])
