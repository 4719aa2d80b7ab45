"""Circle a cylinder as often as possible without touching it.

khepera evolve examples/custom_task.py --out orbit
"""

import math

from sim import Disc, Episode, Task, World, distance, face, uniform


def start(e: Episode) -> None:
    """Beside the cylinder, whose size differs each time, and roughly along its edge."""
    e.disc_radius[0] = uniform(e, 40, 100)
    e.x, e.y = e.disc_x[0] + e.disc_radius[0] + e.radius + 20, e.disc_y[0]
    face(e, uniform(e, 70, 110))
    e.east, e.north = 1, 0


def step(e: Episode) -> None:
    away = distance(e.x, e.y, e.disc_x[0], e.disc_y[0])
    east, north = (e.x - e.disc_x[0]) / away, (e.y - e.disc_y[0]) / away
    e.fitness += (e.east * north - e.north * east) * (1 / math.tau)  # laps, anticlockwise
    e.east, e.north = east, north
    e.done = e.bumped


task = Task(
    world=World(600, 600, discs=(Disc(300, 300, 60),)),
    starts=[{}] * 10,
    steps=500,
    start=start,
    step=step,
    memory={"east": 1, "north": 1},
    network="layered:4",
    population=128,
    generations=100,
)
