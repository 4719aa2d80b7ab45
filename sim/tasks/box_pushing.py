"""Push a round box up a corridor with rough walls (Spronck, Sprinkhuizen-Kuyper and Postma).

The paper gives no geometry. This is a reconstruction: see docs/box-pushing.md.
"""

import random
from dataclasses import dataclass

from khepera.models import RobotModel
from sim.conditions import Conditions, Infrared
from sim.episode import distance
from sim.task import Episode, Task
from sim.tasks import scale_for
from sim.world import Disc, World, polyline


@dataclass(frozen=True)
class Corridor:
    width_mm: float = 220
    length_mm: float = 860  # longer than any push
    bump_spacing_mm: float = 16
    left_bumps_mm: float = 3
    right_bumps_mm: float = 8
    bump_seed: int = 0
    friction: float = 0.3
    box_radius_mm: float = 23
    robot_y_mm: float = 150
    box_ahead_mm: float = 110
    robot_columns_mm: tuple[float, ...] = (-40, 0, 40)  # from the middle
    box_columns_mm: tuple[float, ...] = (-40, 0, 40)


CORRIDOR = Corridor()

# The motion and sensors of Khepera Simulator 2.0, on which the paper built.
PAPER = Conditions(
    "paper",
    Infrared.SIMULATOR_2,
    proximity_noise=0.1,
    wheel_noise=0,
    travel_noise=0.1,
    turn_noise=0.05,
    wheel_base_mm=50,
)


def start(e: Episode) -> None:
    e.box_x0, e.box_y0 = e.disc_x[0], e.disc_y[0]


def step(e: Episode) -> None:
    e.pushed_mm = distance(e.box_x0, e.box_y0, e.disc_x[0], e.disc_y[0])
    e.fitness = e.pushed_mm - distance(e.x, e.y, e.disc_x[0], e.disc_y[0]) / 2


def task(model: RobotModel, corridor: Corridor = CORRIDOR) -> Task:
    c, scale = corridor, scale_for(model)
    bumps = random.Random(c.bump_seed)
    ys = [i * c.bump_spacing_mm for i in range(int(c.length_mm / c.bump_spacing_mm) + 2)]
    left = [(c.left_bumps_mm * bumps.random() * scale, y * scale) for y in ys]
    right = [((c.width_mm - c.right_bumps_mm * bumps.random()) * scale, y * scale) for y in ys]
    middle = c.width_mm / 2
    box_y = (c.robot_y_mm + c.box_ahead_mm) * scale
    return Task(
        name="box-pushing",
        summary="Push a box up a corridor with rough walls (Spronck et al.)",
        world=World(
            c.width_mm * scale,
            c.length_mm * scale,
            walls=polyline(left) + polyline(right),
            discs=(Disc(middle * scale, box_y, c.box_radius_mm * scale, movable=True),),
            friction=c.friction,
        ),
        starts=[
            {
                "x": (middle + robot) * scale,
                "y": c.robot_y_mm * scale,
                "disc_x": (middle + box) * scale,
            }
            for robot in c.robot_columns_mm
            for box in c.box_columns_mm
        ],
        steps=100,
        period_s=0.0625,  # the paper's 0.5 mm a step for each unit of speed, at 8 mm/s a unit
        top_speed_mm_s=80 * scale,
        start=start,
        step=step,
        memory={"box_x0": 1, "box_y0": 1, "pushed_mm": 1},
        reports=("pushed_mm",),
        model=model,
        paper=PAPER,
        network="recurrent",
    )
