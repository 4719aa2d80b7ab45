"""The Python API. The expected bytes are copied from K-Team's documents, not from our codec."""

import math

import msgspec
import pytest
from mock_robots import mock_robot, ordered_speeds, substitute, wait

from hardware.odometry import dead_reckon
from khepera.errors import KheperaError
from khepera.models import KHEPERA2, MODELS
from khepera.profile import Floor, nominal_profile
from khepera.robot import STOP, Sense, WheelSpeeds


@pytest.mark.parametrize(
    ("model", "method", "arguments", "line"),
    [
        ("khepera2", "set_speed_pid", (), "A,3800,800,100"),
        ("khepera2", "move_to", (1000, -1000), "C,1000,-1000"),
        ("khepera2", "drive", [(5, -5)], "D,5,-5"),
        ("khepera2", "speeds", (), "E"),
        ("khepera2", "set_position_pid", (), "F,3000,20,4000"),
        ("khepera2", "set_counters", (7, -8), "G,7,-8"),
        ("khepera2", "counters", (), "H"),
        ("khepera2", "analog", (4,), "I,4"),
        ("khepera2", "set_motion_profile", (), "J,20,64,20,64"),
        ("khepera2", "motion_status", (), "K"),
        ("khepera2", "set_led", (1, True), "L,1,1"),
        ("khepera2", "toggle_led", (0,), "L,0,2"),
        ("khepera2", "set_pwm", (40, -40), "P,40,-40"),
        ("khepera2", "read_bus", (32,), "R,32"),
        ("khepera2", "turret", (1, "E", 200), "T,1,E,200"),
        ("khepera2", "write_bus", (32, 255), "W,255,32"),
        ("khepera3", "drive", [(5000, -5000)], "D,l5000,l-5000"),
        ("khepera3", "set_counters", (7, -8), "I,l7,l-8"),
        ("khepera3", "counters", (), "R"),
        ("khepera3", "set_led", (1, True), "K,1,1"),
        ("khepera3&old_firmware=true", "drive", [(21872, 0)], "D,l14401,l0"),
        ("khepera4", "drive", [(200, -200)], "D,200,-200"),
        ("khepera4", "set_counters", (), "I"),
        ("khepera4", "counters", (), "R"),
    ],
)
def test_the_line_that_each_call_sends(model, method, arguments, line):
    with mock_robot(f"model={model}") as robot:
        getattr(robot, method)(*arguments)
        assert (robot.sent[-1], robot.link.retries) == (line, 0)


def test_documented_replies_are_understood():
    with mock_robot() as robot:
        substitute(robot, b"K", b"k,1,0,-3,0,1,250\r\n")
        substitute(robot, b"T", b"t,1,h,190\r\n", b"t,2,h,190\r\n")
        assert robot.motion_status() == ((True, 0, -3), (False, 1, 250))
        assert robot.turret(1, "H", 1) == (190,)
        with pytest.raises(KheperaError, match="Turret 1 answered"):
            robot.turret(1, "H", 1)
        with pytest.raises(KheperaError, match="Turret order not supported"):
            robot.turret(2, "N")
    with mock_robot("model=khepera3") as robot:
        substitute(robot, b"N", b"n,0,1,2,3,4,5,6,7,8,4000,4001,4294967295\r\n")
        substitute(robot, b"O", b"n,9,9,9,9,9,9,9,9,9,1,1,77\r\n")
        readings = robot.read({Sense.PROXIMITY, Sense.LIGHT, Sense.FLOOR})
        assert [*readings.values()] == [tuple(range(9)), (9,) * 9, (4000, 4001)]
    with mock_robot("model=khepera4") as robot:
        substitute(robot, b"N", b"n,0,1,2,3,4,5,6,7,8,9,10,11\r\n")
        assert robot.read({Sense.FLOOR}).floor == (8, 9, 10, 11)


def test_the_letter_that_drives_a_khepera_4_is_not_sent_for_a_led():
    with mock_robot("model=khepera4") as robot:
        with pytest.raises(KheperaError, match="has no set_led"):
            robot.set_led(0, True)
        assert not any(line.startswith("L") for line in robot.sent)


@pytest.mark.parametrize("model", [*MODELS, "khepera3&old_firmware=true"])
def test_every_model_covers_the_ground_that_its_units_say(model):
    with mock_robot(f"model={model}") as robot:
        unit, start = robot.model.speed_unit_mm_s, robot.mock.body.pose
        speed = round(40 / unit)
        robot.drive(WheelSpeeds(speed, speed))
        wait(robot, 1)
        assert robot.speeds() == pytest.approx((speed, speed), rel=0.01)
        assert robot.counters()[0] * robot.model.count_mm == pytest.approx(40, abs=2)
        assert math.dist(start[:2], robot.mock.body.pose[:2]) == pytest.approx(40, abs=3)


def test_the_floor_sensor_is_read_on_the_profiles_channel():
    floor = Floor(white=200, black=800, channel=5)
    profile = msgspec.structs.replace(nominal_profile(KHEPERA2), floor=floor)
    with mock_robot(profile=profile) as robot:
        assert robot.read({Sense.FLOOR}).floor[0] == pytest.approx(200, abs=20)
        assert robot.sent[-1] == "I,5"


def test_a_position_move_arrives():
    with mock_robot() as robot:
        robot.set_counters(100, 100)
        robot.move_by(500, -500)
        assert not robot.motion_status()[0].on_target
        robot.wait_for_arrival()
        assert robot.counters() == (600, -400)


def test_a_move_that_takes_too_long_is_stopped():
    with mock_robot() as robot:
        robot.move_by(50000, -50000)
        with pytest.raises(KheperaError, match="did not arrive"):
            robot.wait_for_arrival(0.5)
        assert ordered_speeds(robot) == STOP


def test_a_move_lost_in_a_reboot_is_not_taken_for_an_arrival():
    with mock_robot() as robot:
        robot.move_by(500, 500)
        robot.mock.faults.planned.append("reboot")
        with pytest.raises(KheperaError, match="forgot its target"):
            robot.wait_for_arrival()


def test_a_move_cut_short_by_the_guardian_is_not_taken_for_an_arrival():
    with mock_robot() as robot:
        robot.move_by(500, 500)
        robot.halt()
        with pytest.raises(KheperaError, match="forgot its target"):
            robot.wait_for_arrival()


def test_pid_settings_outlast_a_reboot():
    with mock_robot() as robot:
        robot.set_speed_pid(1, 2, 3)
        robot.mock.faults.planned.append("reboot")
        robot.speeds()
        robot.drive(WheelSpeeds(1, 1))
        assert robot.sent[-2:] == ["A,1,2,3", "D,1,1"]


def test_an_unknown_sense_is_refused():
    with mock_robot() as robot, pytest.raises(KheperaError, match="The senses are"):
        robot.read("light")


def test_dead_reckoning_follows_an_arc_in_one_step():
    quarter = math.pi / 2
    counters = [(0, 0), (75 * quarter, 125 * quarter)]  # round a circle of radius 100 mm
    assert dead_reckon(counters, 1, 50)[-1] == pytest.approx((100, 100, quarter))
