"""What the sensors read, as the integers that the wire would carry."""

from khepera.compute.block import block_at, call
from khepera.compute.jit import Phase
from sim.conditions import Infrared
from sim.engine.floor import floor_reading
from sim.engine.noise import digitised
from sim.engine.paper_sensors import linear, look_up_planes, simulator_2
from sim.engine.proximity import fitted, strongest_echoes
from sim.engine.state import SIM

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
        s.channels[s.floor_row + i] = digitised(s, floor_reading(s, i), 1)


SENSE = {
    Infrared.FITTED: Phase(_sense),
    Infrared.SIMULATOR_2: Phase(_sense, _look=look_up_planes, _proximity=simulator_2),
    Infrared.LINEAR: Phase(_sense, _look=look_up_planes, _proximity=linear),
}
