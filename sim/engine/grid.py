"""The grid on which the inner walls' echoes and shadows are tabulated."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khepera.compute.block import State
from khepera.compute.lanes import Lanes, fma, minimum, raw_bits
from sim.world import World

COARSE = 4  # far from walls, one cell in so many each way is enough
# Adding one of these rounds a number to a whole cell, or to a coarse one.
TO_FINE, TO_COARSE = 1.5 * 2**23, 1.5 * 2**23 * COARSE

_CELLS_A_RADIUS, _MOST_CELLS = 9, 800_000


class Grid(NamedTuple):
    """The middles of its cells are at the multiples of `cell_mm`."""

    cell_mm: float
    rows: int
    columns: int

    @classmethod
    def of(cls, world: World, radius_mm: float) -> Grid:
        width, height = world.width_mm, world.height_mm
        cell_mm = max(radius_mm / _CELLS_A_RADIUS, math.sqrt(width * height / _MOST_CELLS))
        return cls(cell_mm, *(int(mm / cell_mm) + COARSE for mm in (height, width)))

    def middles(self) -> NDArray:
        """As x + iy."""
        return (np.arange(self.columns) + 1j * np.arange(self.rows)[:, None]) * self.cell_mm


def whole(x: Lanes) -> Lanes:
    """The nearest whole number, for 0 <= x < 2**22. Even NaN gives one in that range."""
    return raw_bits(x + TO_FINE) & 2**22 - 1


def cell_of(s: State, x: Lanes, y: Lanes, rounding: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """A point's cell, which is always inside the grid, and its offset from the middle in cells."""
    column = fma(x, s.grid_per_mm, rounding) - rounding
    row = fma(y, s.grid_per_mm, rounding) - rounding
    cell = minimum(whole(fma(row, s.grid_columns, column)), s.grid_last)
    return cell, fma(x, s.grid_per_mm, -column), fma(y, s.grid_per_mm, -row)
