"""A world as rows of capsules, which is all that rays and contacts meet.

A capsule is the points within a radius of a line segment. A disc is one of no length, and a box
is four. The rows run: the robot, what it can push, fixed discs, inner walls, the room's walls.
"""

import math
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from khepera.compute.block import State
from sim.world import Box, Disc, World

Array = NDArray[np.float64]

X0, Y0, X1, Y1, RADIUS, REFLECTANCE = range(6)
ROOM_WALLS = 4
_ROOM_RADIUS_MM = 50.0  # they stand outside the room, so may be too thick to pass through
_BOX_CORNER_MM = 2.0  # the radius of a box's corners, which is more than a contact gives way


class Shapes:
    def __init__(self, world: World, robot_radius_mm: float) -> None:
        order = sorted(range(len(world.discs)), key=lambda k: not world.discs[k].movable)
        self.pushable = np.array([k for k in order if world.discs[k].movable], np.int64)
        parts = [(*row, k) for k in order for row in outline(world.discs[k])]
        # Each disc's capsules about its own centre, with the disc's number in the last column.
        self.parts = np.array(parts, float).reshape(-1, 7)
        self.moving = 1 + int(np.isin(self.parts[:, -1], self.pushable).sum())
        walls = np.array(world.inner_walls, float).reshape(-1, 6)
        walls[:, RADIUS] /= 2
        room = [(0, 0, 0, 0, _ROOM_RADIUS_MM, world.reflectance)] * ROOM_WALLS
        self.capsules = np.vstack(
            [(0, 0, 0, 0, robot_radius_mm, 0), self.parts[:, :6], walls, room]
        )


def outline(thing: Disc | Box) -> list[tuple[float, ...]]:
    if isinstance(thing, Disc):
        return [(0, 0, 0, 0, thing.radius_mm, thing.reflectance)]
    x, y = thing.width_mm / 2 - _BOX_CORNER_MM, thing.height_mm / 2 - _BOX_CORNER_MM
    corners = (x, y), (-x, y), (-x, -y), (x, -y), (x, y)
    return [(*a, *b, _BOX_CORNER_MM, thing.reflectance) for a, b in pairwise(corners)]


def arrange(e: State, parts: Array, capsules: Array) -> None:
    """Put the robot, the discs and the room's walls where the episode now has them."""
    _lay(capsules, 0, e.x, e.y, e.x, e.y)
    for i in range(len(parts)):
        k = int(parts[i, -1])
        centre, turn = complex(e.disc_x[k], e.disc_y[k]), complex(e.disc_cos[k], e.disc_sin[k])
        a = centre + turn * complex(parts[i, X0], parts[i, Y0])
        b = centre + turn * complex(parts[i, X1], parts[i, Y1])
        _lay(capsules, 1 + i, a.real, a.imag, b.real, b.imag)
        if parts[i, X0] == 0:  # round, so hooks may resize it
            capsules[1 + i, RADIUS] = e.disc_radius[k]
    low, right, top = -_ROOM_RADIUS_MM, e.width + _ROOM_RADIUS_MM, e.height + _ROOM_RADIUS_MM
    _lay(capsules, -4, low, low, right, low)
    _lay(capsules, -3, right, low, right, top)
    _lay(capsules, -2, right, top, low, top)
    _lay(capsules, -1, low, top, low, low)


def _lay(capsules: Array, i: int, x0: float, y0: float, x1: float, y1: float) -> None:
    capsules[i, X0], capsules[i, Y0], capsules[i, X1], capsules[i, Y1] = x0, y0, x1, y1


def is_outside(c: Array, i: int, left: float, bottom: float, right: float, top: float) -> bool:
    """A quick test that capsule i is clear of a rectangle. Most of a large plan's walls are."""
    radius = c[i, RADIUS]
    return bool(
        min(c[i, X0], c[i, X1]) - radius > right
        or max(c[i, X0], c[i, X1]) + radius < left
        or min(c[i, Y0], c[i, Y1]) - radius > top
        or max(c[i, Y0], c[i, Y1]) + radius < bottom
    )


def gap_to_point(c: Array, i: int, x: float, y: float) -> float:
    run_x, run_y, to_x, to_y = c[i, X1] - c[i, X0], c[i, Y1] - c[i, Y0], x - c[i, X0], y - c[i, Y0]
    along = min(max((to_x * run_x + to_y * run_y) / (run_x**2 + run_y**2 + 1e-12), 0.0), 1.0)
    return math.sqrt((to_x - along * run_x) ** 2 + (to_y - along * run_y) ** 2) - c[i, RADIUS]


def gap_between(c: Array, i: int, j: int) -> float:
    """For capsules whose segments do not cross, which contacts see to."""
    from_i = min(gap_to_point(c, j, c[i, X0], c[i, Y0]), gap_to_point(c, j, c[i, X1], c[i, Y1]))
    from_j = min(gap_to_point(c, i, c[j, X0], c[j, Y0]), gap_to_point(c, i, c[j, X1], c[j, Y1]))
    return min(from_i - c[i, RADIUS], from_j - c[j, RADIUS])


def cast(c: Array, i: int, x: float, y: float, dx: float, dy: float) -> tuple[float, float]:
    """How far a ray runs before it meets capsule i, and the cosine of its incidence there."""
    # In the ray's frame: u along it, and v to its left.
    u0, v0 = (c[i, X0] - x) * dx + (c[i, Y0] - y) * dy, (c[i, Y0] - y) * dx - (c[i, X0] - x) * dy
    u1, v1 = (c[i, X1] - x) * dx + (c[i, Y1] - y) * dy, (c[i, Y1] - y) * dx - (c[i, X1] - x) * dy
    radius, reach, cosine = c[i, RADIUS], math.inf, 0.0
    if min(v0, v1) > radius or max(v0, v1) < -radius:
        return reach, cosine
    if v0 != v1:
        length = math.sqrt((u1 - u0) ** 2 + (v1 - v0) ** 2)
        normal_u, normal_v = abs(v1 - v0) / length, (u0 - u1) / math.copysign(length, v1 - v0)
        along = (radius * normal_v - v0) / (v1 - v0)
        u = u0 + along * (u1 - u0) - radius * normal_u
        if 0 <= along <= 1 and u >= 0:
            return u, normal_u
    for u, v in ((u0, v0), (u1, v1)):
        if abs(v) < radius:
            depth = math.sqrt(radius**2 - v**2)
            if 0 <= u - depth < reach:
                reach, cosine = u - depth, depth / radius
    return reach, cosine
