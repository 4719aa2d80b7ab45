"""Loops, logs, teleop and calibration on a robot that has no cable and is no mock."""

import pytest
from blessed import Terminal

from hardware.autopilot import Autopilot
from hardware.calibration.guided import lend_a_hand, measure_floor
from hardware.calibration.wall import measure_wall
from hardware.logs.reader import read_log
from hardware.logs.replay import replay_log
from hardware.logs.writer import LogWriter, header_for
from hardware.loop import ControlLoop
from hardware.mock.firmware import ClassicFirmware
from hardware.mock.motors import Motors
from hardware.mock.wall import wall_task
from hardware.teleop.pilot import Pilot
from hardware.teleop.view import View
from khepera.khc import load_controller
from khepera.models import KHEPERA2
from khepera.robot import STOP, Sense, WheelSpeeds
from sim.robot import SimulatedRobot


def test_a_loop_drives_and_stops_it():
    robot = SimulatedRobot("box-pushing")
    loop = ControlLoop(robot, {Sense.COUNTERS}, 0.1)
    loop.run(lambda _: WheelSpeeds(3, 3), seconds=2)
    assert (loop.steps, robot.may_be_moving) == (20, False)
    assert robot.read({Sense.COUNTERS}).counters == (600, 600)  # 3 counts each 10 ms
    ControlLoop(robot, {Sense.PROXIMITY}, 0).run(lambda _: None, seconds=0.05)


def test_a_controller_is_run_logged_compared_and_replayed(khepera, tmp_path):
    robot, path = SimulatedRobot("box-pushing"), tmp_path / "log.mcap"
    pilot = Autopilot(robot, load_controller("builtin:box-pushing"), counters=True)
    with LogWriter(path, header_for(pilot, "run")) as writer:
        pilot.drive(until=lambda: robot.finished, observe=writer.write)
    assert robot.outcome["pushed_mm"] > 250
    assert khepera("compare", path, "--output", tmp_path / "gap.png")["steps"] == pilot.steps
    again = SimulatedRobot("box-pushing")
    replay_log(ControlLoop(again, (), pilot.period_s), read_log(path))
    assert again.travel_mm == pytest.approx(robot.travel_mm, abs=0.1)


def test_teleop_shows_it_in_its_arena():
    robot = SimulatedRobot()
    view = View(Terminal(force_styling=None), robot, Pilot(robot.gate, 1))
    ControlLoop(robot, set(Sense), 0.05).run(lambda _: STOP, steps=2, observe=view.update)
    assert "khepera2" in view.lines(100, 30)[0] and len(view.lines(100, 30)[4]) > 60


def test_it_is_calibrated():
    robot = SimulatedRobot(wall_task(KHEPERA2).under("nominal"), wheel_base_mm=55)
    assert measure_wall(robot).profile.wheel_base_mm == pytest.approx(55, abs=0.3)
    floor = measure_floor(robot, lambda step: lend_a_hand(robot, step))
    assert (floor.white, floor.black) == pytest.approx((900, 100), abs=30)


def test_a_mock_with_a_command_that_it_cannot_carry_out_is_not_built(monkeypatch):
    monkeypatch.delattr(ClassicFirmware, "read_bus")
    with pytest.raises(AttributeError, match="read_bus"):
        ClassicFirmware(Motors(SimulatedRobot()))
