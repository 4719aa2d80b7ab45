"""The second world's physics and sensors, against hand calculation and published figures."""

import math
from dataclasses import replace

import msgspec
import numpy as np
import pytest

pytest.importorskip("mujoco")

from hardware.calibration.sam import read_sam
from khepera.errors import KheperaError
from khepera.models import EPUCK, KHEPERA1, KHEPERA2, KHEPERA3, KHEPERA4, MODELS
from sim import Box, Disc, Lamp, Patch, Polygon, Task, Wall, World, polyline
from sim.conditions import NOMINAL
from sim.second_world import MujocoSimulation
from sim.second_world.physics import Mechanics

MIDDLING = Mechanics(0.4, 0.8, 0.4, 0.03, 1.2)


def placed(x=500, y=500, heading_deg=0, model=KHEPERA2, **things):
    start = {"x": x, "y": y, "heading_deg": heading_deg}
    world = World(1000, 1000, **things)
    task = Task(world=world, starts=[start], steps=100, conditions=NOMINAL, model=model)
    simulation = MujocoSimulation(task)
    simulation.physics.begin(MIDDLING)
    return simulation


def drive(simulation, left, right, seconds):
    simulation.block.left[0], simulation.block.right[0] = left, right
    for _ in range(round(seconds / 0.1)):
        simulation.move()
    return simulation.pose()


def mean(simulation, sense):
    readings = []
    for _ in range(200):
        simulation.sense()
        readings.append(simulation.fields[sense][:, 0].copy())
    return np.mean(readings, axis=0)


def lit(simulation):
    """A Khepera IV's front sensor, from 0 in the dark to 1."""
    return 1 - mean(simulation, "light")[3] / 1023


@pytest.mark.parametrize("model", [KHEPERA1, KHEPERA2, KHEPERA3, KHEPERA4, EPUCK])
def test_an_arc_is_the_one_that_the_wheels_describe(model):
    simulation = placed(model=model)
    drive(simulation, 40 / model.speed_unit_mm_s, 80 / model.speed_unit_mm_s, 1)
    x, y, heading_deg = drive(simulation, 0, 0, 1)
    turn = 40 / model.wheel_base_mm
    assert heading_deg == pytest.approx(math.degrees(turn), abs=0.3)
    end = 500 + 60 / turn * math.sin(turn), 500 + 60 / turn * (1 - math.cos(turn))
    assert (x, y) == pytest.approx(end, abs=0.6)


def test_latency_may_span_steps_and_lag_adds_to_it():
    simulation = placed()
    simulation.block.latency[0], simulation.block.motor_lag[0] = 0.23, 0.1
    assert drive(simulation, 10, 10, 0.2).x_mm == pytest.approx(500, abs=0.01)
    assert drive(simulation, 10, 10, 1.8).x_mm == pytest.approx(500 + 80 * (2 - 0.33), abs=0.6)


def test_a_wall_met_at_a_slant_swings_the_nose_in():
    """An independent MuJoCo model swung by 40 to 70 degrees, and got 30 to 70 mm along."""
    simulation, poses = placed(y=35.1, heading_deg=-10), []
    for episode in range(9):
        simulation.begin(0, [episode])
        poses.append(drive(simulation, 10, 10, 2))
    x, y, heading_deg = np.median(poses, axis=0)
    assert 30 < x - 500 < 70
    assert 40 < -10 - heading_deg < 70
    assert y == pytest.approx(35, abs=0.1)
    assert simulation.block.bumped[0]
    assert np.ptp(poses, axis=0)[0] > 20  # each episode has its own friction and motors


@pytest.mark.parametrize(("strength", "rolled_mm"), [(0.5, 0), (3, 160 - 14)])
def test_at_a_wall_weak_motors_stall_and_strong_ones_spin(strength, rolled_mm):
    """To spin, a loop must fall 0.8 g / 2 x 0.03 s x 0.12 s = 14 mm behind."""
    simulation = placed(x=964.9)
    simulation.physics.begin(MIDDLING._replace(strength=strength))
    drive(simulation, 10, 10, 2)
    assert simulation.physics.rolled_mm == pytest.approx((rolled_mm, rolled_mm), abs=5)


@pytest.mark.parametrize(
    "things",
    [
        {"walls": [Wall(700, 300, 700, 700)]},
        {"walls": [Wall(705, 500, 705, 500, 10)]},
        {"walls": polyline((700, y) for y in np.linspace(0, 1000, 2001))},
        {"discs": [Disc(720, 500, 20)]},
        {"polygons": [Polygon(((600, 300), (800, 500), (600, 700), (700, 600), (700, 400)))]},
    ],
)
def test_fixed_things_stop_the_robot_at_top_speed(things):
    simulation = placed(**things)
    assert drive(simulation, 127, 127, 0.5).x_mm == pytest.approx(665, abs=1)
    assert simulation.block.bumped[0]


def test_boxes_push_boxes_up_to_a_wall_and_that_is_no_bump():
    simulation = placed(x=700, discs=[Disc(780, 500, 20, True), Box(880, 500, 40, 40)])
    assert drive(simulation, 10, 10, 3).x_mm == pytest.approx(1000 - 40 - 40 - 35, abs=0.5)
    assert [each.x for each in simulation.scene().discs] == pytest.approx([940, 980], abs=0.5)
    assert not simulation.block.bumped[0]


def test_a_box_that_is_pushed_off_centre_turns():
    simulation = placed(discs=[Box(610, 530, 40, 100)])
    drive(simulation, 10, 10, 1.5)
    assert simulation.scene().discs[0].heading_deg > 20


def test_it_follows_a_hook_that_moves_things_and_resizes_the_room():
    simulation = placed(discs=[Disc(100, 100, 20, True)])
    block = simulation.block
    drive(simulation, 10, 10, 0.5)
    block.x[0], block.y[0], block.cos[0], block.sin[0] = 200, 200, 0, 1
    block.disc_x[0, 0], block.disc_y[0, 0], block.disc_radius[0, 0] = 200, 280, 30
    block.height[0] = 340
    assert drive(simulation, 10, 10, 2) == pytest.approx((200, 340 - 60 - 35, 90), abs=1)
    block.x[0] = math.nan
    with pytest.raises(KheperaError, match="hooks"):
        simulation.move()


@pytest.mark.parametrize(
    ("model", "sensor", "gap_mm", "above_idle"),
    [
        (KHEPERA1, 2, 25, 400 - 3),
        (KHEPERA2, 2, 20, 274 - 68),
        (KHEPERA2, 2, 100, 0),
        (KHEPERA3, 3, 36, 841 - 11),
        (KHEPERA4, 3, 60, 400 - 120),
        (EPUCK, 0, 15, 601 - 67),
    ],
)
def test_a_sensor_that_faces_a_wall_reads_its_table(model, sensor, gap_mm, above_idle):
    bearing_deg = (model.bearings_deg or model.mounts_deg)[sensor]
    ahead_mm = model.radius_mm * math.cos(math.radians(model.mounts_deg[sensor] - bearing_deg))
    simulation = placed(1000 - ahead_mm - gap_mm, 500, -bearing_deg, model)
    echo = mean(simulation, "proximity")[sensor] - model.proximity.offset
    assert echo == pytest.approx(above_idle, rel=0.03, abs=2)


def test_a_model_from_outside_reads_the_curve_that_it_states(monkeypatch):
    sensor = msgspec.structs.replace(KHEPERA4.proximity, offset=20, gain=5000, falloff_mm=30)
    model = replace(KHEPERA4, name="other", radius_mm=50, proximity=sensor)
    monkeypatch.setitem(MODELS, model.name, model)
    reading = mean(placed(x=910, model=model), "proximity")[3]
    assert reading == pytest.approx(20 + 100 * 5000 / (40**2 + 30**2), rel=0.03)


def test_readings_go_by_what_is_in_view():
    def front(**things):
        return mean(placed(**things), "proximity")[2:4]

    wall = Wall(555, 0, 555, 1000)
    post = front(walls=[Wall(555, 510, 555, 510, 8)])
    assert post[0] > 80
    assert post == pytest.approx(front(discs=[Disc(555, 510, 4)]))
    assert front(walls=[wall]) == pytest.approx(front(walls=[wall], discs=[Disc(560, 500, 4)]))
    half = front(walls=[wall._replace(reflectance=0.5)])
    assert half - 40 == pytest.approx((front(walls=[wall]) - 40) / 2, rel=0.03)
    assert front(walls=[wall]) == pytest.approx(front(discs=[Box(575, 500, 40, 66)]), rel=0.01)


def test_a_sensor_that_is_pressed_on_a_thin_wall_is_saturated():
    simulation = placed(model=KHEPERA4, walls=[Wall(600, 0, 600, 1000)])
    drive(simulation, 200, 200, 1)
    assert mean(simulation, "proximity")[3] == 1023


def test_light_has_the_recorded_lobe_and_fall_off():
    def seen(gap_mm, angle_deg, reach_mm=110):
        lamp = Lamp(500 + 70.4 + gap_mm, 500, reach_mm)
        return lit(placed(heading_deg=angle_deg, model=KHEPERA4, lamps=[lamp]))

    assert seen(100, 0) > 0.98
    assert seen(220, 0) == pytest.approx(0.25, abs=0.01)
    assert 0.44 < seen(100, 47) < 0.58
    assert seen(100, 90) < 0.16  # only what bounces
    assert seen(100, 0, reach_mm=0) < 0.01


@pytest.mark.parametrize(
    "things",
    [
        {"walls": [Wall(700, 400, 700, 600)]},
        {"discs": [Disc(700, 500, 20)]},
        {"discs": [Box(700, 500, 20, 20)]},
        {"polygons": [Polygon(((700, 450), (750, 500), (700, 550)))]},
    ],
)
def test_things_shade_a_lamp_but_not_a_long_bar_and_the_room_shades_nothing(things):
    beyond = Lamp(1020, 500, 2000)
    assert lit(placed(model=KHEPERA4, lamps=[beyond])) > 0.98
    assert lit(placed(model=KHEPERA4, lamps=[beyond], **things)) < 0.16
    assert lit(placed(model=KHEPERA4, lamps=[beyond._replace(length_mm=1000)], **things)) > 0.4


def test_floor_sensors_see_patches_where_they_sit():
    """An e-puck's are 30 mm ahead, and 10 mm apart from left to right."""
    patches = [Patch(530, 510, radius_mm=4), Patch(530, 485, 4, 12)]
    floor = mean(placed(model=EPUCK, patches=patches), "floor")
    assert floor == pytest.approx([300, 1000, 300], abs=6)


@pytest.mark.parametrize(
    ("name", "centre_mm", "radius_mm", "within"),
    [("wall", 1000, 0, 0.085), ("round", 500, 27, 0.07), ("small", 500, 12.5, 0.11)],
)
def test_a_typical_khepera1_is_near_the_recorded_one(
    outside_data, name, centre_mm, radius_mm, within
):
    table = read_sam(outside_data / "khepera1-ir" / f"{name}.sam")
    simulation = placed(100, model=KHEPERA1, discs=[Disc(500, 500, radius_mm)] * bool(radius_mm))
    block, errors = simulation.block, []
    for gap_mm, rows in zip(table.gaps_mm, table.readings, strict=True):
        for angle, recorded in zip(np.radians(table.directions_deg), rows, strict=True):
            block.x[0] = centre_mm - radius_mm - gap_mm - 27.5
            block.cos[0], block.sin[0] = math.cos(angle), -math.sin(angle)
            simulation.sense()
            errors.append(simulation.fields["proximity"][:, 0] - recorded)
    assert np.sqrt(np.mean(np.square(errors))) < within * 1023
