"""Where the walls are, for contact. With a distance field, their number costs nothing.

Each cell holds the nearest wall as a plane: 16 bits of distance from the room's lower left
corner, and 8 bits for each part of the normal. Each number is read by shifting it to the top of
the word, so the bits below it add a little to it, which the builder allows for.
"""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from khepera.compute.block import State
from khepera.compute.jit import Kernel
from khepera.compute.lanes import (
    Lanes,
    absolute,
    clamp,
    fma,
    gather,
    minimum,
    to_bits,
    to_float,
    where,
)
from sim.world import Wall, World, polyline

WALL_NUMBERS = len(Wall._fields)

_FINEST_CELL_MM = 2.0
_MOST_CELLS = 2000  # along one side
_NORMAL_UNIT = 2.0**-24 / 127


class DistanceField(NamedTuple):
    cells: NDArray[np.uint32]
    cell_mm: float
    unit_mm: float  # of a cell's word, read as a signed integer

    def distances_mm(self) -> NDArray[np.float32]:
        """From the middle of each cell to the nearest wall."""
        words = self.cells.view(np.int32)
        y, x = ((np.arange(n, dtype=np.float32) + 0.5) * self.cell_mm for n in words.shape)
        along = (words << 16).astype("f4") * x + (words << 24).astype("f4") * y[:, None]
        return words.astype("f4") * self.unit_mm + along * _NORMAL_UNIT

    def at(self, points: NDArray[np.complex128]) -> NDArray[np.float32]:
        return sampled(self.distances_mm(), self.cell_mm, points)


def sampled(cells: NDArray, cell_mm: float, points: NDArray[np.complex128]) -> NDArray:
    """The cell that holds each point x + iy, or the nearest."""
    row, column = (np.asarray(mm / cell_mm).astype(int) for mm in (points.imag, points.real))
    return cells[row.clip(0, len(cells) - 1), column.clip(0, cells.shape[1] - 1)]


@lru_cache(maxsize=4)
def distance_field(world: World) -> DistanceField:
    width, height = world.width_mm, world.height_mm
    room = polyline([(0, 0), (width, 0), (width, height), (0, height), (0, 0)])
    cell_mm = max(_FINEST_CELL_MM, max(width, height) / _MOST_CELLS)
    cells = np.zeros((int(height / cell_mm) + 2, int(width / cell_mm) + 2), np.uint32)
    # A cell is at most a diagonal from the corner, and at most half of that from its wall.
    unit_mm = 1.6 * (math.hypot(width, height) + 4 * cell_mm) * 2.0**-31
    _fill(cells, cell_mm, unit_mm, np.array([*room, *world.inner_walls], float).ravel())
    field = DistanceField(cells, cell_mm, unit_mm)
    if world.polygons:
        inside = _inside_polygons(world, field) & (field.distances_mm() > cell_mm)
        cells[inside] = round(-cell_mm / unit_mm) & 0xFFFF0000
    return field


def _inside_polygons(world: World, field: DistanceField) -> NDArray[np.bool_]:
    from PIL import Image, ImageDraw

    picture = Image.new("1", field.cells.shape[::-1])
    for polygon in world.polygons:
        corners = np.array(polygon.points) / field.cell_mm
        ImageDraw.Draw(picture).polygon(corners.ravel().tolist(), fill=1)
    return np.asarray(picture)


def from_wall(walls: Any, i: int | np.integer, x: float, y: float) -> tuple[float, float, float]:
    """A point's distance from a wall, and its offset from the wall's nearest centre point.

    `walls` holds the numbers of one after another.
    """
    at = WALL_NUMBERS * i
    x, y = x - walls[at], y - walls[at + 1]
    run_x, run_y = walls[at + 2] - walls[at], walls[at + 3] - walls[at + 1]
    along = min(max((x * run_x + y * run_y) / (run_x * run_x + run_y * run_y + 1e-12), 0), 1)
    x, y = x - along * run_x, y - along * run_y
    return math.sqrt(x * x + y * y) - walls[at + 4] / 2, x, y


def _nearest(walls: NDArray, among: NDArray, x: float, y: float) -> tuple[float, float, float]:
    best = (math.inf, 0.0, 0.0)
    for i in among:
        found = from_wall(walls, i, x, y)
        if found[0] < best[0]:
            best = found
    return best


@Kernel
def _fill(cells: NDArray, cell_mm: float, unit_mm: float, walls: NDArray) -> None:
    """Quarter the room again and again, keeping only walls that can be nearest in each part."""
    size = 2
    while size < max(cells.shape):
        size *= 2
    parts = [(0, 0, size, np.arange(len(walls) // WALL_NUMBERS))]
    while parts:
        top, left, size, among = parts.pop()
        if top >= cells.shape[0] or left >= cells.shape[1]:
            continue
        x, y = (left + size / 2) * cell_mm, (top + size / 2) * cell_mm
        within = _nearest(walls, among, x, y)[0] + size * cell_mm * 1.42
        kept, count = np.empty_like(among), 0
        for i in among:
            kept[count] = i
            count += from_wall(walls, i, x, y)[0] <= within
        if size > 2:
            half = size // 2
            for part in range(4):
                parts.append((top + part // 2 * half, left + part % 2 * half, half, kept[:count]))
            continue
        for row in range(top, min(top + size, cells.shape[0])):
            for column in range(left, min(left + size, cells.shape[1])):
                cells[row, column] = _plane(walls, kept[:count], column, row, cell_mm, unit_mm)


def _plane(
    walls: NDArray, among: NDArray, column: int, row: int, cell_mm: float, unit_mm: float
) -> int:
    left, low_mm = column * cell_mm, row * cell_mm
    corners = (
        _nearest(walls, among, left, low_mm)[0],
        _nearest(walls, among, left + cell_mm, low_mm)[0],
        _nearest(walls, among, left, low_mm + cell_mm)[0],
        _nearest(walls, among, left + cell_mm, low_mm + cell_mm)[0],
    )
    # The slope across the cell, so that where two walls are as near, it lies between theirs.
    x = corners[1] + corners[3] - corners[0] - corners[2]
    y = corners[2] + corners[3] - corners[0] - corners[1]
    length = math.sqrt(x * x + y * y) + 1e-6
    low = round(127 * y / length) & 255
    middle = round(127 * x / length - low / 256)
    normal_x, normal_y = (middle + low / 256) / 127, np.int8(low) / 127
    distance = math.inf
    # Lower the plane under all four corners, so that a second wall is never nearer than it says.
    for corner in range(4):
        right, up = corner % 2, corner // 2
        distance = min(distance, corners[corner] - (normal_x * right + normal_y * up) * cell_mm)
    at_origin = max(distance, -cell_mm) - (normal_x * column + normal_y * row) * cell_mm
    normal = (middle & 255) << 8 | low
    return math.floor((at_origin / unit_mm - normal) / 2**16) << 16 | normal


def cell_at(s: State, x: Lanes, y: Lanes) -> Lanes:
    """The index into the field. Clamping keeps even NaN inside it."""
    column = to_bits(clamp(x * (1 / s.cell), 0.5, s.field_width))
    return to_bits(clamp(y * (1 / s.cell), 0.5, s.field_height)) * s.field_columns + column


def from_plane(s: State, plane: Lanes, x: Lanes, y: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    normal_x, normal_y = to_float(plane << 16) * _NORMAL_UNIT, to_float(plane << 24) * _NORMAL_UNIT
    return fma(normal_x, x, fma(normal_y, y, to_float(plane) * s.field_unit)), normal_x, normal_y


def nearest_wall(s: State, x: Lanes, y: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """The distance to the nearest wall, and its normal, which points away from it."""
    if s.field_columns:
        return from_plane(s, gather(s.field, cell_at(s, x, y)), x, y)
    across, along = minimum(x, s.width - x), minimum(y, s.height - y)
    side = across < along
    return (
        minimum(across, along),
        where(side, where(x + x < s.width, 1, -1), 0),
        where(side, 0, where(y + y < s.height, 1, -1)),
    )


def wall_ahead(s: State, x: Lanes, y: Lanes, cos: Lanes, sin: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """The distance to the wall of a bare room that a ray meets, and its direction from the ray."""
    across, along = where(cos > 0, s.width - x, x), where(sin > 0, s.height - y, y)
    side = across * absolute(sin) < along * absolute(cos)
    aside = where(side, where(cos > 0, -sin, sin), where(sin > 0, cos, -cos))
    return where(side, across, along), where(side, absolute(cos), absolute(sin)), aside
