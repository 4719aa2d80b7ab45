"""Drive to a lamp, round a cylinder if need be, and stay under it. The arena is ours."""

from khepera.models import RobotModel
from sim.episode import distance, scatter, uniform
from sim.task import Episode, Sensors, Task
from sim.tasks import scale_for
from sim.world import Disc, Lamp, World

STEPS = 200


def start(e: Episode) -> None:
    """The lamp is at one end of the room, and the robot at the other."""
    e.lamp_x[0], e.lamp_y[0] = e.width * uniform(e, 0.7, 0.85), e.height * uniform(e, 0.2, 0.8)
    scatter(e, 0, 0.3 * e.width, 0, e.height, 10)
    e.first_mm = distance(e.x, e.y, e.lamp_x[0], e.lamp_y[0])


def step(e: Episode) -> None:
    """The share of the way that has been covered, averaged over the steps."""
    e.to_lamp_mm = distance(e.x, e.y, e.lamp_x[0], e.lamp_y[0])
    e.fitness += max(1 - e.to_lamp_mm / e.first_mm, 0) * (1 / STEPS)
    e.done = e.bumped


def task(model: RobotModel) -> Task:
    scale = scale_for(model)
    return Task(
        name="light-seeking",
        summary="Drive to a lamp without touching anything, and stay under it",
        world=World(
            700 * scale,
            500 * scale,
            discs=(Disc(320 * scale, 250 * scale, 30 * scale),),
            lamps=(Lamp(550 * scale, 250 * scale, reach_mm=250 * scale),),
        ),
        starts=[{}] * 8,
        steps=STEPS,
        top_speed_mm_s=80 * scale,
        sensors=Sensors(light=(45, -45, -170, 170)),
        start=start,
        step=step,
        memory={"first_mm": 1, "to_lamp_mm": 1},
        reports=("to_lamp_mm",),
        model=model,
        network="mirrored:3",
        algorithm="restarts",
        generations=1800,
    )
