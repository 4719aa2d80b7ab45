"""Random starts fall only where the robot is meant to be."""

import re

import numpy as np
import pytest
from PIL import Image, ImageDraw

from khepera.errors import KheperaError
from khepera.models import KHEPERA1
from sim import Task, World, load_task, polyline, read_plan, scatter
from sim.simulation import Simulation

CUT_OUT = [[600, 1000], [600, 600], [1000, 600]]
DIVIDE = [[500, 0], [500, 1000]]


def square(low, high):
    return [[low, low], [high, low], [high, high], [low, high], [low, low]]


def starts(task):
    simulation, places = Simulation(task), []
    for seed in range(10):
        simulation.begin(seed, range(32))
        places += zip(simulation.block.x.tolist(), simulation.block.y.tolist(), strict=True)
    return np.transpose(places)


@pytest.fixture
def walled(tmp_path):
    def load(*lines, world="", top="", model=None):
        walls = ", ".join(f"{{ points = {line} }}" for line in lines)
        (tmp_path / "task.toml").write_text(
            f"duration_s = 1\nfitness.forward = 1\n{top}\n[world]\nwidth_mm = 1000\n"
            f"height_mm = 1000\nwalls = [{walls}]\n{world}"
        )
        return load_task(tmp_path / "task.toml", model)

    return load


@pytest.fixture
def drawn(tmp_path):
    def save(*lines):
        image = Image.new("1", (500, 500), 1)
        for line in lines:
            ImageDraw.Draw(image).line([(x / 2, 500 - y / 2) for x, y in line], 0, 3)
        image.save(tmp_path / "plan.png")
        return tmp_path / "plan.png"

    return save


def anywhere(e):
    scatter(e, 0, e.width, 0, e.height, 1)


def in_python(world):
    return Task(world=world, steps=1, start=anywhere)


@pytest.mark.parametrize("margin", [100, 230])
def test_a_plans_margin_is_left_out(drawn, margin):
    path = drawn(square(margin, 1000 - margin))
    for task, gap_mm in (load_task(path), 5), (in_python(read_plan(path)), 1):
        places = starts(task) - margin
        assert 35 + gap_mm < places.min() < 43 + gap_mm
        assert places.max() < 1000 - 2 * margin - 35


def test_a_narrow_maze_is_preferred_to_the_page_round_it(drawn):
    tee = [450, 100], [550, 100], [550, 800], [900, 800], [900, 900], [100, 900], [100, 800]
    x, y = starts(load_task(drawn([*tee, [450, 800], [450, 100]])))
    assert ((abs(x - 500) < 50) | (abs(y - 850) < 50)).all()
    assert y.min() < 200 and x.min() < 200


def test_a_room_that_is_drawn_up_to_the_edge_is_preferred_to_its_large_cut_out(drawn):
    outline = [[1, 1], [999, 1], [999, 350], [350, 350], [350, 999], [1, 999], [1, 1]]
    assert (starts(load_task(drawn(outline))) < 350).any(axis=0).all()


def test_a_cut_out_is_left_out_however_it_is_written(drawn, walled):
    framed = drawn(square(2, 998), CUT_OUT)
    for task in walled(CUT_OUT), load_task(framed), in_python(World(1000, 1000, polyline(CUT_OUT))):
        x, y = starts(task)
        assert not ((x > 600) & (y > 600)).any()
        assert x.max() > 900 and y.max() > 900


@pytest.mark.parametrize("corners", [[(400, 650)], [(100, 350), (650, 900)]])
def test_hollow_obstacles_are_left_out(drawn, walled, corners):
    outlines = [square(*each) for each in corners]
    for task in walled(*outlines), load_task(drawn(*outlines)):
        places = starts(task)
        assert not any(((low < places) & (places < high)).all(0).any() for low, high in corners)


def test_a_gap_seals_if_the_robot_cannot_pass(walled):
    doorway = [[600, 1000], [600, 600], [700, 600]], [[762, 600], [1000, 600]]
    assert not (starts(walled(*doorway)) > 600).all(axis=0).any()  # a II is 70 mm wide
    assert (starts(walled(*doorway, model=KHEPERA1)) > 600).all(axis=0).any()  # a I is 55


def test_a_range_is_cut_to_the_room_unless_it_lies_wholly_outside(walled):
    x, y = starts(walled(CUT_OUT, top="starts = [{ x = [700, 900] }]"))
    assert x.min() >= 700 and y.max() < 600
    assert starts(walled(CUT_OUT, top="starts = [{ x = [700, 900], y = [700, 900] }]")).min() >= 700


@pytest.mark.parametrize(
    "line",
    [DIVIDE, square(130, 870), [[120, 1000], [120, 120], [1000, 120]]],
    ids=["two rooms", "track or margin", "corridor or margin"],
)
def test_what_is_ambiguous_asks_and_the_answer_settles_it(walled, line):
    task = walled(line)  # the file itself opens
    with pytest.raises(KheperaError, match=r"2 parts.*Which is it to start in") as question:
        Simulation(task)
    answer = "start_in = [{}]".format(re.search(r"\[\d+, \d+\]", str(question.value))[0])
    x, y = starts(walled(line, world=answer))
    outer = x < 500 if line == DIVIDE else (np.minimum(x, y) < 130) | (np.maximum(x, y) > 870)
    assert outer.all()


@pytest.mark.parametrize(
    "lines",
    [
        [square(300, 700)],
        [square(350, 650), [[495, 500], [505, 500]]],
        [square(250, 750), [[20, 980], [300, 980]], [[800, 20], [980, 20]]],
    ],
    ids=["middling", "small but furnished", "with captions"],
)
def test_an_outline_that_may_be_a_room_or_an_obstacle_asks(drawn, lines):
    with pytest.raises(KheperaError, match=r'plan = "plan\.png"'):
        Simulation(load_task(drawn(*lines)))


@pytest.mark.parametrize(
    "hint",
    [
        {"world": "start_in = [[900, 100]]"},
        {"world": "patches = [{ x = 800, y = 800, radius_mm = 50 }]"},
        {"world": "boxes = [{ x = 800, y = 800, radius_mm = 20 }]"},
        {"top": "starts = [{ x = 700, y = 100 }, { repeat = 7 }]"},
        {"top": "starts = [{ x = [500, 1000] }]"},
    ],
    ids=["start_in", "patch", "box", "fixed start", "range"],
)
def test_the_rest_of_the_task_can_tell_two_rooms_apart(walled, hint):
    assert starts(walled(DIVIDE, **hint))[0].min() > 500


def test_several_rooms_can_be_meant(walled):
    x, _ = starts(walled(DIVIDE, world="start_in = [[100, 100], [900, 100]]"))
    assert 0.4 < np.mean(x < 500) < 0.6


def test_a_point_that_is_no_floor_is_refused(walled):
    for point in [500, 500], [5000, 100]:
        with pytest.raises(KheperaError, match="does not fit"):
            Simulation(walled(DIVIDE, world=f"start_in = [{point}]"))
    with pytest.raises(KheperaError, match="list of points"):
        World(100, 100, start_in=(50, 50))


def test_walls_that_leave_no_room_are_blamed_and_not_the_start(walled):
    with pytest.raises(KheperaError, match="no room for a khepera2"):
        Simulation(walled(*([[x, 0], [x, 1000]] for x in range(50, 1000, 50))))
