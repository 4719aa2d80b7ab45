"""The proximity sensors of the two papers' own simulators."""

from khepera.compute.block import State
from khepera.compute.lanes import Lanes, gather, maximum, positive, splat, where
from sim.engine.aim import aim
from sim.engine.noise import noise
from sim.engine.shapes import cross, dot
from sim.engine.walls import cell_at, from_plane, wall_ahead

# Khepera Simulator 2.0: each sensor's x and y on the body and its bearing in degrees, then the
# test points of its centre chain and of a side chain, furthest first: mm ahead, mm aside, value.
SIMULATOR_2_POSES = (
    *((9.5, 23, 90), (18, 17.5, 45), (24.5, 5.5, 0), (24.5, -5.5, 0)),
    *((18, -17.5, -45), (9.5, -23, -90), (-23, -9.5, 180), (-23, 9.5, 180)),
)
_CENTRE_CHAIN = ((58, 40), (44, 160), (32, 650), (20, 750), (12, 900))
_SIDE_CHAIN = ((40, 18, 60), (26, 14, 400), (16, 10, 600), (8, 8, 800), (4, 4, 1023))

_LINEAR_RANGE_MM = 50


def look_up_planes(s: State) -> None:
    aim(s)
    for n in range(s.proximity_count if s.field_columns else 0):
        i = s.proximity_used[n]
        s.ray_plane[i] = gather(s.field, cell_at(s, s.ray_x[i], s.ray_y[i]))


def _wall(s: State, i: int) -> tuple[Lanes, Lanes, Lanes]:
    """The distance to the wall that a sensor sees, and its direction in the sensor's frame."""
    x, y, cos, sin = s.ray_x[i], s.ray_y[i], s.ray_cos[i], s.ray_sin[i]
    if not s.field_columns:
        return wall_ahead(s, x, y, cos, sin)
    distance, normal_x, normal_y = from_plane(s, s.ray_plane[i], x, y)
    return distance, -dot(normal_x, normal_y, cos, sin), cross(normal_x, normal_y, cos, sin)


def linear(s: State, i: int) -> Lanes:
    distance, facing, _ = _wall(s, i)
    along_axis = distance / maximum(facing, 1e-6)
    nearness = positive(1 - along_axis * (1 / _LINEAR_RANGE_MM))
    return s.full_scale * (nearness + noise(s, s.proximity_noise))


def simulator_2(s: State, i: int) -> Lanes:
    """The original tests its points on a bitmap; here a wall is its nearest point's tangent."""
    x, y, cos, sin = s.ray_x[i], s.ray_y[i], s.ray_cos[i], s.ray_sin[i]
    distance, facing, aside = _wall(s, i)
    to_x, to_y = s.disc_x[0] - x, s.disc_y[0] - y
    box_ahead, box_aside = to_x * cos + to_y * sin, to_y * cos - to_x * sin
    # A point p is in the box if p . centre > this + |p|^2 / 2.
    box = (to_x * to_x + to_y * to_y - s.disc_radius[0] * s.disc_radius[0]) * 0.5
    centre = left = right = splat(0)
    for ahead, worth in _CENTRE_CHAIN:
        hit = (facing * ahead > distance) | (box_ahead * ahead > box + ahead**2 / 2)
        centre = where(hit, worth, centre)
    for ahead, off, worth in _SIDE_CHAIN:
        to_wall, wall_off = distance - facing * ahead, aside * off
        to_box, box_off = box + (ahead**2 + off**2) / 2 - box_ahead * ahead, box_aside * off
        left = where((wall_off > to_wall) | (box_off > to_box), worth, left)
        right = where((wall_off + to_wall < 0) | (box_off + to_box < 0), worth, right)
    total = centre + left + right
    ripple = noise(s, 1)
    below_full = where(total > 0, total * (1 + s.proximity_noise * ripple), 3 + 3.5 * ripple)
    return where(total >= 1023, 1023, below_full)
