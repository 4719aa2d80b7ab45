import ctypes
import os
import signal
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mock_robots import mock_robot, ordered_speeds
from stand_in import guardians, serial_server, wait_until

from hardware.connection import connect
from hardware.loop import ControlLoop
from khepera.errors import KheperaError
from khepera.gate import Gate
from khepera.models import KHEPERA2, MODELS
from khepera.robot import STOP, WheelSpeeds

DRIVE_AND_SLEEP = """
import os, sys, time
from hardware.connection import connect
with connect(sys.argv[1]) as robot:
    robot.drive((5, 5))
    time.sleep(100)
"""


@given(st.sampled_from(list(MODELS.values())), st.integers(), st.integers())
def test_the_gate_holds_both_wheels_and_keeps_the_curve(model, left, right):
    gate = Gate(model)
    applied = gate.orders((left, right))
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


@pytest.mark.parametrize("name", ["SIGTERM", "SIGTSTP", "SIGSTOP", "SIGKILL"])
def test_a_users_own_script_is_guarded_too(python, stand_in, name):
    script = python("-c", DRIVE_AND_SLEEP, stand_in.path)
    assert seconds_to_stop(stand_in, lambda: script.send_signal(getattr(signal, name))) < 0.5


def test_a_guardian_that_dies_is_replaced(stand_in):
    with connect(stand_in.path) as robot:
        first = robot.guardian._process
        first.kill()
        first.wait()
        robot.drive(WheelSpeeds(5, 5))
        robot.expect_within(0)
        wait_until(lambda: not stand_in.moving, 5)


def test_the_guardian_stops_the_wheels_as_often_as_a_loop_stalls(stand_in):
    stopped = []

    def stall(_=None):
        wait_until(lambda: not stand_in.moving, 5)
        stopped.append(loop.steps)

    def decide(_):
        if loop.steps:
            stall()
        return WheelSpeeds(5, 5)

    with connect(stand_in.path) as robot:
        loop = ControlLoop(robot, (), 0.05)
        loop.run(decide, steps=2, observe=lambda _: loop.steps == 2 and stall())
    assert stopped == [1, 2]


def test_a_program_may_drive_and_then_sleep_or_compute(stand_in):
    with connect(stand_in.path) as robot:
        ControlLoop(robot, (), 0.05).run(lambda _: WheelSpeeds(1, 1), steps=1)
        robot.drive(WheelSpeeds(5, 5))
        ctypes.PyDLL(None).usleep(1_200_000)  # keeps the interpreter's lock, as a long call may
        assert stand_in.wheels == (5, 5)


def test_a_stop_that_failed_is_repeated_though_the_program_carries_on(stand_in):
    with connect(stand_in.path) as robot:
        robot.drive(WheelSpeeds(5, 5))
        stand_in.deaf = True
        with pytest.raises(KheperaError, match="keeps sending it"):
            robot.stop()
        stand_in.deaf = False
        wait_until(lambda: not stand_in.moving, 5)


@pytest.fixture
def abandoned(stand_in, running):
    """A run that has ended while its robot was deaf, and so still drives."""
    wait_until(lambda: stand_in.moving)
    stand_in.deaf = True
    assert "keeps sending it in the background" in running.communicate()[1]
    assert stand_in.moving and len(guardians(stand_in.path)) == 1


def test_the_stop_is_repeated_until_a_deaf_robot_confirms_it(stand_in, abandoned):
    time.sleep(1)
    assert seconds_to_stop(stand_in, lambda: setattr(stand_in, "deaf", False)) < 1
    wait_until(lambda: not guardians(stand_in.path), 5)


def test_the_next_command_takes_over_the_stopping(stand_in, abandoned, refused):
    [first] = guardians(stand_in.path)
    assert "No answer" in refused("doctor", "--port", stand_in.path, "--baud", 38400)
    assert first not in guardians(stand_in.path)
    stand_in.deaf = False
    wait_until(lambda: not stand_in.moving and not guardians(stand_in.path), 5)


def test_the_stopping_ends_when_the_port_is_gone(stand_in, abandoned):
    stand_in.close()
    wait_until(lambda: not guardians(stand_in.path), 5)


def test_a_child_that_outlives_a_killed_program_does_not_keep_the_wheels_on(python, stand_in):
    forking = DRIVE_AND_SLEEP.replace(
        "robot.drive", "os.fork() or (time.sleep(9), os._exit(0)); robot.drive"
    )
    script = python("-c", forking, stand_in.path)
    assert seconds_to_stop(stand_in, script.kill) < 1


@pytest.mark.parametrize("name", ["SIGKILL", "SIGSTOP"])
def test_a_robot_behind_a_serial_server_is_guarded_too(python, stand_in, name):
    with serial_server(stand_in.path) as url:
        script = python("-c", DRIVE_AND_SLEEP, url)
        assert seconds_to_stop(stand_in, lambda: script.send_signal(getattr(signal, name))) < 1
        script.kill()
        wait_until(lambda: not guardians(url), 5)


def test_a_stop_reaches_a_server_that_takes_one_client_after_we_have_let_go(stand_in):
    with serial_server(stand_in.path) as url:
        with pytest.raises(KheperaError, match="keeps sending it"), connect(url) as robot:
            robot.drive(WheelSpeeds(5, 5))
            stand_in.deaf = True
        stand_in.deaf = False
        wait_until(lambda: not stand_in.moving and not guardians(url), 5)
