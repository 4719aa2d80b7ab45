"""A block of robots that Python steps one phase at a time, for drawing, mocks and agents."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from khepera.compute.lanes import ALL_LANES, LANES
from khepera.controller import Controller
from khepera.errors import KheperaError, an
from khepera.network import install, think
from sim.engine import lifecycle
from sim.engine.scenery import mover
from sim.engine.sensors import SENSE
from sim.engine.setup import new_block, set_pace, view_of
from sim.engine.start_floor import confine_starts
from sim.engine.state import Fault
from sim.episode import reached_patch
from sim.hooks import compiled_hooks
from sim.hooks.blame import failure
from sim.task import Task
from sim.world import Box, Disc, Lamp, Patch, Polygon, Wall


class Pose(NamedTuple):
    x_mm: float
    y_mm: float
    heading_deg: float


class Scene(NamedTuple):
    """One lane's world as it is now."""

    width_mm: float
    height_mm: float
    walls: tuple[Wall, ...]
    discs: tuple[Disc | Box, ...]
    lamps: tuple[Lamp, ...]
    patches: tuple[Patch, ...]
    polygons: tuple[Polygon, ...] = ()


class Simulation:
    """Call `begin`, then `sense`, `think` (or set the block's wheels), `move` and `judge`."""

    def __init__(self, task: Task, controller: Controller | None = None) -> None:
        self.task = task
        self._sense, self._move = SENSE[task.conditions.infrared], mover(task.world)
        self.view, inputs = view_of(task), controller.inputs if controller else ()
        self._hooks = compiled_hooks(self.view, task.start, task.step, task.finish)
        self.block = new_block(task, self.view, inputs, self._hooks.address)
        self.block.set(sweeps_patches=self._hooks.reaches(reached_patch))
        self.fields = self.view.arrays(self.block.memory)  # what hooks see, with lanes last
        if controller:
            _require_fit(controller, task)
            install(self.block, controller)
        self.block.top_speed[0] = top_speed = (controller or task).top_speed
        set_pace(self.block, task, task.period_s, top_speed)
        confine_starts(self.block, task)
        self.begin(0, [0] * LANES)  # idle lanes also step, so they too need a sane state

    def begin(self, seed: int, episodes: Sequence[int], lanes: Iterable[int] | None = None) -> None:
        """Start episodes in lanes. Episode n takes start n modulo the number of starts."""
        chosen = list(range(len(episodes)) if lanes is None else lanes)
        self.block.seed[0] = seed
        self.block.episode[chosen] = episodes
        lifecycle.begin(self.block.address, sum(1 << int(lane) for lane in chosen))
        self.raise_fault()

    def sense(self) -> None:
        self._sense(self.block.address)

    def think(self) -> None:
        think(self.block.address)

    def move(self) -> None:
        self._move(self.block.address)

    def judge(self, live: int = ALL_LANES) -> int:
        """Run the task's hooks. Returns the bits of the `live` lanes whose episodes have ended."""
        lifecycle.judge(self.block.address, live)
        self.raise_fault()
        return int(self.block.ended[0])

    def raise_fault(self) -> None:
        block, task = self.block, self.task
        if not block.fault[0]:
            return
        fault, lane, block.fault[0] = Fault(block.fault[0]), int(block.fault_lane[0]), Fault.NONE
        if fault != Fault.OVERLAP:
            raise failure(getattr(task, fault.name.lower()), self.view, block, lane)
        raise KheperaError(
            f"Start {block.start[lane]:.0f} of {task.name} (counting from 0) puts the robot or a "
            f"box inside something or outside the room. Move it: {an(task.model.name)}'s radius is "
            f"{task.model.radius_mm} mm."
        )

    def outcome(self, lane: int = 0) -> dict[str, NDArray[np.float32]]:
        """The fitness so far, and the task's reports."""
        return {name: self.fields[name].T[lane].copy() for name in ("fitness", *self.task.reports)}

    def pose(self, lane: int = 0) -> Pose:
        block = self.block
        heading = math.degrees(math.atan2(block.sin[lane], block.cos[lane]))
        return Pose(float(block.x[lane]), float(block.y[lane]), heading)

    def scene(self, lane: int = 0) -> Scene:
        block, world = self.block, self.task.world

        def now(things: tuple[Any, ...], *fields: NDArray[np.float32]) -> tuple[Any, ...]:
            return tuple(
                thing._make([*(float(field[i, lane]) for field in fields), *thing[len(fields) :]])
                for i, thing in enumerate(things)
            )

        patch_sizes = block.patch_width, block.patch_height, block.patch_radius
        return Scene(
            float(block.width[lane]),
            float(block.height[lane]),
            world.walls,
            tuple(self._disc(k, lane) for k in range(len(world.discs))),
            now(world.lamps, block.lamp_x, block.lamp_y, block.lamp_reach, block.lamp_length),
            now(world.patches, block.patch_x, block.patch_y, *patch_sizes),
            world.polygons,
        )

    def _disc(self, k: int, lane: int) -> Disc | Box:
        block, disc = self.block, self.task.world.discs[k]
        disc = disc._replace(x=float(block.disc_x[k, lane]), y=float(block.disc_y[k, lane]))
        if isinstance(disc, Disc):
            return disc._replace(radius_mm=float(block.disc_radius[k, lane]))
        turn = math.atan2(block.disc_sin[k, lane], block.disc_cos[k, lane])
        return disc._replace(heading_deg=math.degrees(turn))


def _require_fit(controller: Controller, task: Task) -> None:
    if controller.model.layout != task.model.layout:
        raise KheperaError(
            f"The controller is for {an(controller.model.name)}, but {task.name} is set up for "
            f"{an(task.model.name)}. Load the task with the controller's model."
        )
    if controller.period_s != task.period_s:
        raise KheperaError(
            f"The controller steps every {controller.period_s} s, but {task.name} steps every "
            f"{task.period_s} s. Use a task with the controller's period."
        )
