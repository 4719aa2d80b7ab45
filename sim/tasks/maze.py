"""Reach the far end of a maze in which the way there first leads away from it.

The walls, start and goal are those of Kheperax's standard maze, with its unit square as 1 m. The
fitness is the closest approach: scored by its last place, a search learns to park in the trap.
"""

from khepera.models import RobotModel
from sim.episode import distance
from sim.task import Episode, Task
from sim.tasks import scale_for
from sim.world import Patch, Wall, World

WALLS_MM = (
    (250, 250, 250, 750),
    (140, 450, 0, 650),
    (250, 750, 0, 800),
    (250, 750, 660, 875),
    (355, 0, 525, 185),
    (250, 500, 750, 215),
    (1000, 250, 435, 550),
)


def step(e: Episode) -> None:
    """Minus the narrowest gap so far between the robot and the goal, so that 0 is the best."""
    gap = distance(e.x, e.y, e.patch_x[0], e.patch_y[0]) - e.patch_radius[0] - e.radius
    e.fitness = min(max(e.fitness, -gap), 0)
    e.done = gap <= 0


def task(model: RobotModel) -> Task:
    scale = scale_for(model)
    return Task(
        name="maze",
        summary="Reach the goal of a deceptive maze (Kheperax's standard one)",
        world=World(
            1000 * scale,
            1000 * scale,
            walls=tuple(Wall(*(mm * scale for mm in wall)) for wall in WALLS_MM),
            patches=(Patch(150 * scale, 900 * scale, radius_mm=50 * scale),),
        ),
        starts=[{"x": 150 * scale, "y": 150 * scale, "heading_deg": 90, "fitness": -1e6}] * 6,
        steps=1500,
        top_speed_mm_s=80 * scale,
        step=step,
        reports=("x", "y"),
        model=model,
    )
