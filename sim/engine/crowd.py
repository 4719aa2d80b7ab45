"""Boxes that push boxes, and rectangular ones that turn.

A push travels outwards from the robot, each box shoving those beyond it. What the walls refuse
then travels back. A box's rank is its place in that chain.
"""

import math
from typing import Any

import numpy as np

from khepera.compute.block import State, block_at
from khepera.compute.jit import Phase
from khepera.compute.lanes import Lanes, lanes_set, maximum, minimum, splat, where
from sim.engine.contact import SKIN_MM, Contact, Move, contact, given_way
from sim.engine.shapes import CORNER_MM, cross, dot, from_body, gap, rotated, turned, unit
from sim.engine.state import SIM
from sim.engine.walls import nearest_wall

_AT_REST = 1e6  # the rank of a box that nothing has touched
_SETTLED_MM = 0.05  # a shallower contact is left alone, so that a lane comes to rest by itself
_PROBE_SPACING_MM = 25  # round a box; each probe finds the nearest point of a wall
_EXTRA_ROUNDS = 4  # beyond one for each box, in which they settle against walls


def _probe_count(s: State, k: int, spacing_mm: float) -> int:
    longest = 2 * (max(s.half_width[k], s.half_height[k]) - CORNER_MM)
    return 4 * max(math.ceil(longest / spacing_mm), 1) if s.half_width[k] else 1


def _probe(s: State, k: int, n: int, count: int) -> tuple[Lanes, Lanes, Lanes]:
    """One of some circles that line a box and include its corners. A disc has one: itself."""
    if not s.half_width[k]:
        return s.disc_x[k], s.disc_y[k], s.disc_radius[k]
    x, y = 1.0, 8 * (n // 4) / count - 1
    for _ in range(n % 4):
        x, y = -y, x
    x, y = x * (s.half_width[k] - CORNER_MM), y * (s.half_height[k] - CORNER_MM)
    out_x, out_y = rotated(s.disc_cos[k], s.disc_sin[k], x, y)
    return s.disc_x[k] + out_x, s.disc_y[k] + out_y, splat(CORNER_MM)


def _moved(s: State, k: int, x: Lanes, y: Lanes) -> tuple[Lanes, Lanes]:
    """How far this point of a body has come in this move."""
    turn, arm_x, arm_y = s.turn[k], x - s.disc_x[k], y - s.disc_y[k]
    return s.disc_x[k] - s.old_x[k] - turn * arm_y, s.disc_y[k] - s.old_y[k] + turn * arm_x


def _grip(s: State) -> Lanes:
    """The drawn friction, leaning low: a wall is hardest when it sticks, and a box when it slips.

    With draws from 0 to 4 times the world's friction, half are then below the world's.
    """
    return s.friction * s.friction / max(s.vary_friction[1], np.float32(1e-6))


def _give_way(s: State, k: int, x: Lanes, y: Lanes, touch: Contact, pusher: Any) -> None:
    """To a contact at this point, with a surface that has itself moved by `pusher`."""
    depth, normal_x, normal_y = touch
    arm_x, arm_y, radius = x - s.disc_x[k], y - s.disc_y[k], s.disc_radius[k]
    ease = (3 if s.half_width[k] else 2) / (radius * radius)
    off_centre, lever = (
        cross(arm_x, arm_y, normal_x, normal_y),
        dot(arm_x, arm_y, normal_x, normal_y),
    )
    push = depth / (1 + off_centre * off_centre * ease)
    turn, (moved_x, moved_y) = push * off_centre * ease, _moved(s, k, x, y)
    slip = cross(normal_x, normal_y, moved_x - pusher[0], moved_y - pusher[1]) + turn * lever
    move = splat(0), splat(0), turn
    move = given_way(move, (push, normal_x, normal_y), slip, _grip(s), -lever, ease)
    s.disc_x[k] += move[0]
    s.disc_y[k] += move[1]
    s.turn[k] += move[2]
    cos, sin = turned(s.disc_cos[k], s.disc_sin[k], move[2])
    cos, sin = unit(cos, sin)
    s.disc_cos[k] = where(depth > 0, cos, s.disc_cos[k])
    s.disc_sin[k] = where(depth > 0, sin, s.disc_sin[k])


def _into(s: State, k: int, circle: Any, lanes: Lanes) -> tuple[Lanes, Lanes, Contact]:
    """Where a circle presses on a body in these lanes, and the circle's way out."""
    x, y, radius = circle
    depth, out_x, out_y = contact(from_body(s, k, x, y), radius)
    depth = where(lanes & (depth > _SETTLED_MM), depth, 0)
    return x - radius * out_x, y - radius * out_y, (depth, out_x, out_y)


def _reversed(touch: Contact) -> Contact:
    return touch[0], -touch[1], -touch[2]


def _off_walls(s: State, k: int) -> Lanes:
    """Returns the deepest contact, as `_off_body` does."""
    deepest, count = splat(0), _probe_count(s, k, _PROBE_SPACING_MM)
    near = nearest_wall(s, s.disc_x[k], s.disc_y[k])[0] < s.disc_radius[k] + CORNER_MM
    near = near & (s.rank[k] < _AT_REST)
    for n in range(count if lanes_set(near) else 0):
        x, y, _ = _probe(s, k, n, count)
        distance, normal_x, normal_y = nearest_wall(s, x, y)
        x, y, touch = _into(s, k, (x - distance * normal_x, y - distance * normal_y, 0), near)
        if lanes_set(touch[0] > 0):
            _give_way(s, k, x, y, _reversed(touch), (0, 0))
            deepest = maximum(touch[0], deepest)
    return deepest


def _off_body(s: State, k: int, other: int, lanes: Lanes) -> Lanes:
    """The corners of each are tried against the other."""
    deepest, reach = splat(0), s.disc_radius[k] + s.disc_radius[other] + SKIN_MM
    to_x, to_y = s.disc_x[other] - s.disc_x[k], s.disc_y[other] - s.disc_y[k]
    lanes = lanes & (dot(to_x, to_y, to_x, to_y) < reach * reach)
    own, others = _probe_count(s, k, math.inf), _probe_count(s, other, math.inf)
    for n in range(own + others if lanes_set(lanes) else 0):
        probing, probed, count = (k, other, own) if n < own else (other, k, others)
        x, y, touch = _into(s, probed, _probe(s, probing, n % count, count), lanes)
        if lanes_set(touch[0] > 0):
            _give_way(s, k, x, y, touch if n < own else _reversed(touch), _moved(s, other, x, y))
            deepest = maximum(touch[0], deepest)
    return deepest


def _round(s: State, outwards: bool) -> Lanes:
    deepest = splat(0)
    for k in range(s.disc_count):
        for other in range(s.disc_count * s.disc_movable[k]):
            if other == k:
                continue
            own, others = s.rank[k], s.rank[other]
            if not s.disc_movable[other]:
                yields = own < _AT_REST
            else:
                yields = others < own if outwards else own < others
            depth = _off_body(s, k, other, yields)
            s.rank[k] = where(depth > 0, minimum(own, others + (1 + k / 64)), own)
            deepest = maximum(depth, deepest)
        if s.disc_movable[k]:
            deepest = maximum(_off_walls(s, k), deepest)
    return deepest


def push_crowd(s: State, robot: Move) -> Lanes:
    """Move the boxes that the robot's move would push. Returns its deepest contact with one."""
    deepest, body = splat(0), (s.x + robot[0], s.y + robot[1], s.radius)
    for k in range(s.disc_count):
        s.old_x[k], s.old_y[k], s.turn[k], s.rank[k] = s.disc_x[k], s.disc_y[k], 0, _AT_REST
        s.old_cos[k], s.old_sin[k] = s.disc_cos[k], s.disc_sin[k]
        x, y, touch = _into(s, k, body, deepest >= 0)
        if s.disc_movable[k] and lanes_set(touch[0] > 0):
            rim = robot[0] - robot[2] * (y - body[1]), robot[1] + robot[2] * (x - body[0])
            _give_way(s, k, x, y, _reversed(touch), rim)
            s.rank[k], deepest = where(touch[0] > 0, k / 64, _AT_REST), maximum(touch[0], deepest)
    if not lanes_set(deepest > 0):
        return deepest
    left = deepest
    for outwards in True, False:
        for _ in range(s.disc_count + _EXTRA_ROUNDS):
            left = _round(s, outwards)
            if not lanes_set(left > 0):
                break
    for k in range(s.disc_count):
        stuck = left > SKIN_MM
        s.disc_x[k], s.disc_y[k] = (
            where(stuck, s.old_x[k], s.disc_x[k]),
            where(stuck, s.old_y[k], s.disc_y[k]),
        )
        s.disc_cos[k] = where(stuck, s.old_cos[k], s.disc_cos[k])
        s.disc_sin[k] = where(stuck, s.old_sin[k], s.disc_sin[k])
    return deepest


def _measure_box(address: int, k: int) -> None:
    """Set `scratch` to the free space round a box, from probes that leave no gap between them."""
    s = block_at(address, SIM)
    free, count = splat(math.inf), _probe_count(s, k, 2 * CORNER_MM)
    for n in range(count):
        x, y, radius = _probe(s, k, n, count)
        free = minimum(gap(s, x, y, radius, k), free)
    s.scratch = free


measure_box = Phase(_measure_box)
