"""The geometry of discs, and of boxes: rectangles with slightly rounded corners."""

from typing import Any

from khepera.compute.block import State
from khepera.compute.lanes import Lanes, absolute, fma, maximum, minimum, positive, sqrt, where
from sim.engine.walls import nearest_wall

CORNER_MM = 4.0  # a box's, which keeps it further from a thin wall than a cell of the field
ROBOT = -1  # in place of a disc's number

Surface = tuple[Lanes, Lanes, Lanes]  # the distance to it, and its normal, which points away


def dot(x: Lanes, y: Lanes, other_x: Lanes, other_y: Lanes) -> Lanes:
    return fma(x, other_x, y * other_y)


def cross(x: Lanes, y: Lanes, other_x: Lanes, other_y: Lanes) -> Lanes:
    return fma(x, other_y, -(y * other_x))


def rotated(cos: Lanes, sin: Lanes, x: Any, y: Any) -> tuple[Lanes, Lanes]:
    return cross(cos, sin, y, x), dot(sin, cos, x, y)


def turned(cos: Lanes, sin: Lanes, angle: Lanes) -> tuple[Lanes, Lanes]:
    """Rotate by a small angle; within 1e-5 up to 0.4 rad."""
    square = angle * angle
    along = fma(fma(square, 1 / 24, -0.5), square, 1)
    across = fma(fma(square, 1 / 120, -1 / 6), square, 1) * angle
    return rotated(cos, sin, along, across)


def unit(cos: Lanes, sin: Lanes) -> tuple[Lanes, Lanes]:
    """For a direction that has nearly that length already."""
    factor = fma(dot(cos, sin, cos, sin), -0.5, 1.5)
    return cos * factor, sin * factor


def in_frame(s: State, k: int, x: Lanes, y: Lanes) -> tuple[Lanes, Lanes]:
    """A direction, along a box's width and along its height."""
    return dot(s.disc_cos[k], s.disc_sin[k], x, y), cross(s.disc_cos[k], s.disc_sin[k], x, y)


def from_disc(s: State, k: int, x: Lanes, y: Lanes) -> Surface:
    away_x, away_y = x - s.disc_x[k], y - s.disc_y[k]
    distance = sqrt(dot(away_x, away_y, away_x, away_y))
    inverse = 1 / maximum(distance, 1e-3)
    return distance - s.disc_radius[k], away_x * inverse, away_y * inverse


def from_body(s: State, k: int, x: Lanes, y: Lanes) -> Surface:
    if not s.half_width[k]:
        return from_disc(s, k, x, y)
    along, across = in_frame(s, k, x - s.disc_x[k], y - s.disc_y[k])
    out_x = absolute(along) - (s.half_width[k] - CORNER_MM)
    out_y = absolute(across) - (s.half_height[k] - CORNER_MM)
    # From inside, the way out is through the nearest side.
    past_x = positive(out_x) + where(out_x > out_y, 1e-4, 0)
    past_y = positive(out_y) + where(out_x > out_y, 0, 1e-4)
    distance = sqrt(dot(past_x, past_y, past_x, past_y))
    normal_x = where(along > 0, 1, -1) * past_x / distance
    normal_y = where(across > 0, 1, -1) * past_y / distance
    normal_x, normal_y = rotated(s.disc_cos[k], s.disc_sin[k], normal_x, normal_y)
    return distance + minimum(maximum(out_x, out_y), 0) - CORNER_MM, normal_x, normal_y


def nearest_surface(s: State, x: Lanes, y: Lanes, ignored: int) -> Surface:
    nearest, normal_x, normal_y = nearest_wall(s, x, y)
    for k in range(s.disc_count):
        if k != ignored:
            distance, away_x, away_y = from_body(s, k, x, y)
            nearer = distance < nearest
            normal_x, normal_y = where(nearer, away_x, normal_x), where(nearer, away_y, normal_y)
            nearest = minimum(distance, nearest)
    return nearest, normal_x, normal_y


def gap(s: State, x: Lanes, y: Lanes, radius: Any, ignored: int) -> Lanes:
    """The free space around a round body; negative where it overlaps something."""
    return nearest_surface(s, x, y, ignored)[0] - radius
