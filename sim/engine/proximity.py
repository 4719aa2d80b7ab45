"""A proximity sensor reads the strongest echo of all the surfaces that it can see.

Each echoes as a flat wall at its nearest point would, times its reflectance and the share of such
a wall that it fills. `wall_view` finds that share for inner walls by casting rays. For the room,
discs and boxes, which a task may move, the same rule has closed forms.
"""

from khepera.compute.block import State, block_at, call
from khepera.compute.jit import Phase
from khepera.compute.lanes import (
    Lanes,
    absolute,
    clamp,
    fma,
    lanes_set,
    maximum,
    minimum,
    positive,
    splat,
    sqrt,
    where,
)
from khepera.infrared import cylinder_share, echo
from sim.engine.aim import aim
from sim.engine.noise import noise
from sim.engine.shapes import dot, in_frame, rotated
from sim.engine.state import SIM
from sim.engine.wall_echoes import look_up_words, unpacked

_FAINT = 0.5  # counts


def _room_echo(s: State, i: int) -> Lanes:
    """Of the two walls that the sensor looks towards. The signs do not matter."""
    cos, sin, falloff = s.ray_cos[i], s.ray_sin[i], s.falloff[i]
    to_x, to_y = where(cos > 0, s.width, 0) - s.ray_x[i], where(sin > 0, s.height, 0) - s.ray_y[i]
    return s.room_reflectance * maximum(echo(to_x, cos, falloff), echo(to_y, sin, falloff))


def _look_up_walls(s: State) -> None:
    look_up_words(s)
    for n in range(s.proximity_count):
        i = s.proximity_used[n]
        distance, cos, sin, strength = unpacked(s, i)
        s.wall_x[i], s.wall_y[i], s.wall_distance[i] = cos, sin, distance
        facing = positive(dot(cos, sin, s.ray_cos[i], s.ray_sin[i]))
        returned = echo(distance, facing * strength, s.falloff[i])
        if lanes_set(strength > 0):
            returned = maximum(where(strength > 0, _room_echo(s, i), 0), returned)
        s.echo[i] = s.wall_reflectance * returned


def _offer(s: State, i: int, returned: Lanes, to_x: Lanes, to_y: Lanes) -> None:
    """Keep a thing's echo if it is the strongest, and no wall stands before this point of it."""
    if s.field_columns:
        behind = dot(to_x, to_y, s.wall_x[i], s.wall_y[i]) > s.wall_distance[i]
        if lanes_set(behind & (returned > s.echo[i])):
            s.sight, line = where(behind, 0, 1), s.sight_line
            line[0], line[1], line[2], line[3] = s.ray_x[i], s.ray_y[i], to_x, to_y
            matters = behind & (returned > s.echo[i]) & (returned * s.gain[i] > _FAINT)
            call(s.trace, s, lanes_set(matters))
            returned *= s.sight
    s.echo[i] = maximum(returned, s.echo[i])


def _strength(s: State, k: int) -> Lanes:
    """Head-on, a narrower beam returns as much."""
    return s.disc_reflectance * s.own_reflectance[k] / ((1 - s.narrowing) * (1 - s.narrowing))


def _disc_echoes(s: State, k: int) -> None:
    radius = s.disc_radius[k]
    strength = _strength(s, k)
    for n in range(s.proximity_count):
        i = s.proximity_used[n]
        to_x, to_y = s.disc_x[k] - s.ray_x[i], s.disc_y[k] - s.ray_y[i]
        ahead = dot(to_x, to_y, s.ray_cos[i], s.ray_sin[i])
        if not lanes_set(ahead > 0):
            continue
        to_centre = sqrt(dot(to_x, to_y, to_x, to_y))
        # The cosine is ahead / to_centre. Scaling afterwards lets two divisions overlap.
        flat, inverse = (
            echo(to_centre - radius, positive(fma(-s.narrowing, to_centre, ahead)), s.falloff[i]),
            1 / to_centre,
        )
        share = cylinder_share(radius * inverse)
        _offer(s, i, (strength * share) * (inverse * inverse) * flat, to_x, to_y)


def strongest_echoes(s: State) -> None:
    if s.field_columns:  # a loop for each kind of room, as one with both spills its registers
        _look_up_walls(s)
    else:
        aim(s)
        for n in range(s.proximity_count):
            i = s.proximity_used[n]
            s.echo[i] = s.wall_reflectance * _room_echo(s, i)
    for k in range(s.disc_count):
        if s.half_width[k]:
            call(s.see_box, s, k)
        else:
            _disc_echoes(s, k)


def fitted(s: State, i: int) -> Lanes:
    ripple = noise(s, 1)
    signal = fma(s.gain[i] * s.echo[i], fma(s.proximity_noise, ripple, 1), -s.threshold[i])
    return fma(s.idle_noise[i], ripple, s.offset[i]) + positive(signal)


def _beyond(out: Lanes, aside: Lanes) -> Lanes:
    """A flat face's mean of 1 / range^2, from this far aside onwards; within 2% of the integral."""
    square = dot(out, aside, out, aside)
    tail = out / (square * (2 * sqrt(square) + 2.71 * absolute(aside)))
    return where(aside > 0, tail, 1 / (out * out) - tail)


def _face(out: Lanes, aside: Lanes, half_length: float) -> Lanes:
    seen = maximum(out, 0.01)
    between = _beyond(seen, aside - half_length) - _beyond(seen, aside + half_length)
    return where(out > 0, between, 0)


def _see_box(address: int, k: int) -> None:
    s = block_at(address, SIM)
    half_x, half_y = s.half_width[k], s.half_height[k]
    for n in range(s.proximity_count):
        i = s.proximity_used[n]
        x, y = in_frame(s, k, s.ray_x[i] - s.disc_x[k], s.ray_y[i] - s.disc_y[k])
        to_x, to_y = clamp(x, -half_x, half_x) - x, clamp(y, -half_y, half_y) - y
        to_x, to_y = rotated(s.disc_cos[k], s.disc_sin[k], to_x, to_y)
        square = dot(to_x, to_y, to_x, to_y)
        x, y, distance = absolute(x), absolute(y), sqrt(square)
        share = minimum(square * (_face(x - half_x, y, half_y) + _face(y - half_y, x, half_x)), 1)
        ahead = dot(to_x, to_y, s.ray_cos[i], s.ray_sin[i])
        facing = positive(ahead / maximum(distance, 1e-6) - s.narrowing)
        # Bodies touch a box as if its corners were rounded, so a sensor may be just inside one.
        returned = where(square > 0, share * echo(distance, facing, s.falloff[i]), splat(1e3))
        _offer(s, i, _strength(s, k) * returned, to_x, to_y)


see_box = Phase(_see_box)
