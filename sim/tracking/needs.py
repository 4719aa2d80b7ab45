"""What must be known of a real episode before the task's hooks can score it."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from khepera.compute.jit import reach
from khepera.compute.lanes import ALL_LANES, LANES
from khepera.errors import KheperaError
from sim.simulation import Simulation
from sim.task import Task

_POSE = {"x", "y", "cos", "sin", "patch_reached"}
_PROBE_STEPS, _PROBES = 100, 4
_SCENERY = (
    *("x", "y", "width", "height", "disc_x", "disc_y", "lamp_x", "lamp_y", "lamp_reach"),
    *("patch_x", "patch_y", "patch_width", "patch_height", "patch_radius"),
)


class Needs(NamedTuple):
    senses: frozenset[str]
    place: bool  # the robot's
    touch: bool
    boxes_at_end: bool
    boxes_throughout: bool


def needs_of(task: Task) -> Needs:
    """The robot's from the names that the hooks use, and the boxes' by trying them out."""
    copies = (each for hook in (task.step, task.finish) for each in reach(hook)[1])
    names = {name for each in copies for name in each.__code__.co_names}
    senses = frozenset(names & {each.sense for each in task.inputs})
    simulation = Simulation(task)
    at_end, throughout = np.any([_probe(simulation, number) for number in range(_PROBES)], axis=0)
    return Needs(
        senses, bool(names & _POSE), "bumped" in names, bool(at_end or throughout), bool(throughout)
    )


def _probe(simulation: Simulation, number: int) -> tuple[bool, bool]:
    """One random episode in all lanes, except for where the boxes are at its end, or before it."""
    task, fields, random = simulation.task, simulation.fields, np.random.default_rng(number)
    simulation.begin(number, [number] * LANES)
    boxes = [k for k, disc in enumerate(task.world.discs) if disc.movable]
    at_end, before = np.arange(LANES) % 3 == 1, np.arange(LANES) % 3 == 2
    live, fitness, steps = ALL_LANES, np.zeros(LANES), min(task.steps, _PROBE_STEPS)
    for step in range(1, steps + 1):
        for name, channel in task.model.inputs.items():
            fields[name][:] = random.uniform(channel.low, channel.high, (channel.count, 1))
        fields["left"][:], fields["right"][:] = random.integers(task.top_speed + 1, size=2)
        apart = at_end if step == steps else before
        for axis, size_mm in ("x", task.world.width_mm), ("y", task.world.height_mm):
            fields[axis][:] = random.uniform(0, size_mm)
            places = random.uniform(0, size_mm, (len(boxes), LANES))
            fields[f"disc_{axis}"][boxes] = np.where(apart, places, places[:, :1])
        if step == steps:
            fields["steps"][:] = task.steps - 1
        scenery = np.vstack([fields[name] for name in _SCENERY])
        ended = simulation.judge(live)
        if (scenery != np.vstack([fields[name] for name in _SCENERY])).any():
            raise KheperaError(
                f"The hooks of {Path(task.name).name} move the robot or change the arena during an "
                "episode, which a desk cannot follow. Score a task whose arena stays as it began."
            )
        fitness = np.where(ended >> np.arange(LANES) & 1, fields["fitness"], fitness)
        if not (live := live & ~ended):
            break
    return bool((fitness[at_end] != fitness[0]).any()), bool((fitness[before] != fitness[0]).any())
