"""Records episodes step by step, for drawing."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khepera.controller import Controller
from sim.simulation import Pose, Scene, Simulation
from sim.task import Task

MAX_STEPS = 3000  # more would only blacken the picture


class Frame(NamedTuple):
    pose: Pose
    scene: Scene


@dataclass
class Leg:
    """An episode or, if the task counts its own trials in a field called `trial`, one of those."""

    frames: list[Frame]  # as it began, then after each step
    reflectance: float = 1.0  # of the room's own sides
    activity: list[NDArray[np.float32]] = field(default_factory=list)  # inputs, then nodes
    speeds: list[tuple[float, float]] = field(default_factory=list)


@dataclass
class Trace:
    start: int
    legs: list[Leg]
    fitness: float | None = None  # None if the episode outlasted the recording
    reports: dict[str, NDArray[np.float32]] = field(default_factory=dict)


def trace(
    task: Task, controller: Controller | None, starts: Sequence[int], seed: int = 0
) -> list[Trace]:
    """One episode from each start. Without a controller, only the way that each begins."""
    simulation = Simulation(task, controller)
    simulation.begin(seed, starts)
    block = simulation.block

    def frame(lane: int) -> Frame:
        return Frame(simulation.pose(lane), simulation.scene(lane))

    def new_leg(lane: int) -> Leg:
        return Leg([frame(lane)], task.world.reflectance)

    traces = [Trace(start, [new_leg(lane)]) for lane, start in enumerate(starts)]
    if controller is None:
        return traces
    rows = len(controller.inputs) + len(controller.nodes)
    live = dict(enumerate(traces))
    for _ in range(min(task.steps, MAX_STEPS)):
        simulation.sense()
        simulation.think()
        simulation.move()
        for lane, each in live.items():
            leg = each.legs[-1]
            leg.frames.append(frame(lane))
            leg.activity.append(block.values[:rows, lane].copy())
            leg.speeds.append((float(block.left[lane]), float(block.right[lane])))
        ended = simulation.judge(sum(1 << lane for lane in live))
        for lane, each in list(live.items()):
            if ended >> lane & 1:
                each.fitness, each.reports = float(block.fitness[lane]), simulation.outcome(lane)
                del live[lane]
            elif counts_trials(task) and simulation.fields["trial"][lane] >= len(each.legs):
                each.legs.append(new_leg(lane))
        if not live:
            break
    return traces


def counts_trials(task: Task) -> bool:
    return task.memory.get("trial") == 1
