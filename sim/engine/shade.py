"""What stands between a light sensor and a lamp.

The inner walls' shadows are tabulated for each lamp's own place, and traced if a task moves it.
The room's four walls cast none, since a lamp may stand on them or beyond.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from khepera.compute.block import State, block_at, call
from khepera.compute.jit import Kernel
from khepera.compute.lanes import (
    Lanes,
    absolute,
    gather,
    lanes_set,
    maximum,
    splat,
    to_float,
    where,
)
from sim.engine.grid import TO_FINE, Grid, cell_of
from sim.engine.rays import RAYS, in_sight, ray_block
from sim.engine.shapes import cross, dot, in_frame
from sim.engine.walls import distance_field
from sim.world import Lamp, World

_BITS = 4  # of a cell's word, for each lamp: how many of its points are in sight
_POINTS = 5  # along a bar


def is_raised(world: World, lamp: Lamp) -> bool:
    """A lamp at the place of a wall or a polygon stands on top of it."""
    inside = 0 < lamp.x < world.width_mm and 0 < lamp.y < world.height_mm
    if lamp.raised or not (inside and world.inner_walls):
        return bool(lamp.raised)
    field = distance_field(world)
    from_edge_mm = min(lamp.x, lamp.y, world.width_mm - lamp.x, world.height_mm - lamp.y)
    return bool(field.at(np.array(lamp.x + 1j * lamp.y)) < field.cell_mm / 2 < from_edge_mm / 4)


def _along_bar(point: int) -> float:
    return (point + 0.5) / _POINTS - 0.5


@lru_cache(maxsize=4)
def shade_table(world: World, grid: Grid) -> NDArray[np.uint32]:
    places, rays = grid.middles().ravel(), ray_block(world)
    table = np.zeros(len(places), np.uint32)
    for k, lamp in enumerate(world.lamps):
        if not is_raised(world, lamp):
            _fill(
                table, rays.address, places, _BITS * k, lamp.x + 1j * lamp.y, float(lamp.length_mm)
            )
    return table


@Kernel
def _fill(
    table: NDArray, address: int, places: NDArray, shift: int, lamp: complex, length_mm: float
) -> None:
    s, points = block_at(address, RAYS), _POINTS if length_mm else 1
    for at in range(len(table)):
        for point in range(points):
            place, to = places[at], lamp - places[at]
            seen = in_sight(
                s, place.real, place.imag, to.real, to.imag + _along_bar(point) * length_mm
            )
            table[at] += seen * _POINTS // points << shift


def past_walls(s: State, k: int, x: Lanes, y: Lanes, matters: Lanes) -> Lanes:
    """The share of a lamp that is in sight of a point, which must be a cell clear of any wall."""
    word = gather(s.shade_table, cell_of(s, x, y, TO_FINE)[0])
    points = to_float(word >> _BITS * k & 2**_BITS - 1)
    away = absolute(s.lamp_x[k] - s.lamp_home_x[k]) + absolute(s.lamp_y[k] - s.lamp_home_y[k])
    moved = matters & (away + absolute(s.lamp_length[k] - s.lamp_home_length[k]) > 0)
    if lanes_set(moved):
        traced, line, is_bar = splat(0), s.sight_line, s.lamp_length[k] > 0
        for point in range(_POINTS):
            to_y = s.lamp_y[k] + _along_bar(point) * s.lamp_length[k] - y
            line[0], line[1], line[2], line[3] = x, y, s.lamp_x[k] - x, to_y
            call(s.trace, s, lanes_set(moved & is_bar) if point else lanes_set(moved))
            traced += s.sight
        points = where(moved, traced, points)
    return points * (1 / _POINTS)


def shaded_by(s: State, j: int, x: Lanes, y: Lanes, to_x: Lanes, to_y: Lanes) -> Lanes:
    """Whether a disc or a box is in the way. A lamp at its place stands on top of it."""
    mid_x, mid_y = s.disc_x[j] - x, s.disc_y[j] - y
    if not s.half_width[j]:
        square, reach = dot(to_x, to_y, to_x, to_y), s.disc_radius[j] * s.disc_radius[j]
        ahead, aside = dot(mid_x, mid_y, to_x, to_y), cross(mid_x, mid_y, to_x, to_y)
        past_x, past_y = to_x - mid_x, to_y - mid_y
        between = (ahead > 0) & (ahead < square) & (dot(past_x, past_y, past_x, past_y) > reach)
        return between & (aside * aside < reach * square)
    (mid_x, mid_y), (to_x, to_y) = in_frame(s, j, mid_x, mid_y), in_frame(s, j, to_x, to_y)
    half_x, half_y, span_x, span_y = (
        s.half_width[j],
        s.half_height[j],
        absolute(to_x),
        absolute(to_y),
    )
    crosses = absolute(cross(mid_x, mid_y, to_x, to_y)) < dot(half_x, half_y, span_y, span_x)
    crosses = crosses & (absolute(mid_x - to_x * 0.5) < half_x + span_x * 0.5)
    crosses = crosses & (absolute(mid_y - to_y * 0.5) < half_y + span_y * 0.5)
    return crosses & (maximum(absolute(to_x - mid_x) - half_x, absolute(to_y - mid_y) - half_y) > 0)
