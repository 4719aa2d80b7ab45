"""What sets each model apart on the cable, against a robot that is not our mock where it can be."""

import threading
import time
from pathlib import Path

import pytest
from mock_robots import mock_robot, substitute, wait
from simple_controllers import cruiser
from stand_in import guardians, wait_until

from hardware.autopilot import Autopilot
from hardware.connection import connect
from hardware.logs.reader import read_log
from hardware.loop import ControlLoop
from khepera.errors import KheperaError
from khepera.khc import save_controller
from khepera.models import KHEPERA1, KHEPERA2, KHEPERA3
from khepera.profile import nominal_profile
from khepera.robot import Sense, WheelSpeeds

AHEAD = WheelSpeeds(15000, 15000)  # a Khepera III's 69 mm/s


@pytest.mark.parametrize("model", ["khepera1", "khepera2"])
def test_a_run_and_its_log_name_the_model_that_the_readings_show(
    khepera, stand_in, tmp_path, model
):
    stand_in.become(model)
    options = "--port", stand_in.path, "--steps", 1, "--log"
    assert khepera("run", "builtin:avoid", *options, tmp_path / "a.mcap")["model"] == model
    assert khepera("record", *options, tmp_path / "b.mcap")["model"] == model
    assert {read_log(log).header.model for log in tmp_path.iterdir()} == {model}


@pytest.mark.parametrize("model", ["khepera1", "khepera2"])
def test_noise_and_faults_do_not_hide_which_it_is(model):
    for seed in range(25):
        with mock_robot(f"model={model}&conditions=varied&faults=0.1&seed={seed}") as robot:
            assert robot.model.name == model


def test_one_changed_digit_does_not_make_a_khepera_1():
    with mock_robot() as robot:
        substitute(robot, b"N", b"n,40,44,48,53,56,60,64,68\r\n")
        assert robot.evidence_of_model().model == KHEPERA2


@pytest.mark.parametrize("model", [KHEPERA1, KHEPERA2])
def test_a_controller_is_not_adapted_to_a_guess(stand_in, model):
    stand_in.replies[b"N"] = b"n,0,0,0,0,0,0,0,4"
    with connect(stand_in.path) as robot:
        assert Autopilot(robot, cruiser(model)).controller == cruiser(model)


def test_another_models_profile_is_refused_unless_the_user_insists(stand_in, caplog):
    stand_in.become("khepera1")
    profile = nominal_profile(KHEPERA2)
    with (
        pytest.raises(KheperaError, match="looks like a khepera1"),
        connect(stand_in.path, profile=profile),
    ):
        pass
    with connect(stand_in.path, profile=profile, model="khepera2") as robot:
        assert robot.model == KHEPERA2 and "as you said" in caplog.text


@pytest.mark.parametrize(
    ("model", "options", "cause"),
    [
        ("khepera1", [], "Add --model khepera1"),
        ("khepera1", ["--store"], "Only a Khepera II"),
        ("khepera1", ["--model", "khepera2"], "does not read as a khepera2"),
        ("khepera2", ["--model", "khepera1"], "does not read as a khepera1"),
    ],
)
def test_nothing_is_uploaded_against_the_readings(refused, stand_in, model, options, cause):
    stand_in.become(model)
    assert cause in refused("flash", "builtin:avoid", "--port", stand_in.path, *options)
    assert set(stand_in.lines) <= {b"B", b"N", b"V", b"D,0,0"}


def test_a_khepera_3_drives_on_after_a_blocked_wheel(stand_in):
    stand_in.become("khepera3")
    stand_in.stalled = True  # left so by the program before
    turning = []

    def observe(_):
        turning.append(stand_in.wheels == AHEAD)
        stand_in.stalled |= len(turning) == 3

    with connect(stand_in.path) as robot:
        ControlLoop(robot, {Sense.PROXIMITY}, 0.05).run(lambda _: AHEAD, steps=15, observe=observe)
        assert all(turning[:3]) and all(turning[-3:])
        assert robot.stalls == 1


def test_a_run_fails_if_a_wheel_will_not_turn(refused, stand_in, tmp_path):
    stand_in.become("khepera3")
    stand_in.jammed = True
    save_controller(cruiser(KHEPERA3), path := tmp_path / "c.khc")
    assert "will not turn" in refused("run", path, "--port", stand_in.path, "--seconds", 30)
    assert not stand_in.moving


@pytest.mark.parametrize("old_firmware", [False, True])
def test_the_mock_khepera_3_stalls_at_a_wall_until_it_is_reset(old_firmware):
    with mock_robot(f"model=khepera3&task=wall&old_firmware={old_firmware}") as robot:
        robot.drive(AHEAD)
        wait(robot, 1)
        assert robot.link.ask(robot.dialect["set_speeds"], (-9000, -9000)) == ()
        wait(robot, 1)
        assert robot.speeds() == pytest.approx((0, 0), abs=20)
        robot.drive(WheelSpeeds(-9000, -9000))
        wait(robot, 1)
        assert robot.speeds() == pytest.approx((-9000, -9000), abs=200)


def test_a_khepera_3_that_starts_slowly_and_often_reverses_is_not_taken_to_stall():
    with mock_robot("model=khepera3&motor_lag_s=0.2") as robot:
        loop = ControlLoop(robot, {Sense.PROXIMITY}, 0.05)
        loop.run(
            lambda _: WheelSpeeds(*[(9000, -9000), (-9000, 9000)][loop.steps // 9 % 2]), steps=200
        )
        assert robot.stalls == 0


@pytest.fixture
def bluetooth(stand_in, tmp_path):
    (port := tmp_path / "rfcomm0").symlink_to(stand_in.path)
    return port


def test_a_khepera_4s_bluetooth_stays_open_for_as_long_as_its_server_runs(
    stand_in, bluetooth, khepera, python, tmp_path, caplog
):
    stand_in.become("khepera4")
    stand_in.deaf = True  # its server can only start once the port is open

    def start_the_server():
        wait_until(lambda: "start kh4server over SSH now" in caplog.text)
        stand_in.deaf = False

    threading.Thread(target=start_the_server).start()
    options = "record", "--port", bluetooth, "--log"
    assert khepera(*options, tmp_path / "a.mcap", "--steps", 2)["model"] == "khepera4"
    second = python("-m", "khepera", *options, tmp_path / "b.mcap")
    wait_until((tmp_path / "b.mcap").exists)
    second.kill()
    time.sleep(1)
    assert stand_in.closes == 0 and len(guardians(bluetooth)) == 1
    stand_in.deaf = True
    wait_until(lambda: stand_in.closes == 1, 20)


def test_other_models_let_go_of_bluetooth(stand_in, bluetooth):
    stand_in.become("khepera3")
    with connect(str(bluetooth)):
        pass
    wait_until(lambda: stand_in.closes == 1, 2)


def test_a_login_on_bluetooth_is_not_told_to_start_the_server_there(stand_in, bluetooth, refused):
    stand_in.replies = {b"N": b"khepera4 login:"}
    message = refused("doctor", "--port", bluetooth)
    assert "rfcomm -r listen 0 1" in message and "close the terminal" not in message


def test_a_khepera_4_controller_from_release_0_1_still_finds_the_light(khepera):
    """It was evolved with a Khepera I's light scale, and scored 0.56. Blind, it scores 0.15."""
    old = Path(__file__).parents[1] / "samples" / "controller-v1-khepera4.khc"
    assert khepera("evaluate", old)["fitness"] > 0.5
    runs = (khepera("run", old, "--port", f"mock://?seed={seed}") for seed in range(4))
    assert sum(each["outcome"]["fitness"] for each in runs) / 4 > 0.4


@pytest.mark.parametrize(("model", "dark"), [("khepera3", 4095), ("khepera4", 1023)])
def test_light_in_the_dark_reads_full_scale_on_a_khepera_3_or_4(model, dark):
    with mock_robot(f"model={model}") as robot:
        assert min(robot.read({Sense.LIGHT}).light) > 0.94 * dark
