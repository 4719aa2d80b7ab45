"""What a proximity sensor sees of the inner walls, for each place and each direction.

Rays are cast all round from the middle of each cell. A surface echoes from each point that is
nearer than the surface around it, and from where the sensor's axis meets it. That echo is a flat
wall's at the same point, times the share of such a wall that the rays find there. So a post, a
wall's end or a corner returns less, however it was written down.

The table keeps the strongest for each of DIRECTIONS, as a plane and a share in one word. The step
then works out its echo for the sensor's exact place and direction.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khepera.compute.block import State, block_at
from khepera.compute.jit import Kernel
from khepera.compute.lanes import (
    Lanes,
    absolute,
    clamp,
    fma,
    nearest_multiple,
    to_bits,
    to_float,
    where,
)
from sim.engine.rays import NOTHING, RAYS, first_hit, ray_block
from sim.engine.walls import distance_field, from_wall
from sim.world import World

DIRECTIONS = 16

_CELLS_A_RADIUS, _MOST_CELLS = 9, 1_000_000
_REACH_CELLS = 80  # from further, a white wall adds under 0.5% of any model's full scale
_MOST_RAYS = 256
_ROUGHNESS_MM = 5  # bumps and gaps smaller than this belong to one surface
_TURNS = np.exp(2j * np.pi * np.arange(_MOST_RAYS) / _MOST_RAYS)
_COS, _SIN = _TURNS.real.copy(), _TURNS.imag.copy()

# The parts of a word, from the top: the distance, the signed root of the share, and the normal.
_DISTANCE_BITS, _SHARE_BITS, _NORMAL_BITS = 10, 8, 7
_ROOT_UNIT, _NORMAL_UNIT = 1 / 63, 1 / 62
_DISTANCE_UNIT = math.sqrt(_REACH_CELLS + 4) / 2**_DISTANCE_BITS  # of the root of a distance
_HALF_ROOT = _DISTANCE_UNIT * 2 ** (_DISTANCE_BITS - 1)
_BEHIND_CELLS = 3  # the least distance is minus this

Source = tuple[float, float, float, float]  # its distance, the direction to it, and its share


class Grid(NamedTuple):
    """Cells with their middles at the multiples of a length."""

    cell_mm: float
    rows: int
    columns: int

    @classmethod
    def of(cls, world: World, radius_mm: float) -> "Grid":
        width, height = world.width_mm, world.height_mm
        cell_mm = max(radius_mm / _CELLS_A_RADIUS, math.sqrt(width * height / _MOST_CELLS))
        return cls(cell_mm, int(height / cell_mm) + 2, int(width / cell_mm) + 2)


@lru_cache(maxsize=4)
def echo_table(world: World, grid: Grid) -> NDArray[np.uint32]:
    field, rays = distance_field(world), ray_block(world)
    y, x = (
        np.minimum(np.arange(count) * grid.cell_mm / field.cell_mm, most - 1).astype(int)
        for count, most in zip(grid[1:], field.cells.shape, strict=True)
    )
    table = np.zeros((grid.rows, grid.columns, DIRECTIONS), np.uint32)
    room = float(world.width_mm), float(world.height_mm), float(world.reflectance)
    clear_mm = field.distances_mm()[np.ix_(y, x)]
    _fill(table, rays.address, rays.ray_walls, room, grid.cell_mm, clear_mm)
    return table


@Kernel
def _fill(
    table: NDArray, address: int, walls: NDArray, room: tuple, cell_mm: float, clear_mm: NDArray
) -> None:
    s, (rows, columns, _) = block_at(address, RAYS), table.shape
    ranges, hits = np.empty(_MOST_RAYS), np.empty(_MOST_RAYS, np.int64)
    table[:] = _word((float(_REACH_CELLS), 0.0, 0.0, 0.0), False)
    # The middle of a cell this near may be on the wrong side of a thin wall.
    doubtful = clear_mm < 0.75 * cell_mm + 1
    for row in range(rows):
        for column in range(columns):
            if doubtful[row, column] or clear_mm[row, column] > _REACH_CELLS * cell_mm:
                continue
            x, y, stride = column * cell_mm, row * cell_mm, 1
            while stride < 8 and clear_mm[row, column] > 5 * cell_mm * stride:
                stride *= 2
            for ray in range(0, _MOST_RAYS, stride):
                cos, sin = _COS[ray], _SIN[ray]
                across = (room[0] - x if cos > 0 else x) / (abs(cos) + 1e-12)
                along = (room[1] - y if sin > 0 else y) / (abs(sin) + 1e-12)
                ranges[ray], hits[ray] = first_hit(s, x, y, cos, sin, min(across, along))
            view = walls, room[2], x, y, ranges, hits, stride
            sources = _nearest_points(view)
            for direction in range(DIRECTIONS):
                ray = direction * _MOST_RAYS // DIRECTIONS
                distance, cos, sin, share = _strongest(view, sources, ray)
                if distance > _REACH_CELLS * cell_mm:
                    continue
                hides_room = True
                for other in range(-_MOST_RAYS // DIRECTIONS, _MOST_RAYS // DIRECTIONS + 1, stride):
                    hides_room &= hits[(ray + other) % _MOST_RAYS] != NOTHING
                distance /= cell_mm
                table[row, column, direction] = _word((distance, cos, sin, share), hides_room)
                # A sensor in a doubtful cell has its robot behind it, so the view from there holds.
                right, up = round(2 * _COS[ray]), round(2 * _SIN[ray])
                ahead = row + up, column + right
                if 0 <= ahead[0] < rows and 0 <= ahead[1] < columns and doubtful[ahead]:
                    source = distance - right * cos - up * sin, cos, sin, share
                    table[ahead[0], ahead[1], direction] = _word(source, hides_room)


def _nearest_points(view: tuple) -> list[Source]:
    _, _, _, _, ranges, hits, stride = view
    sources = [(math.inf, 0.0, 0.0, 0.0)]
    for ray in range(0, _MOST_RAYS, stride):
        nearest = hits[ray] != NOTHING
        window = min(_ROUGHNESS_MM / ranges[ray], 0.45) * _MOST_RAYS / (2 * math.pi)
        for other in range(stride, int(window) + stride + 1, stride):
            nearest &= ranges[ray] <= ranges[(ray + other) % _MOST_RAYS]
            nearest &= ranges[ray] <= ranges[(ray - other) % _MOST_RAYS]
        if nearest:
            sources.append(_source(view, ray, 0.0))
    return sources


def _strongest(view: tuple, sources: list[Source], axis: int) -> Source:
    """If none echoes, the nearest: it may still hide something."""
    _, _, _, _, ranges, hits, _ = view
    best, most = sources[0], 0.0
    for source in sources:
        echo = _echo(source, axis)
        if echo > most or (echo == most and source[0] < best[0]):
            best, most = source, echo
    if hits[axis] != NOTHING and most * ranges[axis] ** 2 < 0.97 * view[0][hits[axis], 5]:
        source = _source(view, axis, ranges[axis])
        if _echo(source, axis) > most:
            return source
    return best


def _echo(source: Source, axis: int) -> float:
    distance, cos, sin, share = source
    facing = max(cos * _COS[axis] + sin * _SIN[axis], 0.0)
    return share * facing * facing / (distance * distance + 1e-9)


def _source(view: tuple, ray: int, range_mm: float) -> Source:
    """The plane that touches a ray's wall at the point nearest to a place along that ray."""
    walls, _, x, y, _, hits, _ = view
    out_x, out_y = range_mm * _COS[ray], range_mm * _SIN[ray]
    if range_mm:  # just short of the wall, or a thin one would have no side
        out_x, out_y = out_x * 0.999, out_y * 0.999
    gap, away_x, away_y = from_wall(walls, hits[ray], x + out_x, y + out_y)
    length = math.sqrt(away_x * away_x + away_y * away_y) + 1e-12
    cos, sin = -away_x / length, -away_y / length
    distance = gap + out_x * cos + out_y * sin
    return distance, cos, sin, _share(view, ray, distance, cos, sin)


def _share(view: tuple, first: int, distance: float, cos: float, sin: float) -> float:
    """Follow the surface each way from a ray until it breaks off. Nearer things count in full."""
    walls, room_reflectance, _, _, ranges, hits, stride = view
    total = 0.0
    for way in range(2):
        before = ranges[first]
        for turn in range(way * stride, _MOST_RAYS // 2, stride):
            ray = (first + turn * (1 - 2 * way)) % _MOST_RAYS
            slant = cos * _COS[ray] + sin * _SIN[ray]
            beyond = ranges[ray] * slant > distance + _ROUGHNESS_MM
            leap = (ranges[ray] - before) * slant > _ROUGHNESS_MM + 0.1 * distance
            if slant <= 0 or (beyond and leap):
                break
            reflectance = room_reflectance if hits[ray] == NOTHING else walls[hits[ray], 5]
            total += reflectance * min(slant, distance / ranges[ray]) ** 2
            before = ranges[ray]
    return total * 4 * stride / _MOST_RAYS


def _word(source: Source, hides_room: bool) -> int:
    """A part is read by shifting it to the top, so the bits below add to it. This allows for it."""
    distance_cells, cos, sin, share = source
    root = math.sqrt(max(distance_cells + _BEHIND_CELLS, 0.0)) / _DISTANCE_UNIT
    strength = max(math.sqrt(share) / _ROOT_UNIT, 0.51) * (-1 if hides_room else 1)
    word, used = 0, 0
    for value, bits in (
        (sin / _NORMAL_UNIT, _NORMAL_BITS),
        (cos / _NORMAL_UNIT, _NORMAL_BITS),
        (strength, _SHARE_BITS),
        (root - 2 ** (_DISTANCE_BITS - 1), _DISTANCE_BITS),
    ):
        word |= (round(value - word / (1 << used)) & (1 << bits) - 1) << used
        used += bits
    return word


def heading_index(cos: Lanes, sin: Lanes) -> Lanes:
    """A heading, counted in DIRECTIONS to the turn; within 0.01."""
    lean, eighth = absolute(sin) - absolute(cos), DIRECTIONS / 8
    angle = fma(fma(lean * lean, 0.1 * eighth, 0.9 * eighth), lean, eighth)
    angle = where(cos < 0, 4 * eighth - angle, angle)
    return where(sin < 0, 8 * eighth - angle, angle)


def grid_cell(s: State, x: Lanes, y: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """A point's cell, and its offset from the middle in cells. Even NaN stays inside the table."""
    x, y = x * s.grid_per_mm, y * s.grid_per_mm
    column, row = nearest_multiple(x, 1), nearest_multiple(y, 1)
    cell = clamp(fma(row, s.grid_columns, column), 0.5, s.grid_last)
    return to_bits(cell), x - column, y - row


def unpacked(s: State, word: Lanes, right: Lanes, up: Lanes) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """The distance in mm from a point in the cell, the direction, and the share's signed root."""
    root = fma(to_float(word), _DISTANCE_UNIT * 2.0 ** (_DISTANCE_BITS - 32), _HALF_ROOT)
    strength = to_float(word << _DISTANCE_BITS) * (_ROOT_UNIT * 2.0 ** (_SHARE_BITS - 32))
    cos = to_float(word << 32 - 2 * _NORMAL_BITS) * (_NORMAL_UNIT * 2.0 ** (_NORMAL_BITS - 32))
    sin = to_float(word << 32 - _NORMAL_BITS) * (_NORMAL_UNIT * 2.0 ** (_NORMAL_BITS - 32))
    distance = root * root - fma(right, cos, fma(up, sin, _BEHIND_CELLS))
    return distance * s.grid_cell, cos, sin, strength
