"""The mock's `wall` world, in which it can be calibrated, and a stand-in for the person there."""

from hardware.calibration.guided import Step
from khepera.models import RobotModel
from sim.robot import SimulatedRobot
from sim.task import MAX_STEPS, Task
from sim.world import Lamp, Patch, World

NAME = "wall"

_SIDE_MM = 1000
_ASKEW_DEG = (0, 6, -6, 12, -12)  # nobody sets a robot down square; `start` picks one
_WHITE_Y_MM, _BLACK_Y_MM = 500, 200
_LAMP_GAP_MM = 80


def wall_task(model: RobotModel) -> Task:
    touching_mm = _SIDE_MM - model.radius_mm - 0.3
    return Task(
        name=NAME,
        summary="Stand with the nose against a flat wall, ready to be calibrated",
        world=World(
            _SIDE_MM,
            _SIDE_MM,
            lamps=(Lamp(_SIDE_MM / 2 + model.radius_mm + _LAMP_GAP_MM, _WHITE_Y_MM),),
            patches=(Patch(_SIDE_MM / 2, _BLACK_Y_MM, radius_mm=150),),
        ),
        starts=[{"y": touching_mm, "heading_deg": 90 + askew} for askew in _ASKEW_DEG],
        steps=MAX_STEPS,
        period_s=2,
        model=model,
    )


def lend_a_hand(body: SimulatedRobot, step: Step) -> bool:
    """Do for the mock what a guided step asks of a person."""
    body.put(_SIDE_MM / 2, _BLACK_Y_MM if step == Step.BLACK else _WHITE_Y_MM, 0)
    return True
