"""Each hardware fact beside a literal from its source, which our tables had no part in.

The sources are K-Team's manuals and toolbox, and two programs built with its toolchain.
"""

import math

import pytest
from mock_robots import mock_robot, substitute, wait

from hardware.onboard.m68k import bios
from khepera.models import MODELS
from khepera.profile import nominal_profile
from khepera.robot import Sense
from sim.robot import SimulatedRobot
from sim.task import Task
from sim.world import Disc, Patch, World

# Where each sensor of the ring is, in the order of the `N` reply.
RINGS = {
    "khepera1": "left, left-front, front-left, front-right, right-front, right, back-right, "
    "back-left",
    "khepera3": "back-left, left, left-front, front-left, front-right, right-front, right, "
    "back-right, back",
    "khepera4": "back-left, left, left-front, front, right-front, right, back-right, back",
}
RINGS["epuck"] = (
    "front-right, right-front, right, back-right, back-left, left, left-front, front-left"
)
RINGS["khepera2"] = RINGS["khepera1"]
DIRECTIONS_DEG = {
    "front": (-1, 1),
    "front-left": (5, 25),
    "left-front": (40, 55),
    "left": (55, 95),
    "back-left": (120, 175),
    "back": (179, 181),
    "front-right": (-25, -5),
    "right-front": (-55, -40),
    "right": (-95, -55),
    "back-right": (-175, -120),
}


def alone_with(model, **things):
    world = World(1000, 1000, **things)
    starts = [{"x": 500, "y": 500, "heading_deg": 0}]
    return SimulatedRobot(Task(world=world, starts=starts, steps=1, model=model).under("nominal"))


@pytest.mark.parametrize("name", RINGS)
def test_a_post_shows_on_the_sensor_that_the_manual_puts_there(name):
    model = MODELS[name]
    for index, place in enumerate(RINGS[name].split(", ")):
        low, high = DIRECTIONS_DEG[place]
        assert low < model.mounts_deg[index] < high
        assert low < nominal_profile(model).proximity[index].bearing_deg < high
        angle, away = math.radians(model.mounts_deg[index]), model.radius_mm + 20
        post = Disc(500 + away * math.cos(angle), 500 + away * math.sin(angle), 6)
        readings = alone_with(model, discs=(post,)).read({Sense.PROXIMITY}).proximity
        assert readings[index] == max(readings)


@pytest.mark.parametrize(
    ("name", "on_the_left"), [("khepera3", (False, True)), ("khepera4", (True, True, False, False))]
)
def test_the_ground_sensors_are_in_the_manuals_order(name, on_the_left):
    robot = alone_with(MODELS[name], patches=(Patch(500, 600, 400, 199),))
    assert tuple(each < 500 for each in robot.read({Sense.FLOOR}).floor) == on_the_left


@pytest.mark.parametrize(
    ("name", "speed_mm_s", "count_mm", "wheel_base_mm", "across_mm", "fastest", "highest"),
    [
        ("khepera1", 8, 0.08, (52, 53), 55, 127, 1023),
        ("khepera2", 8, 0.08, (52, 53), 70, 127, 1020),
        ("khepera3", 1 / 218.72, 0.031, (88.41, 88.41), 128, 43000, 4095),
        ("khepera4", 0.678181, 1 / 147.453, (105.4, 105.4), 140.8, 1200, 1023),
        ("epuck", 0.128, 0.128, (53, 53), 70, 1000, 4095),
    ],
)
def test_units_and_sizes(name, speed_mm_s, count_mm, wheel_base_mm, across_mm, fastest, highest):
    model = MODELS[name]
    assert (model.speed_unit_mm_s, model.count_mm) == pytest.approx((speed_mm_s, count_mm))
    assert wheel_base_mm[0] <= model.wheel_base_mm <= wheel_base_mm[1]
    assert (2 * model.radius_mm, model.max_speed, model.full_scale) == (across_mm, fastest, highest)


@pytest.mark.parametrize(
    ("options", "counts_a_turn", "wheel_mm"),
    [("khepera3", 4198, 41), ("khepera3&old_firmware=true", 2764, 41), ("khepera4", 19456, 42)],
)
def test_one_turn_of_a_wheel_is_its_circumference(options, counts_a_turn, wheel_mm):
    with mock_robot(f"model={options}") as robot:
        robot.counters()
        wait(robot, 2)
        substitute(robot, b"R", b"r,%d,0\r\n" % counts_a_turn)
        travel_mm = robot.counters()[0] * robot.model.count_mm
    assert travel_mm == pytest.approx(math.pi * wheel_mm, rel=0.011)


def test_the_bios_calls():
    assert {call.name.lower(): call.value for call in bios.Call} == {
        "tim_suspend_task": 0x13,
        "tim_get_ticcount": 0x17,
        "mot_reset": 0x30,
        "mot_config_speed_1m": 0x31,
        "mot_new_speed_2m": 0x39,
        "sens_reset": 0x40,
        "sens_get_ambient_value": 0x42,
        "sens_get_pointer": 0x43,
        "sens_get_ana_value": 0x44,
        "var_reset": 0x60,
        "ser_take": 0x71,
        "ser_release": 0x72,
        "ser_send": 0x74,
        "str_reset": 0x80,
    }
    assert (bios.TRAP, bios.COM_TRAP) == (0x4E40, 6)
    assert (bios.LOAD_ADDRESS, bios.HEAP_END, bios.RAM_END) == (0x108000, 0x138000, 0x140000)
