"""What a robot can meet. Millimetres; x runs right and y up from a room's lower left corner."""

import cmath
import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from khepera.errors import KheperaError

MAX_SIDE_MM = 10_000
MAX_WALLS = 200_000
MAX_DISCS = 16
MAX_LAMPS = 8
MAX_PATCHES = 8
MIN_DISC_RADIUS_MM = 2
MIN_BOX_SIDE_MM = 10
MAX_REFLECTANCE = 4  # of white paper's, which is 1

Point = tuple[float, float]


class Wall(NamedTuple):
    """All points within half its thickness of a line segment. Of length 0, it is a round post."""

    x0: float
    y0: float
    x1: float
    y1: float
    thickness_mm: float = 0.0
    reflectance: float = 1.0


class Polygon(NamedTuple):
    """A solid obstacle. Its last corner joins its first."""

    points: tuple[Point, ...]
    reflectance: float = 1.0

    @property
    def sides(self) -> tuple[Wall, ...]:
        return polyline([*self.points, self.points[0]], 0.0, self.reflectance)


class Disc(NamedTuple):
    """A cylinder or, if it is movable, a round box."""

    x: float
    y: float
    radius_mm: float
    movable: bool = False
    reflectance: float = 1.0


class Box(NamedTuple):
    """A rectangular box, which turns as it is pushed. At heading 0 its width lies along x."""

    x: float
    y: float
    width_mm: float
    height_mm: float
    heading_deg: float = 0.0
    reflectance: float = 1.0

    @property
    def movable(self) -> bool:
        return True

    @property
    def radius_mm(self) -> float:
        """To a corner."""
        return math.hypot(self.width_mm, self.height_mm) / 2

    @property
    def corners(self) -> tuple[Point, ...]:
        turn, x, y = cmath.rect(1, math.radians(self.heading_deg)), self.width_mm, self.height_mm
        offsets = (
            turn * complex(a * x, b * y) / 2 for a, b in ((1, 1), (-1, 1), (-1, -1), (1, -1))
        )
        return tuple((self.x + each.real, self.y + each.imag) for each in offsets)


class Lamp(NamedTuple):
    """A light, which is no obstacle. With a length, it is a bar along y."""

    x: float
    y: float
    reach_mm: float = 110.0  # saturates a sensor up to here, as a recorded 2 W bulb does; 0 is off
    length_mm: float = 0.0
    raised: bool = False  # above the walls and things, so that none of them shades it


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
    discs: tuple[Disc | Box, ...] = ()
    lamps: tuple[Lamp, ...] = ()
    patches: tuple[Patch, ...] = ()
    friction: float = 0.3  # a push within atan(friction) of a surface's normal does not slide
    # Where walls divide the floor: a point in each part that random starts are to fall in.
    start_in: tuple[Point, ...] = ()
    is_plan: bool = False  # its edge is that of a drawing, so it may have a margin
    polygons: tuple[Polygon, ...] = ()
    reflectance: float = 1.0  # of the room's own four walls

    def __post_init__(self) -> None:
        if not (0 < self.width_mm <= MAX_SIDE_MM and 0 < self.height_mm <= MAX_SIDE_MM):
            raise KheperaError(f"A room's sides must be above 0 and at most {MAX_SIDE_MM} mm.")
        if not 0 <= self.friction <= 100:
            raise KheperaError("A world's friction must be between 0 and 100.")
        try:
            points = np.asarray_chkfinite([(x, y) for x, y in self.start_in], float)
        except TypeError, ValueError:
            raise KheperaError("`start_in` is a list of points, as in [(100, 200)].") from None
        object.__setattr__(self, "start_in", tuple(map(tuple, points.tolist())))
        limits = {
            "walls": (Wall, MAX_WALLS),
            "discs": (Disc, MAX_DISCS),
            "lamps": (Lamp, MAX_LAMPS),
            "patches": (Patch, MAX_PATCHES),
        }
        for name, (kind, limit) in limits.items():
            kinds = (Disc, Box) if kind is Disc else kind
            things: Any = tuple(
                t if isinstance(t, kinds) else kind(*t) for t in getattr(self, name)
            )
            object.__setattr__(self, name, things)
            if len(things) > limit:
                raise KheperaError(f"A world holds at most {limit} {name}, not {len(things)}.")
            if not (np.abs(np.fromiter(chain.from_iterable(things), np.float64)) <= 1e6).all():
                raise KheperaError(f"One of the world's {name} has a number beyond 1e6, or NaN.")
        sizes = [wall[4:5] for wall in self.walls] + [t[2:5] for t in (*self.lamps, *self.patches)]
        if any(min(each) < 0 for each in sizes):
            raise KheperaError("The size of a wall, a lamp or a patch cannot be negative.")
        if any(disc.radius_mm < MIN_DISC_RADIUS_MM for disc in self.discs):
            raise KheperaError(f"A disc's radius must be at least {MIN_DISC_RADIUS_MM} mm.")
        if any(isinstance(box, Box) and min(box[2:4]) < MIN_BOX_SIDE_MM for box in self.discs):
            raise KheperaError(f"A box's sides must be at least {MIN_BOX_SIDE_MM} mm.")
        object.__setattr__(self, "polygons", tuple(map(_checked, self.polygons)))
        if len(self.walls) + sum(len(each.points) for each in self.polygons) > MAX_WALLS:
            raise KheperaError(f"A world holds at most {MAX_WALLS} walls and sides of polygons.")
        surfaces: list[Any] = [self, *self.walls, *self.polygons, *self.discs]
        if not all(0 <= each.reflectance <= MAX_REFLECTANCE for each in surfaces):
            raise KheperaError(
                f"A reflectance must be between 0 and {MAX_REFLECTANCE}. White paper's is 1."
            )

    @cached_property
    def inner_walls(self) -> tuple[Wall, ...]:
        """The walls, and the sides of the polygons."""
        return (*self.walls, *(side for each in self.polygons for side in each.sides))


def _checked(polygon: Any) -> Polygon:
    given = polygon if isinstance(polygon, Polygon) else Polygon(polygon)
    with suppress(TypeError, ValueError):
        corners = np.array([(x, y) for x, y in given.points], float)
        if len(corners) >= 3 and (np.abs(corners) <= 1e6).all():
            return given._replace(points=tuple(map(tuple, corners.tolist())))
    raise KheperaError(
        "A polygon is a list of three or more points, as in Polygon([(0, 0), (90, 0), (0, 60)])."
    )


def polyline(
    points: Iterable[Point], thickness_mm: float = 0.0, reflectance: float = 1.0
) -> tuple[Wall, ...]:
    return tuple(Wall(*start, *end, thickness_mm, reflectance) for start, end in pairwise(points))
