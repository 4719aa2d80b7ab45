"""Push a round box up a corridor with rough walls (Spronck, Sprinkhuizen-Kuyper and Postma).

The paper gives no geometry. This is a reconstruction: see docs/box-pushing.md.
"""

import random
from dataclasses import dataclass

from khepera.models import RobotModel
from sim.conditions import Conditions, Infrared
from sim.episode import HALF, distance
from sim.task import Episode, Task
from sim.tasks import scale_for
from sim.world import Disc, World, polyline


@dataclass(frozen=True)
class Corridor:
    """Fitted to the pattern of the paper's table 1, and then frozen."""

    width_mm: float = 250
    length_mm: float = 860  # longer than any push
    bump_spacing_mm: float = 15
    left_bumps_mm: float = 4
    right_bumps_mm: float = 16
    bump_seed: int = 0
    friction: float = 0.3
    box_radius_mm: float = 22
    robot_y_mm: float = 150
    box_ahead_mm: float = 108
    robot_columns_mm: tuple[float, ...] = (-15, 0, 15)  # from the middle
    box_columns_mm: tuple[float, ...] = (-28, 0, 28)


CORRIDOR = Corridor()
MEMORY = {"box_x0": 1, "box_y0": 1, "pushed_mm": 1}

# The motion and sensors of Khepera Simulator 2.0, on which the paper built.
PAPER = Conditions(
    "paper",
    Infrared.SIMULATOR_2,
    proximity_noise=0.1,
    wheel_noise=0,
    travel_noise=0.1,
    turn_noise=0.05,
    wheel_base_mm=50,
    contact_lever=0,
    contact_tries=1,
)


def start(e: Episode) -> None:
    e.box_x0, e.box_y0 = e.disc_x[0], e.disc_y[0]


def measure_push(e: Episode) -> None:
    e.pushed_mm = distance(e.box_x0, e.box_y0, e.disc_x[0], e.disc_y[0])


def step(e: Episode) -> None:
    """The paper's global external fitness, kept up to date so that any run can stop early."""
    measure_push(e)
    e.fitness = e.pushed_mm - distance(e.x, e.y, e.disc_x[0], e.disc_y[0]) * HALF


def task(model: RobotModel, corridor: Corridor = CORRIDOR) -> Task:
    c, scale = corridor, scale_for(model)
    bumps = random.Random(c.bump_seed)
    count = int(c.length_mm / c.bump_spacing_mm) + 2
    ys = [min(i * c.bump_spacing_mm, c.length_mm) for i in range(count)]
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
        memory=MEMORY,
        reports=("pushed_mm",),
        model=model,
        paper=PAPER,
        network="mirrored:5",
        algorithm="restarts",
    )
