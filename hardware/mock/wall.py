"""The mock's `wall` world, in which it can be calibrated."""

from khepera.models import RobotModel
from sim.task import MAX_STEPS, Task
from sim.world import Lamp, Patch, World

NAME = "wall"

_SIDE_MM = 1000
_ASKEW_DEG = (0, 6, -6, 12, -12)  # nobody sets a robot down square; `start` picks one


def wall_task(model: RobotModel) -> Task:
    touching_mm = _SIDE_MM - model.radius_mm - 0.3
    return Task(
        name=NAME,
        summary="Stand with the nose against a flat wall, ready to be calibrated",
        world=World(
            _SIDE_MM,
            _SIDE_MM,
            lamps=(Lamp(580 + model.radius_mm, 500),),
            patches=(Patch(500, 200, radius_mm=150),),
        ),
        starts=[{"y": touching_mm, "heading_deg": 90 + askew} for askew in _ASKEW_DEG],
        steps=MAX_STEPS,
        period_s=2,
        model=model,
    )
