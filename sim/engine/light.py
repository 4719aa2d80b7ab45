"""What the light sensors read: the lamps that they can see, and a little from everywhere."""

from khepera.compute.block import State, block_at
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
from sim.engine.aim import axis, on_body
from sim.engine.noise import digitised, noisy
from sim.engine.shade import past_walls, shaded_by
from sim.engine.shapes import dot
from sim.engine.state import SIM

_CONE_COS = 0.5  # a light sensor responds within 60 degrees of its axis


def _bounced(s: State) -> Lanes:
    """A share of what the lamps would give from about halfway across the room."""
    power = splat(0)
    for k in range(s.lamp_count):
        power = fma(s.lamp_reach[k], s.lamp_reach[k], power)
    return s.bounced_light * minimum(4 * power / (s.width * s.height), 1)


def _direct(s: State, i: int, k: int) -> Lanes:
    (x, y), (cos, sin) = on_body(s, s.place_x[i], s.place_y[i]), axis(s, i)
    to_x, to_y, half = s.lamp_x[k] - x, s.lamp_y[k] - y, s.lamp_length[k] * 0.5
    if lanes_set(half > 0):  # aim at the point of a bar that is nearest to the sensor's axis
        on_axis = absolute(to_x) * sin / maximum(where(to_x > 0, cos, -cos), 1e-6)
        to_y = clamp(on_axis, to_y - half, to_y + half)
    square = fma(to_x, to_x, fma(to_y, to_y, 1e-6))
    lobe = fma(
        dot(to_x, to_y, cos, sin) / sqrt(square), 1 / (1 - _CONE_COS), 1 - 1 / (1 - _CONE_COS)
    )
    lit = positive(lobe) * minimum(s.lamp_reach[k] * s.lamp_reach[k] / square, 1)
    if s.lamp_raised[k]:
        return lit
    for j in range(s.disc_count):
        lit = where(shaded_by(s, j, x, y, to_x, to_y), 0, lit)
    if s.field_columns:
        inwards = 1 - s.grid_cell / s.radius
        x, y = on_body(s, s.place_x[i] * inwards, s.place_y[i] * inwards)
        lit *= past_walls(s, k, x, y, lit > 0)
    return lit


def _see_light(address: int, _: int) -> None:
    s = block_at(address, SIM)
    bounced = _bounced(s)
    for n in range(s.light_count):
        i, lit = s.light_used[n], bounced
        for k in range(s.lamp_count):
            lit += _direct(s, i, k)
        reading = fma(s.bright - s.dark, minimum(lit * s.light_gain[i], 1), s.dark)
        s.channels[s.light_row + i] = digitised(s, noisy(s, reading, s.light_noise), 1)


see_light = Phase(_see_light)
