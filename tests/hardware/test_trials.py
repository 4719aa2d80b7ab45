"""A task's fitness on a robot. The mock's own score, which knows everything, is the judge."""

import io
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from simple_controllers import cruiser
from worn_robots import WORN, drive

import hardware.trials.gym
from hardware.connection import connect
from hardware.logs.reader import read_log
from hardware.trials.desk import Desk
from hardware.trials.helper import Helper
from khepera.errors import KheperaError
from khepera.khc import save_controller
from sim import load_task
from sim.tracking.needs import needs_of


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("task", "place", "at_end", "throughout"),
    [
        ("avoid", False, False, False),
        ("homing", False, False, False),
        ("box-pushing-local-internal", False, False, False),
        ("box-pushing-global-internal", False, False, False),
        ("maze", True, False, False),
        ("box-pushing", True, True, False),
        ("box-pushing-local-external", True, True, True),
    ],
)
def test_a_tasks_needs_are_read_from_its_hooks(task, place, at_end, throughout):
    needs = needs_of(load_task(task))
    assert (needs.place, needs.boxes_at_end, needs.boxes_throughout) == (place, at_end, throughout)


@pytest.mark.parametrize(("task", "error"), [("avoid", 0.01), ("homing", 0.02), ("maze", 5)])
def test_a_log_scores_as_the_mock_scored_it(khepera, task, error):
    truth = drive("drive.mcap", "mock://?engine=mujoco&seed=4", task)
    result = khepera("evaluate", truth.log)
    assert result["fitness"] == pytest.approx(truth.fitness, abs=error)
    assert result["complete"] and result["predicted"]["std"] >= 0


def test_where_the_box_ended_is_asked_and_never_guessed(khepera, refused, monkeypatch):
    truth = drive("push.mcap", "mock://?engine=mujoco&start=5", "box-pushing")
    command = "evaluate", truth.log, "--pose", *truth.poses[0]
    assert "Someone must measure" in refused(*command, "--yes")
    monkeypatch.setattr("sys.stdin", io.StringIO(""))
    assert "nobody to answer" in refused(*command)
    answers = "{:.0f} {:.0f}\nabout 20 cm\nx={:.0f}, y={:.0f} mm\n".format(
        *truth.boxes[0], *truth.boxes[-1]
    )
    monkeypatch.setattr("sys.stdin", io.StringIO(answers))
    assert khepera(*command)["fitness"] == pytest.approx(truth.fitness, abs=8)


def test_a_tracker_gives_the_box_at_every_step(khepera, refused):
    truth = drive("push.mcap", "mock://?start=2", "box-pushing")
    rows = np.column_stack([truth.times_s, truth.poses[:, :2], truth.boxes])
    np.savetxt("camera.csv", rows, delimiter=",", header="time,x,y,box_x,box_y", comments="")
    assert "only a tracker" in refused(
        "evaluate", truth.log, "--task", "box-pushing-local-external"
    )
    scored = khepera("evaluate", truth.log, "--tracker", "camera.csv", "--yes")
    assert scored["fitness"] == pytest.approx(truth.fitness, abs=5)


def test_trials_begin_at_new_places_and_stand_beside_a_prediction(khepera):
    options = "--port", WORN, "--trials", 3, "--yes", "--logs", "trials"
    result = khepera("evaluate", "builtin:avoid", *options)
    assert len(set(result["trials"])) == 3 and result["fitness"] > 0.3
    assert result["predicted"]["fitness"] == pytest.approx(0.75, abs=0.05)
    assert len(list(Path("trials").iterdir())) == 6
    assert khepera("evaluate", "trials/0002.mcap")["fitness"] == result["trials"][1]


def test_a_person_is_told_where_to_put_the_robot_and_the_box(capsys, monkeypatch):
    task = load_task("box-pushing")
    monkeypatch.setattr("sys.stdin", io.StringIO("\n150 600\n"))
    with connect("mock://?task=box-pushing&clock=virtual") as robot:
        with pytest.raises(KheperaError, match="Leave out --yes"):
            Desk(robot, task, Helper(task, asks=False), Path())
        score = Desk(robot, task, Helper(task), Path()).trial(cruiser(), 0)
        x, y, _ = robot.arena.pose
    assert (
        "robot at x 110, y 150 mm, heading 90°, and the box at x 97, y 258"
        in capsys.readouterr().err
    )
    by_hand = np.hypot(150 - 97, 600 - 258) - np.hypot(150 - x, 600 - y) / 2
    assert score.fitness == pytest.approx(by_hand, abs=25)


@pytest.mark.parametrize("engine", ["sim", "mujoco"])
def test_a_robot_that_is_stuck_stops_pushing_and_then_frees_itself(khepera, engine):
    save_controller(cruiser(period_s=0.1), "ahead.khc")
    Path("cell.toml").write_text(
        "duration_s = 60\n[world]\nwidth_mm = 400\nheight_mm = 400\n[fitness]\ntouching = 1\n"
    )
    options = "--task", "cell.toml", "--trials", 2, "--yes", "--logs", "trials"
    result = khepera("evaluate", "ahead.khc", "--port", f"mock://?engine={engine}", *options)
    assert min(result["trials"]) > 0.7  # it would have stayed against the wall
    for name in "0001", "0002":
        log = read_log(f"trials/{name}.mcap")
        assert log.time_s[-1] < 20 and not log.speeds[-1].any()
        assert log.proximity[0].max() < 500


def test_what_a_desk_cannot_do_is_refused_before_the_robot_moves(refused):
    assert "change the arena" in refused("evaluate", "builtin:landmark", "--port", "mock://")
    assert "choose a simulator" in refused(
        "evaluate", "builtin:avoid", "--port", "mock://", "--engine", "mujoco"
    )
    assert "go with a log" in refused("evaluate", "builtin:avoid", "--pose", 1, 2, 3)


@pytest.mark.parametrize("task", ["homing", "light-seeking"])
def test_the_environment_on_a_port_has_the_simulated_ones_spaces_and_rewards(task):
    simulated = gymnasium.make(f"Khepera/{task}-v0")
    with gymnasium.make(f"KheperaRobot/{task}-v0", port="mock://", ask=False) as env:
        assert env.observation_space == simulated.observation_space
        assert env.action_space == simulated.action_space
        observation, _ = env.reset(seed=1)
        robot, rewards, is_over = env.unwrapped.robot, [], False
        while not is_over:
            assert observation in env.observation_space
            observation, reward, terminated, truncated, info = env.step([0.5, 0.6])
            rewards.append(reward)
            is_over = terminated or truncated
        assert sum(rewards) == pytest.approx(info["fitness"]) and sum(rewards) >= 0
        assert not robot.may_be_moving
        env.reset()
        env.step([1, 1])
        assert robot.may_be_moving
        with pytest.raises(KheperaError, match="NaN"):
            env.step([np.nan, 0])
        assert not robot.may_be_moving


def test_an_agent_that_spins_on_the_spot_is_paid_by_hand_calculation():
    Path("spin.toml").write_text(
        "duration_s = 2\nstarts = [{ x = 200, y = 200, heading_deg = 0 }]\n"
        "[world]\nwidth_mm = 400\nheight_mm = 400\n[fitness]\nturning = 1\n"
    )
    with hardware.trials.gym.RobotEnv("spin.toml", "mock://", ask=False) as env:
        env.reset()
        began_s = env.robot.clock.now()
        steps = [env.step([-0.5, 0.5]) for _ in range(20)]
        assert env.robot.clock.now() - began_s == pytest.approx(2, abs=0.05)
    assert [step[1] for step in steps] == pytest.approx([0.5 / 20] * 20, rel=1e-4)
    assert [step[3] for step in steps] == [False] * 19 + [True]
