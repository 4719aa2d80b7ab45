"""Keep moving, and return to a charger before the battery runs out (Floreano and Mondada).

Their fitness is V (1 - i), summed over a life; nothing in it rewards charging. The arena, the
battery's life and the pace are reconstructions.

The battery gauge is a node of the controller, which the floor sensor resets. So the controller
needs no sensor that a real robot lacks.
"""

from khepera.controller import Kind, Link, Node
from khepera.models import RobotModel
from sim.episode import forward_speed, nearness, scatter
from sim.task import Episode, Sensors, Task
from sim.tasks import scale_for
from sim.world import Lamp, Patch, World

STEPS = 300
BATTERY_STEPS = 100


def start(e: Episode) -> None:
    scatter(e, 0, e.width, 0, e.height, 10)


def task(model: RobotModel) -> Task:
    scale, floor_sensor = scale_for(model), model.central_floor_sensor

    def step(e: Episode) -> None:
        reading = e.floor[floor_sensor]
        charging = abs(reading - e.black) < abs(reading - e.white)
        e.recharges += charging & (e.drained > 0)
        e.drained = (e.drained + 1) * (not charging)
        e.fitness += max(forward_speed(e), 0) * (1 - nearness(e)) * (not charging) * (1 / STEPS)
        e.done = e.drained >= BATTERY_STEPS

    gauge = model.ring_size + 3  # its row: after the ring, two light sensors and the floor sensor
    links = Link(gauge, 1, delayed=True), Link(gauge - 1, -2)
    return Task(
        name="homing",
        summary="Keep moving, and recharge before the battery runs out (Floreano and Mondada)",
        world=World(
            400 * scale,
            450 * scale,
            lamps=(Lamp(0, 0, reach_mm=300 * scale),),
            patches=(Patch(0, 0, radius_mm=100 * scale),),
        ),
        starts=[{}] * 6,
        steps=STEPS,
        period_s=0.2,
        top_speed_mm_s=80 * scale,
        sensors=Sensors(light=(15, -170), floor=True),
        own_nodes=(Node(Kind.RAMP, links, bias=1 / BATTERY_STEPS),),  # 0 is full and 1 empty
        start=start,
        step=step,
        memory={"drained": 1, "recharges": 1},
        reports=("recharges", "steps"),
        model=model,
    )
