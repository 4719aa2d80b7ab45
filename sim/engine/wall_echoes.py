"""A table of the inner walls' strongest echo, for each place and each of DIRECTIONS.

A word holds the plane that echoes, measured from the middle of its cell, and its share. The step
works out the echo from that, for the sensor's exact place and direction.

Away from the walls a sensor reads only coarse cells, which keeps the processor's caches from
overflowing.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from khepera.compute.block import Block, State, block_at
from khepera.compute.jit import Kernel
from khepera.compute.lanes import Lanes, absolute, fma, gather, raw_bits, to_float, where
from sim.engine.aim import aim
from sim.engine.grid import COARSE, TO_COARSE, TO_FINE, Grid, cell_of
from sim.engine.rays import NOTHING, from_inner_walls, ray_fields
from sim.engine.wall_view import COS, COUNT, SIN, VIEW, Source, look_round, strongest
from sim.engine.walls import distance_field
from sim.world import World

DIRECTIONS = 16

_NEAR_CELLS = 10
_REACH_CELLS = 80  # from further, a white wall adds under 0.5% of any model's full scale
_HANDED_CELLS = 5
_BEHIND_CELLS = 3  # the middle of a cell may be this far behind the plane

# The parts of a word, from the top: the root of the distance, the root of the share, and the
# direction. A negative root means that inner walls hide the room's own.
_DISTANCE_BITS, _SHARE_BITS, _NORMAL_BITS = 10, 8, 7
_HALF_ROOT = math.sqrt(_REACH_CELLS + 2 * _BEHIND_CELLS) / 2
_DISTANCE_UNIT, _SHARE_UNIT, _NORMAL_UNIT = _HALF_ROOT / 2 ** (_DISTANCE_BITS - 1), 1 / 63, 1 / 62

Seen = tuple[int, Source, bool]  # the direction, the plane from the grid's corner, and if it hides


@lru_cache(maxsize=4)
def echo_fields(world: World, radius_mm: float) -> dict[str, object]:
    grid, view = Grid.of(world, radius_mm), Block(VIEW)
    width, height, middles = world.width_mm, world.height_mm, grid.middles()
    view.set(**ray_fields(world), width=width, height=height, room_reflectance=world.reflectance)
    cells_away = from_inner_walls(world, middles) / grid.cell_mm
    # The middle of a cell this near may be on the wrong side of a thin wall.
    doubtful = (distance_field(world).at(middles) < 0.75 * grid.cell_mm + 1) & (cells_away < COARSE)
    table = np.full((DIRECTIONS, *middles.shape), _word((_REACH_CELLS, 0, 0, 0), 0, 0, False), "u4")
    _fill(table, view.address, grid.cell_mm, cells_away, doubtful)
    # For each place of the robot, a bit for each direction in which its rim is near a wall.
    rim = radius_mm * np.exp(2j * np.pi * np.arange(DIRECTIONS) / DIRECTIONS)
    near = (
        from_inner_walls(world, middles[::COARSE, ::COARSE, None] + rim)
        < _NEAR_CELLS * grid.cell_mm
    )
    bits = np.zeros(middles.shape, np.uint32)
    bits[::COARSE, ::COARSE] = near @ (1 << np.arange(DIRECTIONS))
    return {"echo_table": table, "near_directions": bits}


@Kernel
def _fill(
    table: NDArray, address: int, cell_mm: float, cells_away: NDArray, doubtful: NDArray
) -> None:
    """Each coarse cell's view fills the cells round it. Then those near walls get their own."""
    s, (_, rows, columns) = block_at(address, VIEW), table.shape
    for step, within in (COARSE, _REACH_CELLS), (1, _NEAR_CELLS):
        stride = 2 if step == 1 else 1  # far things look small, so they need all the rays
        for row in range(0, rows, step):
            for column in range(0, columns, step):
                if doubtful[row, column] or cells_away[row, column] > within:
                    continue
                x = min(max(column * cell_mm, 0.1), s.width - 0.1)
                y = min(max(row * cell_mm, 0.1), s.height - 0.1)
                count = look_round(s, x, y, stride)
                for direction in range(DIRECTIONS):
                    ray = direction * COUNT // DIRECTIONS
                    distance, cos, sin, share = strongest(s, x, y, ray, stride, count)
                    if distance < _REACH_CELLS * cell_mm:
                        plane = (distance + x * cos + y * sin) / cell_mm, cos, sin, share
                        seen = direction, plane, _hides_room(s, ray, stride)
                        _spread(table, row, column, step, seen)
                        if step == 1:
                            _hand_on(table, doubtful, row, column, ray, seen)


def _spread(table: NDArray, row: int, column: int, step: int, seen: Seen) -> None:
    (_, rows, columns), before, after = table.shape, step // 2, (step + 1) // 2
    for up in range(max(row - before, 0), min(row + after, rows)):
        for right in range(max(column - before, 0), min(column + after, columns)):
            table[seen[0], up, right] = _word(seen[1], right, up, seen[2])


def _hand_on(
    table: NDArray, doubtful: NDArray, row: int, column: int, ray: int, seen: Seen
) -> None:
    """A sensor in a doubtful cell has its robot behind it, so a view from there holds."""
    _, rows, columns = table.shape
    for ahead in range(1, _HANDED_CELLS):
        right, up = column + round(ahead * COS[ray]), row + round(ahead * SIN[ray])
        if 0 <= up < rows and 0 <= right < columns and doubtful[up, right]:
            table[seen[0], up, right] = _word(seen[1], right, up, seen[2])


def _hides_room(s: State, axis: int, stride: int) -> bool:
    for turn in range(-COUNT // DIRECTIONS, COUNT // DIRECTIONS + 1, stride):
        if s.hits[axis + turn & COUNT - 1] == NOTHING:
            return False
    return True


def _word(plane: Source, column: int, row: int, hides_room: bool) -> int:
    """A part is read by shifting it to the top, so the bits below add to it. This allows for it."""
    from_corner, cos, sin, share = plane
    root = math.sqrt(max(from_corner - column * cos - row * sin + _BEHIND_CELLS, 0.01)) - _HALF_ROOT
    strength = max(math.sqrt(share) / _SHARE_UNIT, 0.51) * (-1 if hides_room else 1)
    word, used = 0, 0
    for value, bits in (
        (sin / _NORMAL_UNIT, _NORMAL_BITS),
        (cos / _NORMAL_UNIT, _NORMAL_BITS),
        (strength, _SHARE_BITS),
        (root / _DISTANCE_UNIT, _DISTANCE_BITS),
    ):
        word |= (round(value - word / (1 << used)) & (1 << bits) - 1) << used
        used += bits
    return word


def _heading_index(cos: Lanes, sin: Lanes) -> Lanes:
    """A heading, counted in DIRECTIONS to the turn; within 0.01."""
    lean, eighth = absolute(sin) - absolute(cos), DIRECTIONS / 8
    angle = fma(fma(lean * lean, 0.1 * eighth, 0.9 * eighth), lean, eighth)
    angle = where(cos < 0, 4 * eighth - angle, angle)
    return where(sin < 0, 8 * eighth - angle, angle)


def look_up_words(s: State) -> None:
    """Aim each sensor, and set its `ray_plane` and its offset in its cell."""
    heading = _heading_index(s.cos, s.sin)
    near = gather(s.near_directions, cell_of(s, s.x, s.y, TO_COARSE)[0])
    aim(s)  # while that is on its way from memory
    for n in range(s.proximity_count):
        i = s.proximity_used[n]
        direction = raw_bits(heading + s.axis_index[i] + TO_FINE) & DIRECTIONS - 1
        rounding = where(near >> direction & 1 > 0, TO_FINE, TO_COARSE)
        cell, s.wall_x[i], s.wall_y[i] = cell_of(s, s.ray_x[i], s.ray_y[i], rounding)
        s.ray_plane[i] = direction * (s.grid_last + 1) + cell
    for n in range(s.proximity_count):
        i = s.proximity_used[n]
        s.ray_plane[i] = gather(s.echo_table, s.ray_plane[i])


def unpacked(s: State, i: int) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """The distance in mm from a sensor to its plane, the direction, and the share's signed root."""
    word, right, up = s.ray_plane[i], s.wall_x[i], s.wall_y[i]
    root = fma(to_float(word), _DISTANCE_UNIT * 2.0 ** (_DISTANCE_BITS - 32), _HALF_ROOT)
    strength = to_float(word << _DISTANCE_BITS) * (_SHARE_UNIT * 2.0 ** (_SHARE_BITS - 32))
    cos = to_float(word << 32 - 2 * _NORMAL_BITS) * (_NORMAL_UNIT * 2.0 ** (_NORMAL_BITS - 32))
    sin = to_float(word << 32 - _NORMAL_BITS) * (_NORMAL_UNIT * 2.0 ** (_NORMAL_BITS - 32))
    distance = fma(root, root, fma(-right, cos, fma(-up, sin, -_BEHIND_CELLS)))
    return distance * s.grid_cell, cos, sin, strength
