"""Go fast and straight, and keep clear of things (Floreano and Mondada).

Their fitness is V (1 - sqrt(dv)) (1 - i), averaged over the steps. The arena is ours, and so
are two readings of it. V is signed, or shuffling to and fro on the spot would earn full marks.
And i is counted from a sensor's idle level, which differs from robot to robot.
"""

from khepera.models import RobotModel
from sim.episode import avoidance_score, scatter
from sim.task import Episode, Task
from sim.tasks import scale_for
from sim.world import Wall, World

STEPS = 400


def start(e: Episode) -> None:
    scatter(e, 0, e.width, 0, e.height, 10)


def step(e: Episode) -> None:
    e.fitness += avoidance_score(e) / e.max_steps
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
        starts=[{}] * 8,
        steps=STEPS,
        top_speed_mm_s=80 * scale,
        start=start,
        step=step,
        model=model,
        network="layered:4",
        algorithm="es",
    )
