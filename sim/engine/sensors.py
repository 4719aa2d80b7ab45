"""What the sensors read, as the integers that the wire would carry."""

from typing import Any

from khepera.compute.block import State, block_at
from khepera.compute.jit import Phase
from khepera.compute.lanes import (
    Lanes,
    absolute,
    clamp,
    gather,
    lanes_set,
    maximum,
    minimum,
    nearest_multiple,
    positive,
    splat,
    sqrt,
    where,
)
from khepera.infrared import curvature_loss, echo
from sim.conditions import Infrared
from sim.engine.noise import noise
from sim.engine.state import SIM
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
_LIGHT_CONE_COS = 0.5  # a light sensor responds within 60 degrees of its axis


def _on_body(s: State, x: Any, y: Any) -> tuple[Lanes, Lanes]:
    return s.x + s.cos * x - s.sin * y, s.y + s.sin * x + s.cos * y


def _axis(s: State, i: int) -> tuple[Lanes, Lanes]:
    cos, sin = s.axis_cos[i], s.axis_sin[i]
    return s.cos * cos - s.sin * sin, s.sin * cos + s.cos * sin


def _aim(s: State) -> None:
    """Proximity sensing is a series of short loops, which the processor overlaps best."""
    for n in range(s.proximity_count):
        i = s.proximity_used[n]
        x, y = _on_body(s, s.place_x[i], s.place_y[i])
        s.ray_x[i], s.ray_y[i] = x, y
        if s.field_columns:
            s.ray_plane[i] = cell_at(s, x, y)
    for n in range(s.proximity_count):
        i = s.proximity_used[n]
        s.ray_cos[i], s.ray_sin[i] = _axis(s, i)
        if s.field_columns:
            s.ray_plane[i] = gather(s.field, s.ray_plane[i])


def _wall(s: State, i: int, inner_walls: bool) -> tuple[Lanes, Lanes, Lanes]:
    """The distance to the wall that a sensor sees, and its direction in the sensor's frame."""
    x, y, cos, sin = s.ray_x[i], s.ray_y[i], s.ray_cos[i], s.ray_sin[i]
    if not inner_walls:
        return wall_ahead(s, x, y, cos, sin)
    distance, normal_x, normal_y = from_plane(s, s.ray_plane[i], x, y)
    return distance, normal_x * (0 - cos) - normal_y * sin, normal_x * sin - normal_y * cos


def _wall_echoes(s: State, inner_walls: bool) -> None:
    for n in range(s.proximity_count):
        i = s.proximity_used[n]
        distance, facing, _ = _wall(s, i, inner_walls)
        s.echo[i] = s.wall_reflectance * echo(distance, positive(facing), s.falloff[i])


def _strongest_echoes(s: State) -> None:
    if s.field_columns:  # a loop for each kind of room, as one with both spills its registers
        _wall_echoes(s, True)
    else:
        _wall_echoes(s, False)
    for k in range(s.disc_count):
        radius = s.disc_radius[k]
        strength = s.disc_reflectance / (radius * radius)
        for n in range(s.proximity_count):
            i = s.proximity_used[n]
            to_x, to_y = s.disc_x[k] - s.ray_x[i], s.disc_y[k] - s.ray_y[i]
            ahead = to_x * s.ray_cos[i] + to_y * s.ray_sin[i]
            if not lanes_set(ahead > 0):
                continue
            distance = sqrt(to_x * to_x + to_y * to_y) - radius
            # The cosine is ahead * loss / radius. Scaling afterwards lets two divisions overlap.
            loss = curvature_loss(distance, radius)
            flat = echo(distance, positive(ahead), s.falloff[i])
            s.echo[i] = maximum((strength * loss) * (loss * loss) * flat, s.echo[i])


def _fitted(s: State, i: int) -> Lanes:
    ripple = noise(s, 1)
    signal = s.gain[i] * s.echo[i] * (1 + s.proximity_noise * ripple) - s.threshold[i]
    return s.offset[i] + s.idle_noise[i] * ripple + positive(signal)


def _linear(s: State, i: int) -> Lanes:
    distance, facing, _ = _wall(s, i, s.field_columns > 0)
    along_axis = distance / maximum(facing, 1e-6)
    nearness = positive(1 - along_axis * (1 / _LINEAR_RANGE_MM))
    return s.full_scale * (nearness + noise(s, s.proximity_noise))


def _simulator_2(s: State, i: int) -> Lanes:
    """The original tests its points on a bitmap; here a wall is its nearest point's tangent."""
    x, y, cos, sin = s.ray_x[i], s.ray_y[i], s.ray_cos[i], s.ray_sin[i]
    distance, facing, aside = _wall(s, i, s.field_columns > 0)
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


def _light(s: State, i: int) -> Lanes:
    (x, y), (cos, sin) = _on_body(s, s.place_x[i], s.place_y[i]), _axis(s, i)
    lit = splat(0)
    for k in range(s.lamp_count):
        # Aim at the point of a bar that is nearest to the sensor's axis.
        to_x, half = s.lamp_x[k] - x, s.lamp_length[k] * 0.5
        on_axis = absolute(to_x) * sin / maximum(where(to_x > 0, cos, 0 - cos), 1e-6)
        to_y = clamp(on_axis, s.lamp_y[k] - y - half, s.lamp_y[k] - y + half)
        square = to_x * to_x + to_y * to_y + 1e-6
        facing = (to_x * cos + to_y * sin) / sqrt(square)
        lobe = positive(facing - _LIGHT_CONE_COS) * (1 / (1 - _LIGHT_CONE_COS))
        lit += lobe * minimum(s.lamp_reach[k] * s.lamp_reach[k] / square, 1)
    reading = s.dark + (s.bright - s.dark) * minimum(lit * s.light_gain[i], 1)
    return reading * (1 + noise(s, s.light_noise))


def _floor(s: State, i: int) -> Lanes:
    x, y = _on_body(s, s.floor_x[i], s.floor_y[i])
    reading = splat(s.white)
    for k in range(s.patch_count):
        out_x = absolute(x - s.patch_x[k]) - s.patch_width[k] * 0.5
        out_y = absolute(y - s.patch_y[k]) - s.patch_height[k] * 0.5
        past_x, past_y, radius = positive(out_x), positive(out_y), s.patch_radius[k]
        inside = (maximum(out_x, out_y) < 0) | (past_x * past_x + past_y * past_y < radius * radius)
        reading = where(inside, s.black, reading)
    return reading * (1 + noise(s, s.floor_noise))


def _digitised(s: State, reading: Lanes, step: Any) -> Lanes:
    return nearest_multiple(minimum(positive(reading), s.full_scale), step)


_proximity, _NEEDS_ECHOES = _fitted, False  # each phase below binds its own


def _sense(address: int, _: int) -> None:
    s = block_at(address, SIM)
    _aim(s)
    if _NEEDS_ECHOES:
        _strongest_echoes(s)
    for n in range(s.proximity_count):
        i = s.proximity_used[n]
        s.channels[s.proximity_row + i] = _digitised(s, _proximity(s, i), s.reading_step)
    for n in range(s.light_count):
        i = s.light_used[n]
        s.channels[s.light_row + i] = _digitised(s, _light(s, i), 1)
    for i in range(s.floor_count):
        s.channels[s.floor_row + i] = _digitised(s, _floor(s, i), 1)


SENSE = {
    Infrared.FITTED: Phase(_sense, _proximity=_fitted, _NEEDS_ECHOES=True),
    Infrared.SIMULATOR_2: Phase(_sense, _proximity=_simulator_2),
    Infrared.LINEAR: Phase(_sense, _proximity=_linear),
}
