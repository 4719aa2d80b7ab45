"""What a robot can meet. Millimetres; x runs right and y up from a room's lower left corner."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from khepera.errors import KheperaError

MAX_SIDE_MM = 10_000
MAX_WALLS = 200_000
MAX_DISCS = 16
MAX_LAMPS = 8
MAX_PATCHES = 8
MIN_DISC_RADIUS_MM = 2

Point = tuple[float, float]


class Wall(NamedTuple):
    """All points within half its thickness of a line segment. Of length 0, it is a round post."""

    x0: float
    y0: float
    x1: float
    y1: float
    thickness_mm: float = 0.0


class Disc(NamedTuple):
    """A cylinder or, if it is movable, a round box."""

    x: float
    y: float
    radius_mm: float
    movable: bool = False


class Lamp(NamedTuple):
    """A light that casts no shadow and is no obstacle. With a length, it is a bar along y."""

    x: float
    y: float
    reach_mm: float = 110.0  # saturates a sensor up to here, as a recorded 2 W bulb does; 0 is off
    length_mm: float = 0.0


class Patch(NamedTuple):
    """Black floor: a rectangle about (x, y), grown by a radius. All sizes 0 is no patch."""

    x: float
    y: float
    width_mm: float = 0.0
    height_mm: float = 0.0
    radius_mm: float = 0.0


@dataclass(frozen=True)
class World:
    """A walled room and what stands in it."""

    width_mm: float
    height_mm: float
    walls: tuple[Wall, ...] = ()
    discs: tuple[Disc, ...] = ()
    lamps: tuple[Lamp, ...] = ()
    patches: tuple[Patch, ...] = ()
    friction: float = 0.3  # a push within atan(friction) of a surface's normal does not slide
    # Where walls divide the floor: a point in each part that random starts are to fall in.
    start_in: tuple[Point, ...] = ()
    is_plan: bool = False  # its edge is that of a drawing, so it may have a margin

    def __post_init__(self) -> None:
        if not (0 < self.width_mm <= MAX_SIDE_MM and 0 < self.height_mm <= MAX_SIDE_MM):
            raise KheperaError(f"A room's sides must be above 0 and at most {MAX_SIDE_MM} mm.")
        if not 0 <= self.friction <= 100:
            raise KheperaError("A world's friction must be between 0 and 100.")
        try:
            points = np.asarray_chkfinite([(x, y) for x, y in self.start_in], float)
        except (TypeError, ValueError):
            raise KheperaError("`start_in` is a list of points, as in [(100, 200)].") from None
        object.__setattr__(self, "start_in", tuple(map(tuple, points.tolist())))
        limits = {
            "walls": (Wall, MAX_WALLS),
            "discs": (Disc, MAX_DISCS),
            "lamps": (Lamp, MAX_LAMPS),
            "patches": (Patch, MAX_PATCHES),
        }
        for name, (kind, limit) in limits.items():
            things = tuple(t if isinstance(t, kind) else kind(*t) for t in getattr(self, name))
            object.__setattr__(self, name, things)
            if len(things) > limit:
                raise KheperaError(f"A world holds at most {limit} {name}, not {len(things)}.")
            if not (np.abs(np.array(things, float)) <= 1e6).all():
                raise KheperaError(f"One of the world's {name} has a number beyond 1e6, or NaN.")
        sizes = [wall[4:] for wall in self.walls] + [t[2:] for t in (*self.lamps, *self.patches)]
        if any(min(each) < 0 for each in sizes):
            raise KheperaError("The size of a wall, a lamp or a patch cannot be negative.")
        if any(disc.radius_mm < MIN_DISC_RADIUS_MM for disc in self.discs):
            raise KheperaError(f"A disc's radius must be at least {MIN_DISC_RADIUS_MM} mm.")


def polyline(points: Iterable[Point], thickness_mm: float = 0.0) -> tuple[Wall, ...]:
    return tuple(Wall(*start, *end, thickness_mm) for start, end in pairwise(points))
