"""The e-puck. The stand-in answers as an e-puck 2's firmware does, and the mock as a 1's."""

import numpy as np
import pytest
from mock_robots import mock_robot, ordered_speeds, wait
from simple_controllers import cruiser
from stand_in import guardians, wait_until

from hardware.calibration.sensors import predicted
from hardware.connection import connect
from khepera.errors import KheperaError
from khepera.khc import save_controller
from khepera.models import EPUCK
from khepera.profile import nominal_profile
from khepera.robot import STOP, Sense


@pytest.fixture
def epuck(stand_in):
    stand_in.become("epuck")
    return stand_in


@pytest.fixture
def saved(tmp_path):
    def save(**options):
        save_controller(cruiser(EPUCK, **options), tmp_path / "c.khc")
        return tmp_path / "c.khc"

    return save


def test_it_is_found_and_run_with_no_letter_that_means_something_else(
    khepera, epuck, saved, tmp_path
):
    assert khepera("doctor", "--port", epuck.path)["model"] == "epuck"
    result = khepera(
        "run", saved(), "--port", epuck.path, "--steps", 3, "--log", tmp_path / "l.mcap"
    )
    assert (result["model"], result["retries"], epuck.moving) == ("epuck", 0, False)
    assert {line[:1] for line in epuck.lines} <= {b"N", b"V", b"C", b"D", b"E", b"M", b"O", b"Q"}


def test_a_missing_ground_sensor_module_is_refused(refused, epuck, saved):
    assert "needs a floor sensor" in refused("run", saved(senses=["floor"]), "--port", epuck.path)


def test_flash_points_to_the_c_export(refused, saved):
    assert "khepera export" in refused("flash", saved(), "--port", "mock://")


def test_the_guardian_stops_it_and_takes_its_word_for_that(epuck):
    with pytest.raises(KheperaError, match="keeps sending it"), connect(epuck.path) as robot:
        robot.drive((500, 500))
        epuck.deaf = True
    epuck.deaf = False
    wait_until(lambda: not epuck.moving and not guardians(epuck.path), 5)


def test_noise_that_starts_its_binary_mode_does_not_keep_a_stop_from_it():
    with mock_robot("model=epuck") as robot:
        robot.drive((500, 500))
        robot.link.write(b"\xf0D,0,0\n")
        assert ordered_speeds(robot) == (500, 500)
        robot.stop()
        assert ordered_speeds(robot) == STOP


def test_it_is_found_though_other_baud_rates_have_left_it_in_binary_mode():
    with mock_robot("model=epuck&baud=115200") as robot:
        assert robot.model == EPUCK


def test_its_counters_carry_on_past_16_bits():
    with mock_robot("model=epuck") as robot:
        robot.set_counters(32000, -32000)
        robot.counters()
        robot.drive((1000, -1000))
        wait(robot, 2)
        assert robot.counters() == pytest.approx((34000, -34000), abs=40)
        assert robot.mock.firmware.counters()[0] < 0


@pytest.mark.parametrize(("ordered", "real"), [(1000, 1000), (900, 909.1), (-830, -833.3)])
def test_the_mock_has_the_first_epucks_coarse_speeds(ordered, real):
    with mock_robot("model=epuck") as robot:
        robot.drive((ordered, 0))
        assert robot.speeds() == (ordered, 0)
        assert ordered_speeds(robot) == pytest.approx((real, 0), abs=0.1)


def test_its_sensor_follows_webots_table():
    table = {0: 4095, 5: 2133, 10: 1466, 15: 601, 20: 384, 30: 235, 40: 158, 50: 120, 70: 67}
    ours = predicted(EPUCK, 2, nominal_profile(EPUCK).proximity[2], [*table], -90)
    assert np.sqrt(np.mean((ours - [*table.values()]) ** 2)) < 0.04 * 4095


def test_its_sensors_look_where_a_recorded_epucks_did(outside_data):
    readings = np.loadtxt(outside_data / "epuck-box" / "proximity_values.txt")
    lobes = (readings - np.median(readings, axis=0)).clip(0)
    centres = np.angle(np.exp(1j * np.radians(np.arange(-180, 180, 10))) @ lobes, deg=True)
    assert centres == pytest.approx(EPUCK.mounts_deg, abs=2.5)


def test_a_reset_is_noticed():
    with mock_robot("model=epuck") as robot:
        robot.mock.faults.planned.append("reboot")
        robot.read({Sense.PROXIMITY})
        assert robot.reboots == 1
