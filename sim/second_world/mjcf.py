"""The MuJoCo model of a robot and what it can push, in millimetres, grams and seconds.

Each body slides and turns in the plane. It stands on sprung feet that carry its weight: the
robot on its two wheels, and a box on one foot that also resists turning. Rims are spheres and
capsules at one height, where they meet as upright cylinders and walls would.

The walls are not in the model. Each rim has a few stand-ins, which take the places of the walls
nearest to it. So one small model serves a plan of any size, and a room that hooks resize.
"""

import math
from itertools import combinations, product

from khepera.models import RobotModel
from sim.second_world.published import body_of
from sim.second_world.shapes import outline
from sim.world import Box, Disc, World

GRAVITY_MM_S2 = 9810.0
STAND_INS = 6  # for each rim
BOX_MASS = 0.25  # of the robot's. A guess: 20 g for a Khepera II, as a wooden puck would weigh
ROTOR_INERTIA = 1.0  # a guess: a geared motor's, in units of the half robot that it drives

# A contact's time constant must be two steps or more: long ones for the floor, short for rims.
_FLOOR_CONTACT = 'solref="0.025 1" solimp="0.998 0.998 1"'
_RIM_CONTACT = 'solref="0.006 1" solimp="0.99 0.99 1"'
_REST_DEPTH_MM = 0.01  # feet start in the floor by about as much as their loads press them in
_FOOT_MASS = 0.02  # of its load
_PLANAR = '<joint type="slide" axis="1 0 0"/><joint type="slide" axis="0 1 0"/><joint/>'


def model_xml(robot: RobotModel, world: World) -> str:
    """The joints run: x, y and heading, then each foot's spring, and its axle if it has one."""
    mass_g, wheel_mm = body_of(robot)
    armature = ROTOR_INERTIA * mass_g / 2 * wheel_mm**2
    axle = f'<joint axis="0 1 0" armature="{armature}"/>'
    wheels = "".join(
        _foot(name, side * robot.wheel_base_mm / 2, wheel_mm, mass_g / 2, axle)
        for name, side in (("left", 1), ("right", -1))
    )
    things = [Disc(0, 0, robot.radius_mm), *(each for each in world.discs if each.movable)]
    bodies, pairs, rims = [], [_floor_pair("left"), _floor_pair("right")], list[range]()
    for n, thing in enumerate(things):
        first = rims[-1].stop if rims else 0
        rims.append(range(first, first + len(outline(thing))))
        own_g = mass_g * BOX_MASS if n else mass_g
        feet = _foot(f"foot{n}", 0, wheel_mm, own_g) if n else wheels
        bodies.append(_body(thing, own_g, rims[-1], feet))
        pairs += [_floor_pair(f"foot{n}", condim=4)] * bool(n)
    stand_ins = range(rims[-1].stop * STAND_INS)
    pairs += [_rim_pair(f"rim{i // STAND_INS}", f"wall{i}") for i in stand_ins]
    for one, other in combinations(rims, 2):
        pairs += [_rim_pair(f"rim{i}", f"rim{j}") for i, j in product(one, other)]
    walls = (f'<geom name="wall{i}" size="1" fromto="0 0 -1e4 1 1 -1e4"/>' for i in stand_ins)
    return f"""
    <mujoco>
      <option gravity="0 0 0" cone="elliptic" tolerance="1e-4">
        <flag island="disable" sensor="disable" actuation="disable" limit="disable"
              equality="disable" frictionloss="disable" spring="disable" damper="disable"/>
      </option>
      <default><geom type="capsule" contype="0" conaffinity="0"/></default>
      <worldbody>
        {"".join(walls)}
        <geom name="floor" type="plane" size="0 0 1" pos="0 0 {_REST_DEPTH_MM}"/>
        {"".join(bodies)}
      </worldbody>
      <contact>{"".join(pairs)}</contact>
    </mujoco>"""


def gyration_mm(thing: Disc | Box) -> float:
    """The root mean square distance of an even slab from its centre."""
    return thing.radius_mm / math.sqrt(2 if isinstance(thing, Disc) else 3)


def _body(thing: Disc | Box, mass_g: float, rims: range, feet: str) -> str:
    geoms = (
        f'<geom name="rim{i}" size="{radius}" '
        + (f'fromto="{x0} {y0} 0 {x1} {y1} 0"/>' if x0 else 'type="sphere"/>')
        for i, (x0, y0, x1, y1, radius, _) in zip(rims, outline(thing), strict=True)
    )
    inertial = _inertial(mass_g, mass_g * gyration_mm(thing) ** 2)
    return f"<body>{_PLANAR}{inertial}{''.join(geoms)}{feet}</body>"


def _foot(name: str, y_mm: float, radius_mm: float, load_g: float, axle: str = "") -> str:
    mass_g = _FOOT_MASS * load_g
    return f"""
    <body name="{name}" pos="0 {y_mm} {radius_mm}">
      <joint name="{name}" type="slide" axis="0 0 1" armature="{load_g}"/>{axle}
      {_inertial(mass_g, mass_g * radius_mm**2 / 2)}
      <geom name="{name}" type="sphere" size="{radius_mm}"/>
    </body>"""


def _inertial(mass_g: float, inertia: float) -> str:
    return f'<inertial pos="0 0 0" mass="{mass_g}" diaginertia="{inertia} {inertia} {inertia}"/>'


def _floor_pair(foot: str, condim: int = 3) -> str:
    return f'<pair name="{foot}" geom1="floor" geom2="{foot}" condim="{condim}" {_FLOOR_CONTACT}/>'


def _rim_pair(one: str, other: str) -> str:
    return f'<pair geom1="{one}" geom2="{other}" {_RIM_CONTACT}/>'
