"""Exact rays against the inner walls. Too slow for every step, so mostly used to fill tables.

A coarse grid lists the walls near each cell, and says how far a ray may leap where there are none.
"""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from khepera.compute.block import Block, Layout, State, block_at, one_lane
from khepera.compute.jit import Kernel, Phase
from khepera.compute.lanes import lowest_lane
from sim.engine.state import RAY_FIELDS, SIM
from sim.engine.walls import WALL_NUMBERS, distance_field, from_wall, sampled
from sim.world import World

RAYS = Layout(**RAY_FIELDS)
NOTHING = -1  # in place of a wall's number

_FIELD_CELLS = 4  # of the distance field, along a side of one cell here
_STRIDE, _LISTED = 1.0, 1.75  # in cells: a careful step, and that plus half a diagonal
_THINNEST_MM = 0.01  # so that no ray slips through the joint of two walls


@lru_cache(maxsize=4)
def ray_fields(world: World) -> dict[str, Any]:
    field, walls = distance_field(world), np.array(world.inner_walls, float).ravel()
    cell_mm, middle = _FIELD_CELLS * field.cell_mm, _FIELD_CELLS // 2
    clear_mm = np.pad(field.distances_mm(), (0, _FIELD_CELLS))
    leaps = clear_mm[middle::_FIELD_CELLS, middle::_FIELD_CELLS] - cell_mm
    ends = np.zeros(leaps.size + 1, np.int32)
    _list_walls(walls, cell_mm, *leaps.shape, ends, np.zeros(0, np.int32))
    listed = np.zeros(np.cumsum(ends, out=ends)[-1] + 1, np.int32)
    _list_walls(walls, cell_mm, *leaps.shape, ends, listed)
    return {
        "ray_walls": walls,
        "ray_firsts": ends,
        "ray_listed": listed,
        "ray_leaps": np.maximum(leaps, _STRIDE * cell_mm),
        "ray_cell": cell_mm,
        "ray_rows": leaps.shape[0],
        "ray_columns": leaps.shape[1],
    }


def from_inner_walls(world: World, points: NDArray[np.complex128]) -> NDArray[np.float64]:
    """Roughly how far each point is from one, and 0 within a few mm."""
    from scipy.ndimage import distance_transform_edt

    fields = ray_fields(world)
    empty, cell_mm = (
        np.diff(fields["ray_firsts"]).reshape(fields["ray_leaps"].shape) == 0,
        fields["ray_cell"],
    )
    cells = distance_transform_edt(empty) if not empty.all() else np.full(empty.shape, np.inf)
    return sampled(np.where(empty, cells + _LISTED - 0.5, 0) * cell_mm, cell_mm, points)


def ray_block(world: World) -> Block:
    block = Block(RAYS)
    block.set(**ray_fields(world))
    return block


@Kernel
def _list_walls(
    walls: NDArray, cell_mm: float, rows: int, columns: int, ends: NDArray, listed: NDArray
) -> None:
    """Without a list, count each cell's walls. With one, fill it, which turns ends into starts."""
    for i in range(len(walls) // WALL_NUMBERS):
        at = WALL_NUMBERS * i
        x0, y0, x1, y1 = walls[at], walls[at + 1], walls[at + 2], walls[at + 3]
        margin = walls[at + 4] / 2 + _LISTED * cell_mm
        left, right = int((min(x0, x1) - margin) / cell_mm), int((max(x0, x1) + margin) / cell_mm)
        low, high = int((min(y0, y1) - margin) / cell_mm), int((max(y0, y1) + margin) / cell_mm)
        for row in range(max(low, 0), min(high + 1, rows)):
            for column in range(max(left, 0), min(right + 1, columns)):
                x, y, cell = (column + 0.5) * cell_mm, (row + 0.5) * cell_mm, row * columns + column
                if from_wall(walls, i, x, y)[0] > _LISTED * cell_mm:
                    continue
                if len(listed):
                    ends[cell] -= 1
                    listed[ends[cell]] = i
                else:
                    ends[cell] += 1


def _to_circle(x: float, y: float, cos: float, sin: float, radius: float) -> float:
    ahead, aside = x * cos + y * sin, y * cos - x * sin
    if ahead < 0 or abs(aside) > radius:
        return math.inf
    return ahead - math.sqrt(radius * radius - aside * aside)


def _to_wall(s: State, i: int, x: float, y: float, cos: float, sin: float) -> float:
    walls, at = s.ray_walls, WALL_NUMBERS * i
    x0, y0, x1, y1 = walls[at] - x, walls[at + 1] - y, walls[at + 2] - x, walls[at + 3] - y
    radius = max(walls[at + 4] / 2, _THINNEST_MM)
    aside0, aside1 = y0 * cos - x0 * sin, y1 * cos - x1 * sin
    if min(aside0, aside1) > radius or max(aside0, aside1) < -radius:
        return math.inf
    nearest = min(_to_circle(x0, y0, cos, sin, radius), _to_circle(x1, y1, cos, sin, radius))
    run_x, run_y, across = x1 - x0, y1 - y0, x0 * y1 - y0 * x1
    if aside0 != aside1:
        face = across - math.copysign(radius * math.sqrt(run_x * run_x + run_y * run_y), across)
        range_mm = face / (aside1 - aside0)
        along = (range_mm * cos - x0) * run_x + (range_mm * sin - y0) * run_y
        if range_mm >= 0 and 0 <= along <= run_x * run_x + run_y * run_y:
            return min(range_mm, nearest)
    return nearest


def first_hit(
    s: State, x: float, y: float, cos: float, sin: float, limit_mm: float
) -> tuple[float, int]:
    """The range to the first wall and its number, or else the limit and NOTHING."""
    gone, wall, per_mm = 0.0, NOTHING, 1 / s.ray_cell
    while gone < limit_mm:
        column, row = (x + gone * cos) * per_mm, (y + gone * sin) * per_mm
        if not (0 <= column < s.ray_columns and 0 <= row < s.ray_rows):
            break
        cell = int(row) * s.ray_columns + int(column)
        for n in range(s.ray_firsts[cell], s.ray_firsts[cell + 1]):
            range_mm = _to_wall(s, s.ray_listed[n], x, y, cos, sin)
            if range_mm < limit_mm:
                limit_mm, wall = range_mm, s.ray_listed[n]
        gone += s.ray_leaps[cell]
    return limit_mm, wall


def in_sight(s: State, x: float, y: float, to_x: float, to_y: float) -> bool:
    """Whether no wall stands between a point and another, given as an offset from it."""
    length = math.sqrt(to_x * to_x + to_y * to_y) + 1e-9
    return first_hit(s, x, y, to_x / length, to_y / length, length)[1] == NOTHING


def _trace(address: int, lanes: int) -> None:
    """Set `sight` in these lanes, from the line in `sight_line`."""
    s = block_at(address, SIM)
    while lanes:
        lane, lanes = lowest_lane(lanes)
        e = one_lane(s, lane)
        line = e.sight_line
        e.sight = in_sight(s, line[0], line[1], line[2], line[3])


trace = Phase(_trace)
