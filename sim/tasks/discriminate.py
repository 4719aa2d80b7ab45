"""Find a small cylinder and stay by it, which takes telling it from the walls.

The arena, pace and reward are those of ErDiscrim in Stefano Nolfi's evorobotpy.
"""

from khepera.models import RobotModel
from sim.episode import distance, scatter, uniform
from sim.task import Episode, Task
from sim.tasks import scale_for
from sim.world import Disc, World

SIDE_MM = 400
NEAR_MM = 60  # from the robot's rim to the cylinder's


def start(e: Episode) -> None:
    scale = e.width / SIDE_MM
    e.disc_x[0], e.disc_y[0] = scale * uniform(e, 100, 300), scale * uniform(e, 100, 200)
    scatter(e, 150 * scale, 250 * scale, 270 * scale, 370 * scale, 1)
    e.near_mm = e.radius + e.disc_radius[0] + NEAR_MM * scale


def step(e: Episode) -> None:
    e.fitness += distance(e.x, e.y, e.disc_x[0], e.disc_y[0]) < e.near_mm
    e.done = e.bumped


def task(model: RobotModel) -> Task:
    scale = scale_for(model)
    cylinder = Disc(200 * scale, 150 * scale, 12.5 * scale)
    return Task(
        name="discriminate",
        summary="Tell a cylinder from the walls, and stay by it (evorobotpy's ErDiscrim)",
        world=World(SIDE_MM * scale, SIDE_MM * scale, discs=(cylinder,)),
        starts=[{}] * 10,
        steps=500,
        top_speed_mm_s=min(144 * scale, model.max_speed * model.speed_unit_mm_s),
        start=start,
        step=step,
        memory={"near_mm": 1},
        model=model,
        network="mirrored:4",
        algorithm="es",
        generations=600,
    )
