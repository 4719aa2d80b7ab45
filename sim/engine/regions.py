"""The parts that walls divide a floor into, and which of them are rooms.

A region is all the places that a robot's centre can drive between, so a gap narrower than the robot
seals as a wall does. Cylinders and boxes do not count, since a task may move them.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from sim.engine.walls import distance_field
from sim.world import Point, World

SPARE_MM = 5  # round a robot at a random start

Box = tuple[slice, slice]


@dataclass(frozen=True, eq=False)
class Regions:
    """Numbered from 1. `labels` gives one for each cell with room for a start, and else 0."""

    labels: NDArray[np.int32]
    cell_mm: float
    middles: dict[int, Point]  # of each region, the place that is furthest from a wall
    rooms: frozenset[int]  # those that may be meant for the robot, to judge by shape alone

    def within(self, x0: float, x1: float, y0: float, y1: float) -> set[int]:
        cells = np.clip(np.nan_to_num([x0, x1, y0, y1]) / self.cell_mm, 0, 1e9).astype(int)
        part = self.labels[cells[2] : cells[3] + 1, cells[0] : cells[1] + 1]
        return set(np.flatnonzero(np.bincount(part.ravel())).tolist()) - {0}

    def near(self, point: Point, reach_mm: float) -> set[int]:
        x, y = point
        return self.within(x - reach_mm, x + reach_mm, y - reach_mm, y + reach_mm)


@lru_cache(maxsize=4)
def regions_of(world: World, radius_mm: float) -> Regions:
    from scipy import ndimage

    field = distance_field(world)
    clear_mm = field.distances_mm()
    # Beyond the world's edge, distances rise again.
    clear_mm[int(world.height_mm / field.cell_mm) :] = 0
    clear_mm[:, int(world.width_mm / field.cell_mm) :] = 0
    labels, _ = ndimage.label(clear_mm >= radius_mm, np.ones((3, 3)))
    labels[clear_mm < radius_mm + SPARE_MM] = 0
    boxes = {n: box for n, box in enumerate(ndimage.find_objects(labels), 1) if box}
    middles = {}
    for n, box in boxes.items():
        own = np.where(labels[box] == n, clear_mm[box], 0)
        row, column = np.add(
            np.unravel_index(own.argmax(), own.shape), [box[0].start, box[1].start]
        )
        middles[n] = (column + 0.5) * field.cell_mm, (row + 0.5) * field.cell_mm
    rooms = set(boxes)
    if len(rooms) > 1:
        rooms = _rooms(world, labels, boxes, field.cell_mm, radius_mm)
    return Regions(labels, field.cell_mm, middles, frozenset(rooms))


def _rooms(
    world: World, labels: NDArray, boxes: dict[int, Box], cell_mm: float, radius_mm: float
) -> set[int]:
    """Leave out a plan's margin, and then pockets: hollow obstacles and corners that are cut off.

    A winding corridor has little area, but it reaches far. So a pocket is small by both measures.
    """
    areas, rooms = np.bincount(labels.ravel()), set(boxes)
    spans = {n: labels[box].size for n, box in boxes.items()}
    if world.is_plan:
        rim = int((radius_mm + SPARE_MM) / cell_mm) + 4
        inner = np.bincount(labels[rim:-rim, rim:-rim].ravel(), minlength=len(areas))
        outside = {n for n in rooms if areas[n] - inner[n] > rim}
        closed = rooms - outside
        ends = np.array(world.walls)[:, :4].reshape(-1, 2) / cell_mm
        (left, low), (right, high) = ends.min(axis=0).astype(int), ends.max(axis=0).astype(int)
        drawing = labels[low:high, left:right]
        widest = max((spans[n] for n in closed), default=0)
        open_area = np.isin(drawing, list(outside)).sum()
        if widest > drawing.size / 3 or areas[list(closed)].sum() > open_area:
            if drawing.size > labels.size / 4:
                rooms = closed
            elif drawing.size > labels.size / 10:  # a small room, or a large hollow obstacle
                return rooms
    main = max(rooms, key=areas.__getitem__)
    return {n for n in rooms if areas[n] > areas[main] / 2 or spans[n] > spans[main] / 3}
