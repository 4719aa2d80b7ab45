"""The parts that walls divide a floor into, and which of them are rooms.

A region is all the places that a robot's centre can drive between, so a gap narrower than the robot
seals as a wall does. Cylinders and boxes do not count, since a task may move them.
"""

from functools import cached_property, lru_cache

import numpy as np

from sim.engine.walls import distance_field
from sim.world import Point, World

SPARE_MM = 5  # round a robot at a random start


class Regions:
    """Numbered from 1. `labels` gives one for each cell with room for a start, and else 0."""

    def __init__(self, world: World, radius_mm: float) -> None:
        from scipy import ndimage  # only worlds with walls pay for the import

        field = distance_field(world)
        self._world, self._cell_mm, self._clear_mm = world, field.cell_mm, field.distances_mm()
        y, x = ((np.arange(n, dtype="f4") + 0.5) * field.cell_mm for n in field.cells.shape)
        edge_mm = np.minimum.outer(np.fmin(y, world.height_mm - y), np.fmin(x, world.width_mm - x))
        self.labels, _ = ndimage.label(self._clear_mm >= radius_mm, np.ones((3, 3)))
        self.labels[self._clear_mm < radius_mm + SPARE_MM] = 0
        self.boxes = {n: box for n, box in enumerate(ndimage.find_objects(self.labels), 1) if box}
        self._areas = np.bincount(self.labels.ravel())
        self._spans = {n: self.labels[box].size for n, box in self.boxes.items()}
        # Those with a place whose nearest wall is the bare edge of the world.
        self._outside = _among(self.labels[self._clear_mm > edge_mm - field.cell_mm / 4])

    def within(self, x0: float, x1: float, y0: float, y1: float) -> set[int]:
        return _among(self._part(x0, x1, y0, y1))

    def near(self, point: Point, reach_mm: float) -> set[int]:
        x, y = point
        return self.within(x - reach_mm, x + reach_mm, y - reach_mm, y + reach_mm)

    def middle(self, n: int) -> Point:
        """The place that is furthest from a wall."""
        best = np.where(self.labels == n, self._clear_mm, 0).argmax()
        row, column = divmod(int(best), self.labels.shape[1])
        return (column + 0.5) * self._cell_mm, (row + 0.5) * self._cell_mm

    @cached_property
    def rooms(self) -> set[int]:
        """Those that may be meant for the robot, to judge by shape alone."""
        closed = self.boxes.keys() - self._outside
        if not (self._world.is_plan and closed):
            return self._without_pockets(set(self.boxes))
        if self._is_margin_round(closed):
            return self._without_pockets(closed)
        # On a page, an outline may be a small room as well as a hollow obstacle.
        doubtful = {n for n in closed if self._spans[n] > self.labels.size / 12 or self._holds(n)}
        return self._without_pockets(set(self.boxes)) | doubtful

    def _without_pockets(self, among: set[int]) -> set[int]:
        """A winding corridor has little area, but it reaches far. A pocket is small both ways."""
        areas, spans = self._areas, self._spans
        main = max(among, key=lambda n: areas[n])
        return {n for n in among if areas[n] > areas[main] / 2 or spans[n] > spans[main] / 3}

    def _is_margin_round(self, closed: set[int]) -> bool:
        """Whether the drawing takes a fair share of its page, and is mostly of these regions."""
        x, y = np.array(self._world.inner_walls)[:, :4].reshape(-1, 2).T
        drawing = self._part(x.min(), x.max(), y.min(), y.max())
        reaches_far = max(self._spans[n] for n in closed) > drawing.size / 3
        fills_it = self._areas[list(closed)].sum() > np.isin(drawing, list(self._outside)).sum()
        return drawing.size > self.labels.size / 4 and bool(reaches_far or fills_it)

    def _holds(self, n: int) -> bool:
        """Whether something stands in it."""
        from scipy.ndimage import binary_fill_holes

        return binary_fill_holes(self.labels[self.boxes[n]] == n).sum() > self._areas[n]

    def _part(self, *bounds_mm: float) -> np.ndarray:
        cells = np.nan_to_num(bounds_mm).clip(0, 1e9) / self._cell_mm
        left, right, low, high = cells.astype(int)
        return self.labels[low : high + 1, left : right + 1]


def _among(labels: np.ndarray) -> set[int]:
    return set(np.flatnonzero(np.bincount(labels.ravel())).tolist()) - {0}


@lru_cache(maxsize=2)
def regions_of(world: World, radius_mm: float) -> Regions:
    return Regions(world, radius_mm)
