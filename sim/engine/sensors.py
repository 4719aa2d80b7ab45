"""What the sensors read, as the integers that the wire would carry."""

from typing import Any

from khepera.compute.block import State, block_at
from khepera.compute.jit import Phase
from khepera.compute.lanes import (
    Lanes,
    absolute,
    clamp,
    maximum,
    minimum,
    nearest_integer,
    splat,
    sqrt,
    where,
)
from khepera.infrared import curvature_loss, echo
from sim.conditions import Infrared
from sim.engine.noise import noise_pair
from sim.engine.state import SIM
from sim.engine.walls import wall_in_view

# Khepera Simulator 2.0: each sensor's x and y on the body and its bearing in degrees, then the
# test points of its centre chain and of a side chain, as (ahead, aside, value), furthest first.
SIMULATOR_2_POSES = (
    *((9.5, 23, 90), (18, 17.5, 45), (24.5, 5.5, 0), (24.5, -5.5, 0)),
    *((18, -17.5, -45), (9.5, -23, -90), (-23, -9.5, 180), (-23, 9.5, 180)),
)
_CENTRE_CHAIN = ((58, 0, 40), (44, 0, 160), (32, 0, 650), (20, 0, 750), (12, 0, 900))
_SIDE_CHAIN = ((40, 18, 60), (26, 14, 400), (16, 10, 600), (8, 8, 800), (4, 4, 1023))

_LINEAR_RANGE_MM = 50
_LIGHT_CONE_COS = 0.5  # a light sensor responds within 60 degrees of its axis


def _on_body(s: State, x: Any, y: Any) -> tuple[Lanes, Lanes]:
    return s.x + s.cos * x - s.sin * y, s.y + s.sin * x + s.cos * y


def _pose(s: State, i: int) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    x, y = _on_body(s, s.place_x[i], s.place_y[i])
    cos, sin = s.axis_cos[i], s.axis_sin[i]
    return x, y, s.cos * cos - s.sin * sin, s.sin * cos + s.cos * sin


def _wall(s: State, x: Lanes, y: Lanes, cos: Lanes, sin: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """The wall's distance, and the direction to it in the sensor's frame."""
    distance, normal_x, normal_y = wall_in_view(s, x, y, cos, sin)
    return (
        maximum(distance, 0),
        0 - normal_x * cos - normal_y * sin,
        normal_x * sin - normal_y * cos,
    )


def _fitted(s: State, i: int) -> Lanes:
    x, y, cos, sin = _pose(s, i)
    distance, facing, _ = _wall(s, x, y, cos, sin)
    strongest = s.wall_reflectance * echo(distance, maximum(facing, 0), s.falloff[i])
    for k in range(s.disc_count):
        to_x, to_y, radius = s.disc_x[k] - x, s.disc_y[k] - y, s.disc_radius[k]
        to_centre = sqrt(to_x * to_x + to_y * to_y)
        distance, facing = to_centre - radius, maximum((to_x * cos + to_y * sin) / to_centre, 0)
        returned = echo(distance, facing, s.falloff[i]) * curvature_loss(distance, radius)
        strongest = maximum(s.disc_reflectance * returned, strongest)
    ripple, hiss = noise_pair(s)
    signal = s.gain[i] * strongest * (1 + s.proximity_noise * ripple) - s.threshold[i]
    return s.offset[i] + maximum(signal, 0) + s.idle_noise[i] * hiss


def _linear(s: State, i: int) -> Lanes:
    x, y, cos, sin = _pose(s, i)
    distance, facing, _ = _wall(s, x, y, cos, sin)
    along_axis = distance / maximum(facing, 1e-6)
    nearness = maximum(1 - along_axis * (1 / _LINEAR_RANGE_MM), 0)
    return s.full_scale * (nearness + s.proximity_noise * noise_pair(s)[0])


def _simulator_2(s: State, i: int) -> Lanes:
    """The original tests its points on a bitmap; here a wall is its tangent at the nearest point."""
    x, y, cos, sin = _pose(s, i)
    distance, facing, aside = _wall(s, x, y, cos, sin)
    to_x, to_y = s.disc_x[0] - x, s.disc_y[0] - y
    box = to_x * cos + to_y * sin, to_y * cos - to_x * sin, s.disc_radius[0] * s.disc_radius[0]
    wall = distance, facing, aside
    total = _chain(_CENTRE_CHAIN, 0, wall, box)
    total += _chain(_SIDE_CHAIN, 1, wall, box) + _chain(_SIDE_CHAIN, -1, wall, box)
    ripple, hiss = noise_pair(s)
    noisy = where(total > 0, total * (1 + s.proximity_noise * ripple), 3 + 3.5 * hiss)
    return where(total >= 1023, 1023, noisy)


def _chain(points: Any, side: int, wall: Any, box: Any) -> Lanes:
    value = splat(0)
    for ahead, aside, worth in points:
        from_x, from_y = box[0] - ahead, box[1] - side * aside
        in_box = from_x * from_x + from_y * from_y < box[2]
        in_wall = wall[1] * ahead + wall[2] * (side * aside) >= wall[0]
        value = where(in_box | in_wall, worth, value)
    return value


def _light(s: State, i: int) -> Lanes:
    x, y, cos, sin = _pose(s, i)
    lit = splat(0)
    for k in range(s.lamp_count):
        # Aim at the point of a bar that is nearest to the sensor's axis.
        to_x, half = s.lamp_x[k] - x, s.lamp_length[k] * 0.5
        on_axis = absolute(to_x) * sin / maximum(where(to_x > 0, cos, 0 - cos), 1e-6)
        to_y = clamp(on_axis, s.lamp_y[k] - y - half, s.lamp_y[k] - y + half)
        square = to_x * to_x + to_y * to_y + 1e-6
        facing = (to_x * cos + to_y * sin) / sqrt(square)
        lobe = maximum(facing - _LIGHT_CONE_COS, 0) * (1 / (1 - _LIGHT_CONE_COS))
        lit += lobe * minimum(s.lamp_reach[k] * s.lamp_reach[k] / square, 1)
    reading = s.dark + (s.bright - s.dark) * minimum(lit * s.light_gain[i], 1)
    return reading * (1 + s.light_noise * noise_pair(s)[0])


def _floor(s: State, i: int) -> Lanes:
    x, y = _on_body(s, s.floor_x[i], s.floor_y[i])
    reading = splat(s.white)
    for k in range(s.patch_count):
        out_x = absolute(x - s.patch_x[k]) - s.patch_width[k] * 0.5
        out_y = absolute(y - s.patch_y[k]) - s.patch_height[k] * 0.5
        past_x, past_y, radius = maximum(out_x, 0), maximum(out_y, 0), s.patch_radius[k]
        inside = (maximum(out_x, out_y) < 0) | (past_x * past_x + past_y * past_y < radius * radius)
        reading = where(inside, s.black, reading)
    return reading * (1 + s.floor_noise * noise_pair(s)[0])


def _digitised(s: State, reading: Lanes, step: Any) -> Lanes:
    return nearest_integer(clamp(reading, 0, s.full_scale) * (1 / step)) * step


_proximity = _fitted  # each phase below binds its own


def _sense(address: int, _: int) -> None:
    s = block_at(address, SIM)
    for n in range(s.proximity_count):
        i = s.proximity_used[n]
        s.proximity[i] = _digitised(s, _proximity(s, i), s.reading_step)
    for n in range(s.light_count):
        i = s.light_used[n]
        s.light[i] = _digitised(s, _light(s, i), 1)
    for i in range(s.floor_count):
        s.floor[i] = _digitised(s, _floor(s, i), 1)


SENSE = {
    Infrared.FITTED: Phase(_sense, _proximity=_fitted),
    Infrared.SIMULATOR_2: Phase(_sense, _proximity=_simulator_2),
    Infrared.LINEAR: Phase(_sense, _proximity=_linear),
}
