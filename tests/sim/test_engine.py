"""Motion and sensing, against geometry done the plain way."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from random_controllers import seeds
from scenes import EXACT, RADIUS, drive, placed, sensed

from khepera.compute.lanes import LANES
from khepera.infrared import curvature_loss, echo
from khepera.models import KHEPERA1, KHEPERA2
from sim.engine.setup import set_pace
from sim.task import Sensors
from sim.tasks.box_pushing import PAPER
from sim.world import Disc, Lamp, Patch, Wall, World, polyline


def from_walls(walls, x, y):
    start, end = np.array(walls)[:, None, :2], np.array(walls)[:, None, 2:4]
    points, run = np.stack([x, y], -1) - start, end - start
    along = ((points * run).sum(-1) / ((run * run).sum(-1) + 1e-9)).clip(0, 1)
    distances = np.linalg.norm(points - along[..., None] * run, axis=-1)
    return (distances - np.array(walls)[:, 4:5] / 2).min(axis=0)


def test_a_differential_drive_follows_its_circle():
    pose = drive(placed(World(2000, 2000), 1000, 1000), 4, 8, 20)
    base = KHEPERA2.wheel_base_mm
    turn, radius = (8 - 4) * 8 * 2 / base, base / 2 * (8 + 4) / (8 - 4)
    expected = 1000 + radius * math.sin(turn), 1000 + radius * (1 - math.cos(turn))
    assert pose == pytest.approx((*expected, math.degrees(turn)), abs=0.05)


@settings(max_examples=12)
@given(seeds)
def test_nothing_tunnels_or_ends_up_inside_anything(seed):
    rng = np.random.default_rng(seed)
    # A jagged fence with no thickness, some thick walls and posts, and three discs.
    fence = polyline((400 + rng.uniform(-25, 25), y) for y in np.linspace(0, 400, 15))
    clutter = [
        Wall(*(at := rng.uniform((0, 300), (350, 400))), *(at + rng.uniform(0, 40, 2)), thickness)
        for thickness in (0, 5, 30)
    ]
    discs = Disc(300, 100, 20, True), Disc(300, 200, 8, True), Disc(60, 200, 12)
    world = World(800, 400, (*fence, *clutter), discs, friction=rng.uniform(0, 1))
    walls = (*world.walls, *polyline([(0, 0), (800, 0), (800, 400), (0, 400), (0, 0)]))
    simulation = placed(world, 200, 120)
    set_pace(simulation.block, simulation.task, 0.1, 127)
    block = simulation.block
    for step in range(150):
        if step % 3 == 0:
            block.left[:], block.right[:] = rng.integers(-40, 128, (2, LANES))
        simulation.move()
        bodies = [(block.x, block.y, RADIUS)]
        bodies += [(block.disc_x[k], block.disc_y[k], d.radius_mm) for k, d in enumerate(discs)]
        for i, (x, y, radius) in enumerate(bodies):
            assert (x < 425).all()
            assert (from_walls(walls, x, y) > radius - 0.01).all()
            for other_x, other_y, other_radius in bodies[:i]:
                assert (np.hypot(x - other_x, y - other_y) > radius + other_radius - 0.01).all()
    assert (block.disc_x[0] != 300).any()
    assert (block.disc_x[2] == 60).all()


def test_a_box_is_pushed_ahead_and_stops_at_a_wall():
    simulation = placed(World(400, 300, discs=(Disc(200, 150, 20, True),)), 100, 150)
    pose = drive(simulation, 10, 10, 60)
    assert simulation.scene().discs[0].x == pytest.approx(380, abs=8)
    assert simulation.scene().discs[0].x - pose.x_mm == pytest.approx(RADIUS + 20, abs=8)


@pytest.mark.parametrize(("bump_mm", "slides"), [(0, True), (18, False)])
def test_a_box_slides_along_a_smooth_wall_and_catches_on_a_rough_one(bump_mm, slides):
    wall = polyline([(0, 200), (300, 200), (302, 200 - bump_mm), (304, 200), (900, 200)])
    simulation = placed(World(900, 300, wall, (Disc(255, 179, 20, True),)), 200, 160)
    simulation.block.set(sin=0.2, cos=0.98)
    drive(simulation, 10, 10, 25)
    assert (simulation.scene().discs[0].x > 330) == slides


@pytest.mark.parametrize("inner", [False, True])
@pytest.mark.parametrize("gap_mm", [3, 10, 25])
def test_proximity_follows_the_profile(inner, gap_mm):
    world = World(900, 600, (Wall(500, 0, 500, 600),)) if inner else World(500, 600)
    simulation = placed(world, 500 - RADIUS - gap_mm, 300)
    sensor = simulation.task.robot_profile.proximity[2]
    distance = gap_mm + RADIUS - simulation.block.place_x[2]
    signal = sensor.gain * echo(distance, simulation.block.own_cos[2], sensor.falloff_mm)
    expected = min(sensor.offset + max(signal - sensor.threshold, 0), 1020)
    readings = sensed(simulation)
    assert readings[2] == pytest.approx(expected, rel=0.03, abs=4)
    assert readings[6] == pytest.approx(simulation.task.robot_profile.proximity[6].offset, abs=4)
    assert (simulation.fields["proximity"] % 4 == 0).all()


def test_a_cylinder_returns_less_than_a_wall():
    simulation = placed(World(900, 600, discs=(Disc(0, 0, 12),)), 300, 300)
    block, sensor = simulation.block, simulation.task.robot_profile.proximity[2]
    ahead = np.array([block.own_cos[2], block.own_sin[2]]) * (8 + 12)
    block.set(
        disc_x=[300 + block.place_x[2] + ahead[0]], disc_y=[300 + block.place_y[2] + ahead[1]]
    )
    signal = sensor.gain * echo(8, 1, sensor.falloff_mm) * curvature_loss(8, 12)
    expected = sensor.offset + signal - sensor.threshold
    assert sensed(simulation)[2] == pytest.approx(expected, abs=4)


# The front sensor is 24.5 mm ahead of the centre, and its test points add up to these.
@pytest.mark.parametrize(
    ("gap_mm", "reading"), [(70, 3), (50, 40), (42, 160), (35, 280), (22, 1023)]
)
def test_the_papers_sensor_counts_its_test_points(gap_mm, reading):
    quiet = replace(PAPER, proximity_noise=0)
    simulation = placed(World(500, 600), 500 - 24.5 - gap_mm, 300, 0, quiet, model=KHEPERA1)
    assert sensed(simulation)[2] == pytest.approx(reading, abs=1)


def test_light_is_seen_from_its_own_side_and_fades():
    world, sensors = World(2000, 600, lamps=(Lamp(1000, 300),)), Sensors(light="all")
    near, far = (sensed(placed(world, x, 300, sensors=sensors), "light") for x in (850, 500))
    assert near[2] < far[2] < far[6] == near[6] == 500


@pytest.mark.parametrize(
    ("x", "y", "black"), [(100, 100, True), (125, 100, True), (131, 100, False), (128, 128, False)]
)
def test_the_floor_sensor_sees_a_rounded_patch(x, y, black):
    world = World(400, 400, patches=(Patch(100, 100, 40, 40, 10),))
    simulation = placed(world, x, y, sensors=Sensors(floor=True))
    assert sensed(simulation, "floor")[0] == (100 if black else 900)


def test_noise_has_its_stated_size_and_is_independent():
    simulation = placed(World(9000, 9000), 100, 4500, conditions=replace(EXACT, wheel_noise=0.1))
    block, moves = simulation.block, []
    for _ in range(300):
        block.set(x=100, y=4500, cos=1, sin=0)
        drive(simulation, 10, 10, 1)
        moves.append(block.x - 100)
    assert np.mean(moves) == pytest.approx(8, abs=0.02)
    assert np.std(moves) == pytest.approx(0.8 / math.sqrt(3 * 2), rel=0.03)
    assert abs(np.corrcoef(np.ravel(moves[1:]), np.ravel(moves[:-1]))[0, 1]) < 0.04
    assert np.abs(np.corrcoef(np.transpose(moves)) - np.eye(LANES)).max() < 0.25
