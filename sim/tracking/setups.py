"""How a task's episodes begin, for a desk on which someone must set them up."""

from typing import NamedTuple

import numpy as np

from khepera.compute.lanes import LANES
from sim.simulation import Pose, Simulation
from sim.task import Task
from sim.tracking.drive import Array

_DRAWS, _MOST_DRAWS = 8 * LANES, 512 * LANES
_CLOSE_MM = 3.0
_ANYWHERE = 0.15  # of a side of the room: the deviation of starts that are all over it


class Thing(NamedTuple):
    """A box, cylinder, lamp or patch."""

    name: str  # such as "box" or "cylinder 2"
    field: str
    number: int  # among those of its field


def things_of(task: Task) -> list[Thing]:
    """The discs come first, in the world's order."""
    world = task.world
    kinds = [("box" if d.movable else "cylinder", "disc", k) for k, d in enumerate(world.discs)]
    kinds += [("lamp", "lamp", k) for k in range(len(world.lamps))]
    kinds += [("patch", "patch", k) for k in range(len(world.patches))]
    names = [name for name, _, _ in kinds]
    return [
        Thing(f"{name} {names[: n + 1].count(name)}" if names.count(name) > 1 else name, field, k)
        for n, (name, field, k) in enumerate(kinds)
    ]


class Setup(NamedTuple):
    episode: int
    pose: Pose
    places: Array  # x and y of each of `things_of`


class Setups:
    def __init__(self, task: Task, seed: int = 0) -> None:
        self.task, self.seed, self.things = task, seed, things_of(task)
        self._simulation = Simulation(task)
        firsts = range(0, max(_DRAWS, len(task.starts)), LANES)
        drawn = np.concatenate([self._draw(first) for first in firsts])
        sides = task.world.width_mm, task.world.height_mm
        # Numbers in `things`: those that can be pushed, and those that episodes place differently.
        self.boxes = [k for k, disc in enumerate(task.world.discs) if disc.movable]
        self.differ = np.flatnonzero(np.ptp(drawn[:, 1:], axis=0).any(axis=1)).tolist()
        self.loose = sorted({*self.boxes, *self.differ})
        self.are_anywhere = bool((drawn[:, 0].std(axis=0) > _ANYWHERE * np.array(sides)).all())

    def __getitem__(self, episode: int) -> Setup:
        places = self._draw(episode)[0, 1:]
        return Setup(episode, self._simulation.pose(), places)

    def nearest(self, pose: Pose | None, places: Array) -> Setup:
        """The episode that begins most like this, so that the start hook notes the right things."""
        wanted, best = np.vstack([pose[:2] if pose else (np.nan, np.nan), places]), (np.inf, 0)
        for first in range(0, max(_MOST_DRAWS, len(self.task.starts)), LANES):
            apart_mm = np.sqrt(np.nansum((self._draw(first) - wanted) ** 2, axis=(1, 2)))
            best = min(best, (apart_mm.min(), first + int(apart_mm.argmin())))
            if best[0] < _CLOSE_MM:
                break
        return self[best[1]]

    def _draw(self, first: int) -> Array:
        """By episode: the places of the robot, and then of each thing."""
        self._simulation.begin(self.seed, range(first, first + LANES))
        fields = self._simulation.fields
        places = [(fields["x"], fields["y"])]
        places += [(fields[f"{f}_x"][k], fields[f"{f}_y"][k]) for _, f, k in self.things]
        return np.array(places, float).transpose(2, 0, 1)
