"""Box pushing under the three kinds of fitness that the paper names but does not define.

They are reconstructions. Local ones are summed over steps, and global ones look only at the end.
Internal ones use only what the robot itself can know.
"""

from dataclasses import replace

from khepera.models import RobotModel
from sim.episode import distance, forward_speed
from sim.task import Episode, Sensors, Task
from sim.tasks import box_pushing, scale_for
from sim.world import Lamp

_LAMP_REACH_MM = 150  # it saturates a sensor a little beyond the longest push


def _front_pair(model: RobotModel) -> tuple[int, int]:
    """The sensors nearest to straight ahead on either side; the same one if it is central."""
    angles = [abs(each) for each in model.mounts_deg]
    nearest = [i for i, angle in enumerate(angles) if angle == min(angles)]
    return nearest[0], nearest[-1]


def _variant(model: RobotModel, kind: str, scores: str, **changes: object) -> Task:
    return replace(
        box_pushing.task(model),
        name=f"box-pushing-{kind}",
        summary=f"Box pushing, scored by {scores} (a reconstruction)",
        **changes,  # type: ignore[arg-type]
    )


def local_external(model: RobotModel) -> Task:
    def start(e: Episode) -> None:
        box_pushing.start(e)
        e.last_x, e.last_y = e.disc_x[0], e.disc_y[0]
        e.last_apart = distance(e.x, e.y, e.disc_x[0], e.disc_y[0])

    def step(e: Episode) -> None:
        x, y = e.disc_x[0], e.disc_y[0]
        apart = distance(e.x, e.y, x, y)
        e.fitness += distance(e.last_x, e.last_y, x, y) - (apart - e.last_apart) / 2
        e.last_x, e.last_y, e.last_apart = x, y, apart
        box_pushing.measure_push(e)

    memory = {**box_pushing.MEMORY, "last_x": 1, "last_y": 1, "last_apart": 1}
    scores = "the box's move in each step"
    return _variant(model, "local-external", scores, start=start, step=step, memory=memory)


def global_internal(model: RobotModel) -> Task:
    one, other = _front_pair(model)

    def finish(e: Episode) -> None:
        touch = (e.proximity[one] + e.proximity[other]) / (2 * e.full_scale)
        light = ((e.light[one] + e.light[other]) / 2 - e.dark) / (e.bright - e.dark)
        e.fitness = touch * light

    world = box_pushing.task(model).world
    lamp = Lamp(world.width_mm / 2, world.height_mm, _LAMP_REACH_MM * scale_for(model), raised=True)
    return _variant(
        model,
        "global-internal",
        "the last readings of the box and a lamp",
        world=replace(world, lamps=(lamp,)),
        sensors=Sensors(light=(model.mounts_deg[one], model.mounts_deg[other])),
        step=box_pushing.measure_push,
        finish=finish,
    )


def local_internal(model: RobotModel) -> Task:
    one, other = _front_pair(model)

    def step(e: Episode) -> None:
        touch = (e.proximity[one] + e.proximity[other]) / (e.full_scale + e.full_scale)
        turning = abs(e.left - e.right) / (e.top_speed + e.top_speed)
        e.fitness += (touch + forward_speed(e) + 1 - turning) / (3 * e.max_steps)
        box_pushing.measure_push(e)

    return _variant(model, "local-internal", "sensors and wheels in each step", step=step)
