import os
import signal
import time

import pytest
import serial
from hypothesis import given
from hypothesis import strategies as st
from mock_robots import mock_robot, ordered_speeds

from hardware.connection import connect
from hardware.safety.gate import Gate
from hardware.safety.guardian import Guardian
from khepera.errors import KheperaError
from khepera.models import KHEPERA2, MODELS
from khepera.robot import STOP, WheelSpeeds

wait_until = pytest.importorskip("stand_in").wait_until

DRIVE_AND_SLEEP = """
import sys, time
from hardware.connection import connect
with connect(sys.argv[1]) as robot:
    robot.drive((5, 5))
    time.sleep(100)
"""


@given(st.sampled_from(list(MODELS.values())), st.integers(), st.integers())
def test_the_gate_holds_both_wheels_and_keeps_the_curve(model, left, right):
    gate = Gate(model)
    applied = gate.speeds(left, right)
    assert max(map(abs, applied)) * model.speed_unit_mm_s < 241
    fastest = max(abs(left), abs(right), gate.limit)
    assert applied == pytest.approx([s * gate.limit / fastest for s in (left, right)], abs=0.5)


@pytest.mark.parametrize("limit", [0, -1, 128, 2.5])
def test_a_senseless_limit_is_refused(limit):
    with pytest.raises(KheperaError, match="from 1 to 127"):
        Gate(KHEPERA2, limit)


def test_every_way_to_move_passes_the_gate():
    with mock_robot(max_speed=4) as robot:
        assert robot.drive(WheelSpeeds(100, -50)) == (4, -2)
        assert robot.set_pwm(255, 255) == (8, 8)
        robot.move_by(1000, 1000)
        orders = [line for line in robot.sent if line[0] in "DPJ"]
        assert orders[1:] == ["D,4,-2", "P,8,8", "J,4,64,4,64"]
        with pytest.raises(KheperaError, match="whole numbers"):
            robot.drive(WheelSpeeds(float("nan"), 0))


@pytest.mark.parametrize("order", ["set_pwm", "move_by"])
def test_an_exception_stops_any_kind_of_motion(order):
    with pytest.raises(ZeroDivisionError), mock_robot() as robot:
        getattr(robot, order)(50, 50)
        assert ordered_speeds(robot) != STOP or robot.motion_status()[0].error
        raise ZeroDivisionError
    assert (robot.mock.motors.ordered, robot.mock.motors.mode) == (STOP, 0)


def test_a_normal_end_stops_the_wheels_and_restores_the_signals(stand_in):
    before = signal.getsignal(signal.SIGTERM)
    with connect(stand_in.path) as robot:
        robot.drive(WheelSpeeds(5, 5))
        assert stand_in.moving
    assert not stand_in.moving
    assert signal.getsignal(signal.SIGTERM) == before


def seconds_to_stop(stand_in, cause):
    wait_until(lambda: stand_in.moving)
    start_s = time.monotonic()
    cause()
    wait_until(lambda: not stand_in.moving, 5)
    return stand_in.wheels_since - start_s


@pytest.fixture
def running(python, stand_in, cruiser_file):
    arguments = "run", cruiser_file, "--port", stand_in.path
    return python("-m", "khepera", *arguments, process_group=0)


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"])
def test_a_signal_to_the_whole_job_stops_the_wheels(stand_in, running, name):
    number = getattr(signal, name)
    assert seconds_to_stop(stand_in, lambda: os.killpg(running.pid, number)) < 0.5
    output, errors = running.communicate()
    assert "Traceback" not in errors
    assert not stand_in.moving
    if name != "SIGKILL":
        assert running.returncode == 128 + number
        assert "The wheels are stopped" in output


def test_ctrl_z_stops_the_wheels_until_the_job_is_resumed(stand_in, running):
    assert seconds_to_stop(stand_in, lambda: running.send_signal(signal.SIGTSTP)) < 0.5
    assert os.WIFSTOPPED(os.waitpid(running.pid, os.WUNTRACED)[1])
    running.send_signal(signal.SIGCONT)
    wait_until(lambda: stand_in.moving, 5)


def test_a_frozen_process_has_its_wheels_stopped(stand_in, running):
    assert seconds_to_stop(stand_in, lambda: running.send_signal(signal.SIGSTOP)) < 1.5


def test_a_link_gone_quiet_stops_the_wheels_and_says_so(stand_in, running):
    assert seconds_to_stop(stand_in, lambda: setattr(stand_in, "mute", True)) < 1.5
    assert "gone quiet" in running.communicate()[1]
    assert (running.returncode, stand_in.moving) == (1, False)


@pytest.mark.parametrize("name", ["SIGTERM", "SIGTSTP", "SIGKILL"])
def test_a_users_own_script_is_guarded_too(python, stand_in, name):
    script = python("-c", DRIVE_AND_SLEEP, stand_in.path)
    assert seconds_to_stop(stand_in, lambda: script.send_signal(getattr(signal, name))) < 0.5


def test_a_guardian_that_cannot_share_the_port_opens_it_afresh(stand_in):
    """As on Windows."""
    stand_in.wheels = 5, 5
    port = serial.SerialBase(baudrate=38400)
    port.port = stand_in.path
    Guardian(port, b"D,0,0\n").dismiss(wheels_stopped=False)
    wait_until(lambda: not stand_in.moving, 5)


def test_a_guardian_that_dies_is_replaced(stand_in):
    with connect(stand_in.path) as robot:
        first = robot.guardian._process
        first.kill()
        first.wait()
        robot.drive(WheelSpeeds(5, 5))
        robot.expect_within(0)
        robot.expect_within(0)
        wait_until(lambda: not stand_in.moving, 5)
