"""TOML task files: what they build, what each term scores, and how they are refused."""

import math
import runpy
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import EXACT
from simple_controllers import cruiser

from khepera.errors import KheperaError
from khepera.models import KHEPERA1, KHEPERA4
from sim import Box, Disc, Lamp, Patch, Polygon, Sensors, Wall, evaluate, load_task
from sim.digest import digest
from sim.simulation import Simulation
from sim.taskfile.terms import TERMS

TESTS = Path(__file__).parents[1]
SAMPLE = TESTS / "samples" / "task-v1.toml"
FUZZ = runpy.run_path(str(TESTS / "fuzz" / "fuzz_world.py"))


@pytest.fixture
def edited(tmp_path):
    def write(old="", new=""):
        text = SAMPLE.read_text("utf-8")
        assert old in text
        path = tmp_path / "task.toml"
        path.write_text(text.replace(old, new, 1), "utf-8")
        return path

    return write


def test_every_key_of_the_sample_arrives():
    task = load_task(SAMPLE)
    assert (task.model, task.steps, task.period_s, task.top_speed) == (KHEPERA1, 100, 0.125, 12)
    assert task.sensors == Sensors((45, 10, -10, -45), "all", light_on_off=True, floor=True)
    assert (task.network, task.algorithm) == ("ctrnn:3", "cma")
    assert (task.population, task.generations, len(task.starts)) == (48, 7, 3)
    world = task.world
    assert (world.width_mm, world.height_mm, world.friction) == (1200, 500.5, 0.2)
    assert world.walls == (Wall(900, 0, 900, 200, 10), Wall(900, 200, 1200, 200, 10))
    assert world.discs == (Disc(300, 200, 23, movable=True), Disc(300, 400, 12.5))
    assert world.lamps == (Lamp(700, 200, 250, 40),)
    assert world.patches == (Patch(700, 200, 100, 80, 5),)


def test_a_given_model_replaces_the_files():
    assert load_task(SAMPLE, KHEPERA4).model == KHEPERA4


def test_starts_are_fixed_or_drawn_from_their_ranges():
    simulation = Simulation(load_task(SAMPLE))
    simulation.begin(1, range(30))
    poses = [simulation.pose(lane) for lane in range(30)]
    assert set(poses[::3]) == {(100, 200, 0)}
    x, y, heading = zip(*poses[1::3], *poses[2::3], strict=True)
    assert 50 <= min(x) < 80 and 120 < max(x) <= 150
    assert 27.5 < min(y) < 150 and 350 < max(y) < 473
    assert -30 <= min(heading) < -10 and 10 < max(heading) <= 30


def straight_run(tmp_path, duration_s, end_on="", box_y=300):
    """Every term, for a robot that goes along y = 250 from x = 150 at 80 mm/s, with no noise."""
    path = tmp_path / "all.toml"
    weights = "\n".join(f"{name} = {index - 3}" for index, name in enumerate(TERMS))
    path.write_text(f"""
        duration_s = {duration_s}
        end_on = [{end_on}]
        starts = [{{ x = 150, y = 250, heading_deg = 0 }}]
        [world]
        width_mm = 1000
        height_mm = 1000
        boxes = [{{ x = 308, y = {box_y}, radius_mm = 23 }}]
        lamps = [{{ x = 550, y = 550 }}]
        patches = [{{ x = 850, y = 650, radius_mm = 9 }}, {{ x = 450, y = 250, radius_mm = 40 }}]
        [fitness]
        {weights}""")
    task = replace(load_task(path), conditions=EXACT)
    simulation = Simulation(task, cruiser(period_s=0.1))
    ended = False
    while not ended:
        simulation.sense(), simulation.think(), simulation.move()
        ended = simulation.judge(live=1)
    return simulation.outcome()


def test_each_term_scores_what_its_name_says(tmp_path):
    terms = straight_run(tmp_path, 5, box_y=250)
    box_x = 550 + 35 + 23
    expected = {
        **{"forward": 1, "turning": 0, "touching": 0, "survived": 1, "on_black": 0.2},
        **{"explored": 0.05, "x_mm": 550, "y_mm": 250, "moved_mm": 400, "to_lamp_mm": 300},
        **{"to_patch_mm": 500, "to_box_mm": 58, "box_moved_mm": box_x - 308},
        "box_to_patch_mm": math.hypot(850 - box_x, 400),
        "arrived": 1,
        "progress": 1 - 500 / math.hypot(700, 400),
        "avoidance": 1 - terms["closeness"],
        "fitness": sum((index - 3) * terms[name] for index, name in enumerate(TERMS)),
    }
    assert 0.6 < terms.pop("closeness") < 0.9  # at the box for three quarters of the way
    assert terms == pytest.approx(expected, rel=0.005, abs=1e-4)


def test_a_wall_counts_as_touching(tmp_path):
    reached_s = (1000 - 35 - 150) / 80
    terms = straight_run(tmp_path, 20, box_y=900)
    assert terms["touching"] == pytest.approx(1 - reached_s / 20, abs=0.01)


def test_an_ending_cuts_the_episode_short(tmp_path):
    terms = straight_run(tmp_path, 20, '"bump", "patch"', box_y=900)
    assert 410 <= terms["x_mm"] <= 418
    assert terms["forward"] == pytest.approx(terms["survived"]) == pytest.approx(33 / 200)


def test_a_changed_weight_takes_effect(edited):
    robot = cruiser(KHEPERA1, period_s=0.125)
    before = evaluate(robot, load_task(edited()), 2, threads=1)
    after = evaluate(robot, load_task(edited("= -0.5", "= 2")), 2, threads=1)
    gain = 2.5 * before.reports["to_box_mm"].mean()
    assert after.fitness[0] == pytest.approx(before.fitness[0] + gain, rel=1e-4)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("duration_s", "duration", "`duration`.*Did you mean 'duration_s'"),
        ("radius_mm = 23", "raduis_mm = 23", r"`raduis_mm`.*boxes\[0\].*mean 'radius_mm'"),
        ("to_box_mm", "to_bx_mm", "`to_bx_mm`.*Did you mean 'to_box_mm'"),
        ("floor =", "flor =", "Did you mean 'floor'"),
        ("repeat", "repeats", "Did you mean 'repeat'"),
        ('"patch"', '"bumps"', "Did you mean 'bump'"),
        ('"all"', '"al"', "Did you mean 'all'"),
        ("khepera1", "kepera1", "Did you mean 'khepera1'"),
        ("version = 1", "version = 2", "newer khepera"),
        ("version = 1", "version =\xa01", r"line 1.*\\xa0"),
        ("duration_s = 12.5", "", "missing required field `duration_s`"),
        ("duration_s = 12.5", "duration_s = 0.01", "at least one period"),
        ("duration_s = 12.5", "duration_s = nan", "duration_s"),
        ("duration_s = 12.5", "duration_s = 999999", "steps must be between"),
        ("top_speed_mm_s = 96", "top_speed_mm_s = 5000", "top speed must be between"),
        ("[45,", "[nan,", "sensors.proximity"),
        ("width_mm = 1200", "width_mm = 1.2", "width_mm"),
        ("width_mm = 1200", "", "needs a width_mm and a height_mm, or a plan"),
        ("width_mm = 1200", 'plan = "gone.png"', "There is no plan .*gone.png"),
        ("x = 300, y = 400", "x = 3000, y = 400", r"cylinder at \(3000, 400\) is outside"),
        ("x = 100", "x = -1", "start at .* is outside"),
        ("[50, 150]", "[150, 50]", "lower first"),
        ("heading_deg = 0", "heading_deg = inf", "A start holds inf"),
        ("repeat = 2", "repeat = 10000", "over 10,000 starts"),
        (", height_mm = 80, radius_mm = 5", "", "a patch needs a radius_mm"),
        ("boxes =", "# ", "'to_box_mm' is about boxes, and there are none"),
        ("box_to_patch_mm = -1\nto_box_mm = -0.5", "forward = 0", "weight is not 0"),
        ("café", "\\u001b[2J", "summary"),
        pytest.param("[45,", "[" * 5000, "too deeply", id="nested"),
        pytest.param("version", "#" * 2**20, "larger than a task file can be", id="large"),
    ],
)
def test_a_mistake_is_named(edited, old, new, message):
    with pytest.raises(KheperaError, match=message) as refusal:
        load_task(edited(old, new))
    assert "task.toml" in str(refusal.value)


def test_a_start_inside_something_is_named(edited):
    with pytest.raises(KheperaError, match=r"Start 0 of .* inside something"):
        Simulation(load_task(edited("x = 100", "x = 290")))


def test_a_file_as_windows_saves_it(tmp_path):
    path, text = tmp_path / "TASK.TOML", SAMPLE.read_text("utf-8").replace("\n", "\r\n")
    path.write_bytes(text.encode("utf-8-sig"))
    assert digest(load_task(path)) == digest(load_task(SAMPLE))
    path.write_bytes(text.encode("utf-16"))
    with pytest.raises(KheperaError, match="save it as UTF-8"):
        load_task(path)


def test_a_name_that_is_no_task():
    with pytest.raises(KheperaError, match=r"ends in one of \.toml.*Did you mean 'maze'"):
        load_task("mase")
    with pytest.raises(KheperaError, match=r"Cannot read the task file .*gone\.toml"):
        load_task("gone.toml")


def test_new_overwrites_nothing(tmp_path, refused):
    path = tmp_path / "mine.toml"
    path.write_text("precious")
    assert "already exists" in refused("new", path)
    assert path.read_text() == "precious"
    assert "ends in .toml or .py" in refused("new", tmp_path / "mine.txt")
    assert "no folder" in refused("new", tmp_path / "gone" / "mine.toml")


def test_the_templates_suggestions_work_and_list_every_term(tmp_path, khepera):
    path = tmp_path / "mine.toml"
    khepera("new", path)
    text = path.read_text()
    assert all(name in text for name in TERMS)
    for key in "boxes", "lamps", "patches", "polygons", "reflectance":
        text = text.replace(f"# {key} =", f"{key} =")
    path.write_text(text)
    world = load_task(path).world
    assert (len(world.discs), len(world.lamps), len(world.patches)) == (2, 1, 1)
    assert (len(world.polygons), world.reflectance) == (1, 0.5)


@given(st.sampled_from(FUZZ["SEEDS"]), st.integers(0, 3000), st.binary(max_size=3))
def test_the_fuzzing_harness_holds_near_its_seeds(seed, place, patch):
    at = place % len(seed)
    FUZZ["check"](seed[:at] + patch + seed[at + len(patch) :])


THINGS = """duration_s = 1
fitness = { forward = 1 }
[world]
width_mm = 500
height_mm = 400
reflectance = 0.5
walls = [{ points = [[0, 10], [90, 10]], reflectance = 0.25 }]
polygons = [{ points = [[400, 0], [500, 0], [500, 80]], reflectance = 2 }]
cylinders = [{ x = 50, y = 350, radius_mm = 20, reflectance = 1.5 }]
boxes = [
    { x = 200, y = 300, width_mm = 50, height_mm = 30, heading_deg = 45, reflectance = 0.75 },
    { x = 300, y = 300, radius_mm = 23, reflectance = 3 },
]
"""


def test_polygons_rectangular_boxes_and_reflectances_arrive(tmp_path):
    (path := tmp_path / "things.toml").write_text(THINGS)
    world = load_task(path).world
    assert (world.reflectance, world.walls) == (0.5, (Wall(0, 10, 90, 10, 0, 0.25),))
    assert world.polygons == (Polygon(((400, 0), (500, 0), (500, 80)), 2),)
    round_box, cylinder = Disc(300, 300, 23, True, 3), Disc(50, 350, 20, False, 1.5)
    assert world.discs == (Box(200, 300, 50, 30, 45, 0.75), round_box, cylinder)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("height_mm = 30", "radius_mm = 30", r"is round, and takes no width_mm.*boxes\[0\]"),
        ("radius_mm = 23", "radius_mm = 23, heading_deg = 0", r"is round.*boxes\[1\]"),
        ("height_mm = 30, ", "", "needs a radius_mm, or a width_mm and a height_mm"),
        ("height_mm = 30", "height_mm = 3", r">= 10.*boxes\[0\].height_mm"),
        ("radius_mm = 20", "width_mm = 20", r"`width_mm`.*cylinders\[0\]"),
        (", [500, 80]", "", r"length >= 3.*polygons\[0\]"),
        ("[500, 80]", "[510, 80]", r"polygon's corner at \(510, 80\) is outside"),
        ("reflectance = 0.5", "reflectance = 50", r"<= 4.*world.reflectance"),
    ],
)
def test_a_mistake_in_them_is_named(tmp_path, old, new, message):
    (path := tmp_path / "things.toml").write_text(THINGS.replace(old, new))
    with pytest.raises(KheperaError, match=message):
        load_task(path)
