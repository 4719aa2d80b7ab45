"""Helpers for a task's hooks. Each takes the episode `e` that the hook was given."""

import math

import numpy as np

from khepera.compute.block import block_at
from khepera.compute.lanes import splat
from sim.engine.noise import random_bits
from sim.engine.shapes import gap
from sim.engine.start_floor import bounds_hold_start_floor, on_start_floor
from sim.engine.state import SIM
from sim.task import Episode
from sim.world import MAX_PATCHES

_TRIES = 10_000
ZERO, HALF, ONE = np.array([0, 0.5, 1], "f4")  # a literal would widen a sum to float64


def uniform(e: Episode, low: float, high: float) -> float:
    """A random number from the episode's own stream, so that runs repeat exactly."""
    return low + (high - low) * (random_bits(e._whole) * 2.0**-32)


def face(e: Episode, heading_deg: float) -> None:
    """Turn the robot to a heading: 0 is along x and 90 along y."""
    angle = heading_deg * (math.pi / 180)
    e.cos, e.sin = math.cos(angle), math.sin(angle)


def distance(x0: float, y0: float, x1: float, y1: float) -> float:
    return math.sqrt((x1 - x0) * (x1 - x0) + (y1 - y0) * (y1 - y0))


def forward_speed(e: Episode) -> float:
    """The mean of the two wheel commands, from -1 to 1."""
    return (e.left + e.right) / (e.top_speed + e.top_speed)


def nearness(e: Episode) -> float:
    """The highest proximity reading above that sensor's idle level, from 0 to 1."""
    highest = ZERO
    for i in range(len(e.proximity)):  # rows that are not simulated stay 0
        highest = max(highest, e.proximity[i] - e._whole.offset[i])
    return highest / e.full_scale


def avoidance_score(e: Episode) -> float:
    """Floreano and Mondada's V (1 - sqrt(dv)) (1 - i): 1 for fast, straight and clear of things.

    V keeps its sign here, or shuffling to and fro on the spot would score best.
    """
    turning = abs(e.left - e.right) / (e.top_speed + e.top_speed)
    return forward_speed(e) * (ONE - math.sqrt(turning)) * (ONE - nearness(e))


def on_patch(e: Episode) -> bool:
    """Whether the robot's centre is over black floor."""
    inside = False
    for k in range(MAX_PATCHES):  # a constant count keeps this SIMD; spare patches have no size
        out_x = abs(e.x - e.patch_x[k]) - e.patch_width[k] * HALF
        out_y = abs(e.y - e.patch_y[k]) - e.patch_height[k] * HALF
        past_x, past_y, radius = max(out_x, ZERO), max(out_y, ZERO), e.patch_radius[k]
        inside |= (max(out_x, out_y) < 0) | (past_x * past_x + past_y * past_y < radius * radius)
    return inside


def reached_patch(e: Episode) -> bool:
    """Whether the robot's centre has been over black floor at any moment of this step's move."""
    return e._whole.patch_reached > 0


def clearance(e: Episode, x: float, y: float, ignored_disc: int = -1) -> float:
    """How far a point is from the nearest wall or disc. Too slow to call at every step."""
    s = block_at(e._whole.own_address, SIM)
    s.scratch = gap(s, splat(x), splat(y), 0, ignored_disc)
    return e._whole.scratch


def scatter(e: Episode, x0: float, x1: float, y0: float, y1: float, gap_mm: float = 5) -> None:
    """Put the robot at a random free place in a rectangle, with a random heading.

    Sealed space is left out, unless the rectangle holds nothing else.
    """
    bounds = e._whole.scatter_bounds
    bounds[0], bounds[1], bounds[2], bounds[3] = min(x0, x1), max(x0, x1), min(y0, y1), max(y0, y1)
    confined, sealed = bounds_hold_start_floor(e._whole), False
    for _ in range(_TRIES):
        e.x, e.y = uniform(e, x0, x1), uniform(e, y0, y1)
        sealed = confined and not on_start_floor(e._whole)
        if not sealed and clearance(e, e.x, e.y) >= e.radius + gap_mm:
            break
    if sealed:  # no place was found: out of the room, the start is refused
        e.x = -e.radius
    face(e, uniform(e, 0, 360))
