"""What touching does, and that the length of a move does not decide it."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from random_controllers import seeds
from scenes import EXACT, RADIUS, drive, placed
from simple_controllers import cruiser

from khepera.compute.lanes import LANES
from khepera.errors import KheperaError
from khepera.khc import load_controller, shipped_tasks
from sim import evaluate, load_task
from sim.conditions import ANY_ROBOT, Variation
from sim.engine import setup
from sim.simulation import Simulation
from sim.tasks.box_pushing import PAPER
from sim.world import Box, Disc, Polygon, Wall, World, polyline

DESK = World(900, 600)


def with_drawn(**ranges):
    return replace(EXACT, variation=Variation(**ranges))


def scrape(conditions):
    """Two seconds at 80 mm/s, from meeting a wall at 10 degrees: the swing and the way along."""
    simulation = placed(DESK, 100, 600 - RADIUS - 0.3, 10, conditions)
    drive(simulation, 10, 10, 20)
    block = simulation.block
    return np.degrees(np.arctan2(block.sin, block.cos)) - 10, block.x - 100


def test_contact_runs_from_gliding_to_sticking_and_swinging():
    swing, along = scrape(with_drawn(friction=(0, 0)))
    assert (swing[0], along[0]) == pytest.approx((0, 160 * math.cos(math.radians(10))), abs=0.1)
    # A body on two wheels in MuJoCo swings by 40 to 70 degrees, and gets 30 to 70 mm along.
    swing, along = scrape(with_drawn(friction=ANY_ROBOT.friction))
    assert swing.min() < 10 and along.max() > 150
    assert np.mean((swing > 40) & (along < 100)) > 0.4
    assert swing.max() <= 80 and along.min() < 70


def test_the_papers_contact_turns_nothing():
    assert scrape(replace(PAPER, turn_noise=0))[0] == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize(
    ("stall", "wheels", "turns"), [(0, (6, 10), True), (1, (6, 10), False), (1, (-10, 10), True)]
)
def test_stalled_wheels_steer_only_if_one_reverses(stall, wheels, turns):
    conditions = with_drawn(stall=(stall, stall), friction=(0, 0))
    simulation = placed(DESK, 900 - RADIUS - 0.3, 300, 0, conditions)
    assert (drive(simulation, *wheels, 5).heading_deg > 10) == turns


@pytest.mark.parametrize("name", shipped_tasks())
def test_a_quarter_of_the_step_moves_no_score(name, monkeypatch):
    task, controller = load_task(name), load_controller(f"builtin:{name}")
    trials = 1_500_000 // (task.steps * len(task.starts))
    whole = evaluate(controller, task, trials, threads=1).fitness[0]
    monkeypatch.setattr(
        setup, "LONGEST_MOVE", 0.25 * 1.25 * task.top_speed_mm_s * task.period_s / 35
    )
    assert Simulation(task).block.substeps[0] >= 4
    # The maze's scores count down from 0, and standing still scores -665.
    scale = 665 if name == "maze" else whole
    assert evaluate(controller, task, trials, threads=1).fitness[0] == pytest.approx(
        whole, abs=0.02 * scale
    )


@pytest.mark.parametrize(("latency_s", "lag_s"), [(0.25, 0), (0.03, 0.2), (0.17, 0.05)])
def test_latency_and_lag_are_those_of_a_delayed_exponential(latency_s, lag_s):
    late = with_drawn(latency_s=(latency_s,) * 2, motor_lag_s=(lag_s,) * 2)
    simulation = placed(DESK, 100, 300, 0, late)
    for step in range(1, 8):
        since_s = max(0.1 * step - latency_s, 0)
        behind_s = lag_s * (1 - math.exp(-since_s / lag_s)) if lag_s else 0
        assert drive(simulation, 10, 10, 1).x_mm == pytest.approx(
            100 + 80 * (since_s - behind_s), abs=0.06
        )


@pytest.mark.parametrize(
    ("patch", "y", "arrives"),
    [
        ("width_mm = 1, height_mm = 100", 300, True),
        ("width_mm = 1, height_mm = 100", 352, False),
        ("radius_mm = 3", 302, True),
        ("radius_mm = 3", 304, False),
    ],
)
def test_a_finish_line_cannot_be_jumped(tmp_path, patch, y, arrives):
    path = tmp_path / "line.toml"
    path.write_text(
        'duration_s = 4\nperiod_s = 0.5\nend_on = ["patch"]\n[fitness]\narrived = 1\nprogress = 0\n'
        f"[world]\nwidth_mm = 900\nheight_mm = 600\npatches = [{{ x = 200, y = 300, {patch} }}]\n"
        f"[[starts]]\nx = 100\ny = {y}\nheading_deg = 0\n"
    )
    task = replace(load_task(path), conditions=EXACT)
    scores = evaluate(cruiser(period_s=0.5), task, 1)
    assert (scores.fitness[0], scores.steps) == ((1, 3) if arrives else (0, 8))
    nearest = math.hypot(20, y - 300) / math.hypot(100, y - 300)  # it stops at 180 and 220
    assert scores.reports["progress"][0, 0] == pytest.approx(1 - nearest, abs=1e-3)


@pytest.mark.parametrize("corner", [(0, 0), (300, 300)], ids=["the room's", "of inner walls"])
@pytest.mark.parametrize("shift_mm", [0, 0.7, 1.3])
def test_a_start_just_clear_of_a_corner_is_taken(corner, shift_mm):
    x, y = np.add(corner, shift_mm * bool(corner[0]))
    walls = polyline([(x, 500), (x, y), (500, y)]) if x else (Wall(800, 500, 801, 500),)
    simulation = placed(replace(DESK, walls=walls), x + RADIUS + 2, y + RADIUS + 2, 45)
    drive(simulation, 1, 1, 1)
    assert not simulation.block.bumped.any()


@pytest.mark.parametrize(
    "things",
    [
        {"polygons": (Polygon([(100, 100), (800, 100), (450, 550)]),)},
        {"discs": (Box(450, 360, 200, 60),)},
        {"discs": (Box(200, 100, 100, 60),), "walls": (Wall(213, 0, 213, 200),)},
    ],
    ids=["inside a polygon", "on a box", "a box across a wall"],
)
def test_a_start_inside_something_is_refused(things):
    with pytest.raises(KheperaError, match="inside something"):
        placed(replace(DESK, **things), 450, 300)


def pushed(*things, y=300, steps=20, walls=()):
    simulation = placed(replace(DESK, discs=things, walls=walls), 100, y)
    return drive(simulation, 10, 10, steps), simulation.scene().discs


@pytest.mark.parametrize(("y", "sign"), [(300, 0), (325, -1), (275, 1)])
def test_a_box_turns_away_from_a_push_off_its_middle(y, sign):
    _, (box,) = pushed(Box(170, 300, 40, 80), y=y, steps=8)
    assert box.x > 180
    assert np.sign(round(box.heading_deg / 10)) == sign


@pytest.mark.parametrize(
    "first", [Disc(170, 300, 20, movable=True), Box(170, 300, 40, 60)], ids=["round", "square"]
)
def test_boxes_push_boxes_until_a_wall_stops_them(first):
    train = first, Box(230, 300, 40, 60), Box(290, 300, 40, 60)
    pose, boxes = pushed(*train)
    assert pose.x_mm == pytest.approx(260, abs=2)
    assert [box.x - pose.x_mm for box in boxes] == pytest.approx([55, 95, 135], abs=1.5)
    pose, boxes = pushed(*train, steps=40, walls=(Wall(400, 0, 400, 600),))
    assert [pose.x_mm, *(box.x for box in boxes)] == pytest.approx([245, 300, 340, 380], abs=3)


def test_a_box_that_is_pushed_into_a_wall_turns_flat_and_slides_along_it():
    simulation = placed(replace(DESK, discs=(Box(200, 550, 80, 60, 12),)), 120, 530, 12)
    drive(simulation, 10, 10, 20)
    (box,) = simulation.scene().discs
    assert box.x > 290
    assert (box.y, box.heading_deg) == pytest.approx((570, 0), abs=2)


def outline(thing):
    """Points round a body, a little inside it."""
    if isinstance(thing, Disc):
        return (
            thing.x
            + 1j * thing.y
            + (thing.radius_mm - 0.3) * np.exp(2j * np.pi * np.arange(90) / 90)
        )
    inner = thing._replace(width_mm=thing.width_mm - 3, height_mm=thing.height_mm - 3)
    corners = np.array([complex(*each) for each in inner.corners])
    return np.linspace(corners, np.roll(corners, 1), 60).ravel()


def holds(thing, points):
    local = points - complex(thing.x, thing.y)
    if isinstance(thing, Disc):
        return (np.abs(local) < thing.radius_mm).any()
    local *= np.exp(-1j * math.radians(thing.heading_deg))
    return (
        (abs(local.real) < thing.width_mm / 2 - 1) & (abs(local.imag) < thing.height_mm / 2 - 1)
    ).any()


@settings(max_examples=4)
@given(seeds)
def test_in_a_crowd_nothing_ends_up_inside_anything_and_no_lane_affects_another(seed):
    rng = np.random.default_rng(seed)
    things = (
        Box(170, 100, 30, 70, rng.uniform(0, 40)),
        Box(250, 90, 50, 25, rng.uniform(0, 180)),
        Disc(240, 170, 18, movable=True),
        Box(90, 190, 20, 20),
        Disc(160, 200, 10),
    )
    world = World(400, 240, (Wall(300, 0, 300, 240), Wall(300, 120, 280, 130)), things)
    conditions = with_drawn(friction=ANY_ROBOT.friction)
    crowd, alone = (placed(world, 70, 100, 0, conditions) for _ in range(2))
    for step in range(200):
        if step % 8 == 0:
            wheels = rng.integers(-4, 16, (2, LANES))
            crowd.block.left[:], crowd.block.right[:] = wheels
            alone.block.left[0], alone.block.right[0] = wheels[:, 0]
        crowd.move()
        alone.move()
    assert (crowd.scene(), crowd.pose()) == (alone.scene(), alone.pose())
    assert np.mean(np.abs(crowd.block.disc_x[1] - 250) > 1) > 0.1
    for lane in range(LANES):
        bodies = [*crowd.scene(lane).discs, Disc(*crowd.pose(lane)[:2], RADIUS)]
        for body in bodies:
            points = outline(body)
            assert (np.abs(points.real - 150) < 150).all() and (
                np.abs(points.imag - 120) < 120
            ).all()
            assert not holds(body, np.linspace(300 + 120j, 280 + 130j))
            assert not any(holds(other, points) for other in bodies if other is not body)
