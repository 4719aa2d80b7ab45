"""Go fast and straight, and keep clear of things (Floreano and Mondada).

Their fitness is V (1 - sqrt(dv)) (1 - i), averaged over the steps. The arena is ours.
"""

import math

from khepera.models import RobotModel
from sim.episode import scatter
from sim.task import Episode, Task
from sim.tasks import scale_for
from sim.world import Wall, World

STEPS = 400


def start(e: Episode) -> None:
    scatter(e, 0, e.width, 0, e.height, 10)


def step(e: Episode) -> None:
    speed = (abs(e.left) + abs(e.right)) / (2 * e.top_speed)
    turning = abs(e.left - e.right) / (2 * e.top_speed)
    nearest = e.proximity[0]
    for i in range(1, 9):  # rows that a model lacks stay 0
        nearest = max(nearest, e.proximity[i])
    e.fitness += speed * (1 - math.sqrt(turning)) * (1 - nearest / e.full_scale) / STEPS
    e.done = e.bumped


def task(model: RobotModel) -> Task:
    scale = scale_for(model)
    walls = [(230, 250, 570, 250, 60), (400, 250, 400, 330, 40), (620, 0, 800, 150, 0)]
    return Task(
        name="avoid",
        summary="Roam fast and straight without touching anything (Floreano and Mondada)",
        world=World(
            800 * scale, 500 * scale, tuple(Wall(*(mm * scale for mm in wall)) for wall in walls)
        ),
        starts=[{}] * 4,
        steps=STEPS,
        top_speed_mm_s=80 * scale,
        start=start,
        step=step,
        model=model,
    )
