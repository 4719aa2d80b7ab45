"""What the sensors read, as the integers that the wire would carry."""

from khepera.compute.block import State, block_at, call
from khepera.compute.jit import Phase
from khepera.compute.lanes import Lanes, absolute, maximum, positive, splat, where
from sim.conditions import Infrared
from sim.engine.aim import on_body
from sim.engine.noise import digitised, noisy
from sim.engine.paper_sensors import linear, look_up_planes, simulator_2
from sim.engine.proximity import fitted, strongest_echoes
from sim.engine.state import SIM


def _floor(s: State, i: int) -> Lanes:
    x, y = on_body(s, s.floor_x[i], s.floor_y[i])
    reading = splat(s.white)
    for k in range(s.patch_count):
        out_x = absolute(x - s.patch_x[k]) - s.patch_width[k] * 0.5
        out_y = absolute(y - s.patch_y[k]) - s.patch_height[k] * 0.5
        past_x, past_y, radius = positive(out_x), positive(out_y), s.patch_radius[k]
        inside = (maximum(out_x, out_y) < 0) | (past_x * past_x + past_y * past_y < radius * radius)
        reading = where(inside, s.black, reading)
    return noisy(s, reading, s.floor_noise)


_look, _proximity = strongest_echoes, fitted  # each phase below binds its own


def _sense(address: int, _: int) -> None:
    s = block_at(address, SIM)
    _look(s)
    for n in range(s.proximity_count):
        i = s.proximity_used[n]
        s.channels[s.proximity_row + i] = digitised(s, _proximity(s, i), s.reading_step)
    if s.light_count:
        call(s.see_light, s, 0)
    for i in range(s.floor_count):
        s.channels[s.floor_row + i] = digitised(s, _floor(s, i), 1)


SENSE = {
    Infrared.FITTED: Phase(_sense),
    Infrared.SIMULATOR_2: Phase(_sense, _look=look_up_planes, _proximity=simulator_2),
    Infrared.LINEAR: Phase(_sense, _look=look_up_planes, _proximity=linear),
}
