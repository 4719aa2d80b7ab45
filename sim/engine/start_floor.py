"""Keeps random starts in the regions that the robot is meant to be in.

The block holds that floor as a summed-area table, so that four numbers tell whether a rectangle
has any of it.
"""

from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from khepera.compute.block import Block, State
from khepera.compute.lanes import LANES
from khepera.errors import KheperaError, an
from sim.engine.lifecycle import begin
from sim.engine.regions import SPARE_MM, Regions, regions_of
from sim.engine.state import Fault
from sim.task import Task
from sim.world import Box, Disc, Patch, Point

Bounds = tuple[float, ...]  # x0, x1, y0, y1

_MOST_NAMED = 6


def confine_starts(block: Block, task: Task) -> None:
    """Raises a question if a start may fall in several rooms, and nothing says which is meant."""
    world, radius_mm = task.world, task.model.radius_mm
    if not world.inner_walls:
        return
    regions = regions_of(world, radius_mm)
    if len(regions.boxes) == 1:
        return
    drawn, placed = _try_starts(block, len(task.starts))
    overlapped, block.fault[0] = block.fault[0] == Fault.OVERLAP, 0  # others come again
    if regions.boxes:
        meant = _stated(regions, task) or _inferred(regions, task, drawn, placed)
        block.set(start_floor_sums=_sums(regions, frozenset(meant)), start_floor_known=1)
    elif drawn and overlapped:
        raise KheperaError(
            f"The walls of {task.name} leave no room for {an(task.model.name)}, which needs "
            f"{2 * (radius_mm + SPARE_MM):g} mm to start in. The world is {world.width_mm:.0f} mm "
            "wide: give it a larger size, or fewer walls."
        )


def _stated(regions: Regions, task: Task) -> set[int]:
    stated: set[int] = set()
    for x, y in task.world.start_in:
        found = regions.near((x, y), 2 * SPARE_MM)
        if not found:
            raise KheperaError(
                f"In {task.name}, start_in holds ({x:g}, {y:g}), where {an(task.model.name)} does "
                "not fit. Give a point on open floor."
            )
        stated |= found
    return stated


def _inferred(regions: Regions, task: Task, drawn: set[Bounds], placed: set[Point]) -> set[int]:
    """Other starts, boxes and patches show where the action is, if the shapes agree."""
    things: list[Disc | Box | Patch] = [
        *task.world.patches,
        *(disc for disc in task.world.discs if disc.movable),
    ]
    reached = [regions.within(*bounds) for bounds in drawn]
    near = [regions.near(point, 4 * SPARE_MM) for point in {*placed, *((t.x, t.y) for t in things)}]
    used = {n for found in (*reached, *near) if len(found) == 1 for n in found}
    if used and used <= regions.rooms:
        return used
    rooms = used | regions.rooms
    for found in reached:
        if len(found & rooms) > 1:
            raise _question(task, regions, found & rooms)
    return rooms


def _try_starts(block: Block, count: int) -> tuple[set[Bounds], set[Point]]:
    """The rectangles that starts are drawn from, and the places of those that are not drawn."""
    drawn, placed = set(), set()
    for first in range(0, count, LANES):
        lanes = min(LANES, count - first)
        block.episode[:] = first + np.arange(LANES)
        block.scatter_bounds[:] = np.nan
        begin(block.address, (1 << lanes) - 1)
        for lane in range(lanes):
            if np.isnan(bounds := block.scatter_bounds[:, lane]).any():
                placed.add((float(block.x[lane]), float(block.y[lane])))
            else:
                drawn.add(tuple(bounds.tolist()))
    return drawn, placed


def _question(task: Task, regions: Regions, rooms: set[int]) -> KheperaError:
    points = ["[{:.0f}, {:.0f}]".format(*regions.middle(n)) for n in sorted(rooms)[:_MOST_NAMED]]
    file = Path(task.name)
    where = {
        ".toml": "to its [world] table",
        **dict.fromkeys(
            (".png", ".world"),
            f'and plan = "{file.name}" to the [world] table of a task file (see `khepera new`)',
        ),
    }.get(file.suffix.lower(), "to its World")
    return KheperaError(
        f"Walls divide {task.name} into {len(rooms)} parts that {an(task.model.name)} cannot drive "
        f"between, with points such as {', '.join(points)} (mm from the lower left). Which is "
        f"it to start in? Add start_in = [[x, y]], with a point in each part to use, {where}."
    )


@lru_cache(maxsize=4)
def _sums(regions: Regions, meant: frozenset[int]) -> NDArray[np.int32]:
    floor = np.pad(np.isin(regions.labels, list(meant)), (1, 0))
    return floor.cumsum(axis=0, dtype=np.int32).cumsum(axis=1, dtype=np.int32)


def _holds_floor(e: State, x0: float, x1: float, y0: float, y1: float) -> bool:
    left, right = _cell(e, x0, e.field_width), _cell(e, x1, e.field_width) + 1
    low, high = _cell(e, y0, e.field_height), _cell(e, y1, e.field_height) + 1
    sums, row = e.start_floor_sums, e.field_columns + 1
    below = sums[low * row + right] - sums[low * row + left]
    return sums[high * row + right] - sums[high * row + left] > below


def _cell(e: State, mm: float, last: float) -> int:
    return int(min(mm / e.cell, last)) if mm > 0 else 0  # even NaN stays inside the table


def bounds_hold_start_floor(e: State) -> bool:
    bounds = e.scatter_bounds
    return e.start_floor_known > 0 and _holds_floor(e, bounds[0], bounds[1], bounds[2], bounds[3])


def on_start_floor(e: State) -> bool:
    """The table leaves out a strip along the walls, which a start with a smaller gap may use."""
    reach = SPARE_MM + e.cell
    return _holds_floor(e, e.x - reach, e.x + reach, e.y - reach, e.y + reach)
