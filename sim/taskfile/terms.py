"""The named terms of a task file's fitness, and the hooks that are put together from them.

Each term keeps its value so far in the episode field of its own name, and returns it. Means are
over the whole duration, so steps that an early end cuts off count as 0.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from sim.episode import (
    ONE,
    avoidance_score,
    distance,
    face,
    forward_speed,
    nearness,
    on_patch,
    reached_patch,
    scatter,
    uniform,
)
from sim.task import Episode, Hook

GRID = 10  # `explored` counts the cells of a grid with this many a side
_ZERO, _CELLS = np.array([0, GRID], "f4")


def avoidance(e: Episode) -> float:
    e.avoidance += avoidance_score(e) / e.max_steps
    return e.avoidance


def forward(e: Episode) -> float:
    e.forward += forward_speed(e) / e.max_steps
    return e.forward


def turning(e: Episode) -> float:
    e.turning += abs(e.left - e.right) / (2 * e.top_speed * e.max_steps)
    return e.turning


def closeness(e: Episode) -> float:
    e.closeness += nearness(e) / e.max_steps
    return e.closeness


def touching(e: Episode) -> float:
    e.touching += e.bumped / e.max_steps
    return e.touching


def on_black(e: Episode) -> float:
    e.on_black += on_patch(e) / e.max_steps
    return e.on_black


def survived(e: Episode) -> float:
    e.survived = e.steps / e.max_steps
    return e.survived


def explored(e: Episode) -> float:
    """Each row of the grid is the bits of one number, since indexing by cell would not be SIMD."""
    row, column = np.int32(e.y / e.height * _CELLS), np.int32(e.x / e.width * _CELLS)
    bits = _ZERO
    for each in range(GRID):
        bits += e.visited[each] * np.float32(row == each)
    bit = np.float32(1 << column & ~np.int32(bits) & 2**GRID - 1)  # 0 if it is set already
    for each in range(GRID):
        e.visited[each] += bit * np.float32(row == each)
    e.explored += np.float32(bit > 0) / (_CELLS * _CELLS)
    return e.explored


def x_mm(e: Episode) -> float:
    e.x_mm = e.x
    return e.x_mm


def y_mm(e: Episode) -> float:
    e.y_mm = e.y
    return e.y_mm


def moved_mm(e: Episode) -> float:
    e.moved_mm = distance(e.x, e.y, e.began[0], e.began[1])
    return e.moved_mm


def to_lamp_mm(e: Episode) -> float:
    e.to_lamp_mm = distance(e.x, e.y, e.lamp_x[0], e.lamp_y[0])
    return e.to_lamp_mm


def to_patch_mm(e: Episode) -> float:
    e.to_patch_mm = distance(e.x, e.y, e.patch_x[0], e.patch_y[0])
    return e.to_patch_mm


def to_box_mm(e: Episode) -> float:
    e.to_box_mm = distance(e.x, e.y, e.disc_x[0], e.disc_y[0])
    return e.to_box_mm


def box_moved_mm(e: Episode) -> float:
    e.box_moved_mm = distance(e.disc_x[0], e.disc_y[0], e.began[2], e.began[3])
    return e.box_moved_mm


def box_to_patch_mm(e: Episode) -> float:
    e.box_to_patch_mm = distance(e.disc_x[0], e.disc_y[0], e.patch_x[0], e.patch_y[0])
    return e.box_to_patch_mm


def arrived(e: Episode) -> float:
    e.arrived = (e.arrived > 0) | reached_patch(e)
    return e.arrived


def progress(e: Episode) -> float:
    """Towards the first patch if there is one, and else the first lamp."""
    has_patch = np.float32(e._whole.patch_count > 0)
    x = e.lamp_x[0] + has_patch * (e.patch_x[0] - e.lamp_x[0])
    y = e.lamp_y[0] + has_patch * (e.patch_y[0] - e.lamp_y[0])
    whole_way = max(distance(e.began[0], e.began[1], x, y), ONE)
    e.progress = max(e.progress, ONE - distance(e.x, e.y, x, y) / whole_way)
    return e.progress


def bump(e: Episode) -> None:
    e.done = max(e.done, e.bumped)


def patch(e: Episode) -> None:
    e.done = (e.done > 0) | reached_patch(e)


Term = Callable[[Episode], float]

# Each with what a task must have for it to mean anything.
_TERMS: dict[Term, tuple[str, ...]] = {
    **dict.fromkeys((avoidance, closeness), ("proximity sensors",)),
    **dict.fromkeys((forward, turning, touching, survived, explored, x_mm, y_mm, moved_mm), ()),
    **dict.fromkeys((on_black, to_patch_mm), ("patches",)),
    to_lamp_mm: ("lamps",),
    **dict.fromkeys((to_box_mm, box_moved_mm), ("boxes",)),
    box_to_patch_mm: ("boxes", "patches"),
    arrived: ("patches",),
    progress: ("patches or lamps",),
}
TERMS = {term.__name__: term for term in _TERMS}
ENDINGS = {"bump": bump, "patch": patch}
NEEDS = {term.__name__: needs for term, needs in _TERMS.items()} | {"patch": ("patches",)}


def memory(terms: tuple[str, ...]) -> dict[str, int]:
    """Weights are fields, not constants, so that changing one compiles nothing."""
    shared = {"x_range": 2, "y_range": 2, "heading_range": 2, "began": 4, "weight": len(TERMS)}
    return shared | dict.fromkeys(terms, 1) | ({"visited": GRID} if "explored" in terms else {})


def start(e: Episode) -> None:
    e.x, e.y = e.x_range[0], e.y_range[0]
    if e.x < e.x_range[1] or e.y < e.y_range[1]:
        scatter(e, e.x, e.x_range[1], e.y, e.y_range[1])
    face(e, uniform(e, e.heading_range[0], e.heading_range[1]))
    e.began[0], e.began[1], e.began[2], e.began[3] = e.x, e.y, e.disc_x[0], e.disc_y[0]


@cache
def step(terms: tuple[str, ...], endings: tuple[str, ...]) -> Hook:
    """A hook that computes these and nothing else."""
    hook: Hook = _clear
    for name in terms:
        hook = _both(hook, _weighted(TERMS[name], list(TERMS).index(name)))
    for name in endings:
        hook = _both(hook, ENDINGS[name])
    return hook


def _clear(e: Episode) -> None:
    e.fitness = 0


def _weighted(term: Term, index: int) -> Hook:
    def add(e: Episode) -> None:
        e.fitness += e.weight[index] * term(e)

    return add


def _both(first: Hook, second: Hook) -> Hook:
    def both(e: Episode) -> None:
        first(e)
        second(e)

    return both
