"""What echoes from the inner walls at one place, found by casting rays all round.

A surface echoes from each point that is nearer than the surface around it, and from where the
sensor's axis meets it. That echo is a flat wall's at the same point, times the share of such a
wall that the rays find there. So a post, a wall's end or a corner returns less, however it was
written down.
"""

import math

import numpy as np

from khepera.compute.block import NUMBER, State, table
from sim.engine.rays import NOTHING, RAYS, first_hit
from sim.engine.walls import WALL_NUMBERS, from_wall

COUNT = 256  # of rays
VIEW = RAYS.extended(
    **dict.fromkeys(("width", "height", "room_reflectance"), NUMBER),
    **dict.fromkeys(("ranges", "reflectances"), table("f8", COUNT)),
    hits=table("i8", COUNT),
    sources=table("f8", 4 * COUNT),
)
COS, SIN = (each(2 * np.pi * np.arange(COUNT) / COUNT) for each in (np.cos, np.sin))

Source = tuple[float, float, float, float]  # its distance, the direction to it, and its share

_ROUGHNESS_MM = 5  # bumps and gaps smaller than this belong to one surface
_ROUND = COUNT - 1  # a mask


def look_round(s: State, x: float, y: float, stride: int) -> int:
    """With one ray in every `stride`. Returns how many nearest points it put in `sources`."""
    for ray in range(0, COUNT, stride):
        cos, sin = COS[ray], SIN[ray]
        across = (s.width - x if cos > 0 else x) / (abs(cos) + 1e-12)
        along = (s.height - y if sin > 0 else y) / (abs(sin) + 1e-12)
        s.ranges[ray], wall = first_hit(s, x, y, cos, sin, min(across, along))
        s.hits[ray] = wall
        s.reflectances[ray] = (
            s.room_reflectance if wall == NOTHING else s.ray_walls[WALL_NUMBERS * wall + 5]
        )
    count = 0
    for ray in range(0, COUNT, stride):
        if s.hits[ray] != NOTHING and _is_nearest(s, ray, stride):
            for i, number in enumerate(_source(s, x, y, ray, 0.0, stride)):
                s.sources[4 * count + i] = number
            count += 1
    return count


def _is_nearest(s: State, ray: int, stride: int) -> bool:
    window = min(_ROUGHNESS_MM / s.ranges[ray], 0.45) * (COUNT / (2 * math.pi))
    for turn in range(stride, int(window) + stride + 1, stride):
        if s.ranges[ray] > min(s.ranges[ray + turn & _ROUND], s.ranges[ray - turn & _ROUND]):
            return False
    return True


def strongest(s: State, x: float, y: float, axis: int, stride: int, count: int) -> Source:
    """For a sensor that looks along a ray. If none echoes, the nearest, which may hide things."""
    best, most, at = (math.inf, 0.0, 0.0, 0.0), 0.0, s.sources
    for i in range(0, 4 * count, 4):
        source = at[i], at[i + 1], at[i + 2], at[i + 3]
        echo = _echo(source, axis)
        if echo > most or (echo == most and source[0] < best[0]):
            best, most = source, echo
    if s.hits[axis] != NOTHING and most * s.ranges[axis] ** 2 < 0.97 * s.reflectances[axis]:
        # Just short of the wall, or a thin one would have no side.
        source = _source(s, x, y, axis, 0.999 * s.ranges[axis], stride)
        if _echo(source, axis) > most:
            return source
    return best


def _echo(source: Source, axis: int) -> float:
    distance, cos, sin, share = source
    facing = max(cos * COS[axis] + sin * SIN[axis], 0.0)
    return share * facing * facing / (distance * distance + 1e-9)


def _source(s: State, x: float, y: float, ray: int, range_mm: float, stride: int) -> Source:
    """The plane that touches a ray's wall at the point nearest to a place along that ray."""
    out_x, out_y = range_mm * COS[ray], range_mm * SIN[ray]
    gap, away_x, away_y = from_wall(s.ray_walls, s.hits[ray], x + out_x, y + out_y)
    length = math.sqrt(away_x * away_x + away_y * away_y) + 1e-12
    cos, sin = -away_x / length, -away_y / length
    distance = gap + out_x * cos + out_y * sin
    return distance, cos, sin, _share(s, ray, stride, distance, cos, sin)


def _share(s: State, first: int, stride: int, distance: float, cos: float, sin: float) -> float:
    """Follow the surface each way from a ray until it breaks off. Nearer things count in full."""
    total = 0.0
    for way in range(2):
        before = s.ranges[first]
        for turn in range(way * stride, COUNT // 2, stride):
            ray = first + turn * (1 - 2 * way) & _ROUND
            slant, range_mm = cos * COS[ray] + sin * SIN[ray], s.ranges[ray]
            beyond = range_mm * slant > distance + _ROUGHNESS_MM
            leap = (range_mm - before) * slant > _ROUGHNESS_MM + 0.1 * distance
            if slant <= 0 or (beyond and leap):
                break
            total += s.reflectances[ray] * min(slant, distance / range_mm) ** 2
            before = range_mm
    return total * 4 * stride / COUNT
