"""The second world as users meet it: `evaluate`, and the mock on its wire."""

import json
import math
import subprocess
import sys
from dataclasses import replace

import msgspec
import numpy as np
import pytest
from mock_robots import mock_robot, wait

pytest.importorskip("mujoco")

import sim
from khepera.cli import execute
from khepera.controller import Kind, Node
from khepera.errors import KheperaError
from khepera.khc import load_controller, save_controller
from khepera.models import KHEPERA2
from khepera.profile import nominal_profile
from sim.conditions import NOMINAL
from sim.second_world import Comparison, compare, default_trials, evaluate
from sim.second_world.episodes import Episodes
from sim.tasks import task_for


def straight_ahead(task):
    return task.controller([Node(Kind.LINEAR, (), bias=1)], [len(task.inputs)] * 2)


def evaluated(capsys, *options):
    execute(["evaluate", "builtin:box-pushing", "--trials", "1", *options])
    return capsys.readouterr().out


def test_evaluate_gives_the_plain_keys_and_the_simulators_figures(capsys):
    plain = json.loads(evaluated(capsys, "--json"))
    both = json.loads(evaluated(capsys, "--json", "--engine", "mujoco"))
    assert plain.keys() <= both.keys()
    assert both["home"]["by_start"] == pytest.approx(plain["by_start"])
    assert both["by_start"] != both["home"]["by_start"]
    assert both["kept"] == pytest.approx(both["fitness"] / plain["fitness"])
    assert both["steps"] == 9 * 100


def test_paper_conditions_are_refused_if_named_and_else_replaced(capsys, tmp_path):
    task, path = sim.load_task("box-pushing", conditions="paper"), tmp_path / "paper.khc"
    save_controller(straight_ahead(task), path)
    command = ["evaluate", str(path), "--engine", "mujoco", "--trials", "1"]
    with pytest.raises(KheperaError, match="varied or nominal"):
        execute([*command, "--conditions", "paper"])
    execute(command)
    out, err = capsys.readouterr()
    assert "in MuJoCo, varied conditions" in out
    assert "no paper conditions" in err


def test_without_mujoco_it_says_what_to_install():
    hidden = "import sys; sys.modules['mujoco'] = None; from khepera.cli import main; main()"
    command = [sys.executable, "-c", hidden, "evaluate", "builtin:avoid", "--engine", "mujoco"]
    stderr = subprocess.run(command, capture_output=True, text=True, timeout=60).stderr
    assert 'pip install ".[mujoco]"' in stderr
    assert "Traceback" not in stderr


def test_a_seed_repeats_on_any_number_of_threads():
    controller = load_controller("builtin:box-pushing")
    task = replace(task_for(controller), steps=40)
    one, three, other = (
        evaluate(controller, task, 1, seed, threads).by_start.tolist()
        for seed, threads in ((5, 1), (5, 3), (6, 1))
    )
    assert one == three != other
    with pytest.raises(KheperaError, match="Trials"):
        evaluate(controller, task, 0)
    assert default_trials(replace(task, steps=1_000_000)) == 1


def test_travel_and_touching_are_counted():
    """At 80 mm/s, a wall 165 mm off is reached after 2.1 of the 4 s."""
    starts = [{"x": 800, "heading_deg": 0}]
    task = sim.Task(world=sim.World(1000, 1000), starts=starts, steps=40, conditions=NOMINAL)
    both = compare(straight_ahead(task), task, 2)
    behaviour = both.behaviour(both.mujoco)
    assert behaviour["travel_mm"] == pytest.approx(165, abs=1)
    assert behaviour["touching_s"] == pytest.approx(2, abs=0.11)
    assert behaviour["episode_s"] == pytest.approx(4)
    assert both.kept is None
    assert "no better than standing still" in both.words()


def test_the_text_says_what_is_kept_and_where_the_worlds_differ():
    task, ones = sim.Task(world=sim.World(500, 500), starts=[{}, {}], steps=100), np.ones((3, 2))
    home = Episodes({"fitness": -10 * ones}, 100 * ones, 5 * ones, 800 * ones)
    mujoco = replace(home, outcomes={"fitness": ones * [-10, -60]}, touching_steps=70 * ones)
    both = Comparison(task, mujoco, home, baseline=-110)
    assert both.kept == pytest.approx(75 / 100)
    assert both.differences() == {"touching_s": pytest.approx((7, 0.5))}
    assert both.differing_starts() == [1]
    assert all(each in both.words() for each in ("keeps 75%", "touching_s", "from start 1"))


def drive(robot, left, right, seconds):
    robot.drive((left, right))
    wait(robot, seconds)
    robot.drive((0, 0))
    wait(robot, 1)
    return [count * 0.08 for count in robot.read({"counters"}).counters]


def test_the_mocks_hidden_wheels_show_in_its_path_and_not_in_its_counters():
    with mock_robot("engine=mujoco&task=wall&asymmetry=0.1&wheel_base_mm=60") as robot:
        left_mm, right_mm = drive(robot, -10, -10, 2)
        turn_deg = robot.mock.body.pose.heading_deg - 90
    assert (left_mm, right_mm) == pytest.approx((-160, -160), abs=1)
    assert turn_deg == pytest.approx(math.degrees(-16 / 60), abs=0.3)


def test_the_mocks_motors_lag():
    with mock_robot("engine=mujoco&task=wall&motor_lag_s=0.5") as robot:
        robot.drive((-10, -10))
        wait(robot, 0.5)
        rolled_mm = robot.read({"counters"}).counters[0] * 0.08
    assert rolled_mm == pytest.approx(-80 * 0.5 / math.e, abs=1)


def test_the_mock_has_its_profiles_weak_and_askew_sensors(tmp_path):
    def echoes(**changes):
        profile, path = nominal_profile(KHEPERA2), tmp_path / "robot.toml"
        ring = list(profile.proximity)
        ring[2] = msgspec.structs.replace(ring[2], **changes)
        path.write_bytes(msgspec.structs.replace(profile, proximity=tuple(ring)).to_toml())
        with mock_robot(f"engine=mujoco&task=wall&profile={path}") as robot:
            robot.mock.body.put(500, 1000 - 35 * math.cos(math.radians(17)) - 20, 90)
            return sum(robot.read({"proximity"}).proximity[2] - 40 for _ in range(50)) / 50

    assert echoes(bearing_deg=0, gain=480) == pytest.approx(100 * 480 / (20**2 + 1), rel=0.05)
    assert echoes(bearing_deg=60, gain=480) < 40


def test_the_mocks_body_rolls_as_far_as_it_is_told():
    with mock_robot("engine=mujoco&task=wall") as robot:
        robot.mock.body.put(500, 500, 0)
        robot.mock.body.roll(30, 30)
        assert robot.mock.body.pose == pytest.approx((530, 500, 0), abs=0.3)


def test_the_mock_refuses_two_kinds_of_sensors():
    with pytest.raises(KheperaError, match="own sensors"), mock_robot("engine=mujoco&sensors=x"):
        pass
