"""A khepera task. Draw it with `khepera show FILE`; evolve with `khepera evolve FILE --out DIR`.

The hooks are compiled into the simulator: use numbers, `math`, `if`, `for` and your own functions.
A `World` also takes walls, `Polygon`s, rectangular `Box`es (among its discs), lamps and patches.
`e` is one episode. It has x, y, cos, sin, left, right, proximity[i], bumped, steps and more.
"""

from sim import Disc, Episode, Task, World, distance, scatter


def start(e: Episode) -> None:
    """Put the robot anywhere that is free, with any heading."""
    scatter(e, 0, e.width, 0, e.height)
    e.x0, e.y0 = e.x, e.y


def step(e: Episode) -> None:
    """After each move. Here: be far from the start, on average, and never touch anything."""
    e.fitness += distance(e.x, e.y, e.x0, e.y0) / e.max_steps
    e.done = e.bumped


task = Task(
    world=World(800, 600, discs=(Disc(x=400, y=300, radius_mm=60),)),  # in mm
    starts=[{}] * 8,  # eight episodes; each table may set fields, as in {"x": 100}
    steps=300,  # of 0.1 s
    start=start,
    step=step,
    memory={"x0": 1, "y0": 1},  # your own fields of `e`, and how many numbers each holds
    network="layered:4",
    population=128,
    generations=550,
)
