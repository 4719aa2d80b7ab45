from pathlib import Path
from statistics import median

import pytest
from msgspec import structs

from hardware.calibration.gap import reality_gap
from hardware.logs.reader import read_log
from khepera.models import KHEPERA2, KHEPERA4
from khepera.profile import nominal_profile
from sim.robot import SimulatedRobot

SENSORS = "sensors, error (% of full scale)"


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def logged(khepera):
    def run(options=""):
        port = f"mock://?seed=3&{options}"
        khepera("run", "builtin:avoid", "--port", port, "--steps", 150, "--log", "run.mcap")
        return "run.mcap"

    return run


def departures(log):
    return {
        each.name: each.measured for each in reality_gap(read_log(log)).findings if each.departs
    }


def save_robot(path, **fields):
    typical = nominal_profile(KHEPERA2)
    sensors = tuple(structs.replace(each, **fields) for each in typical.proximity)
    Path(path).write_bytes(structs.replace(typical, proximity=sensors).to_toml())


def test_the_simulator_itself_does_not_depart(khepera, logged):
    result = khepera("compare", logged())
    assert result["advice"] == []
    assert 0 < result["figures"][SENSORS]["measured"] < 2
    assert Path(result["picture"]).read_bytes().startswith(b"\x89PNG")


def test_lagging_motors_are_told_from_weak_ones(logged):
    found = departures(logged("motor_lag_s=0.3"))
    assert found == {"reading to wheels (ms)": pytest.approx(300 + 15, abs=10)}


def test_a_weak_wheel_is_named(logged):
    log = read_log(logged())
    log.counters[:, 1] = log.counters[:, 1] * 0.8
    gap = reality_gap(log)
    assert gap.wheels.gains == pytest.approx([1, 0.8], abs=0.01)
    assert [advice[:15] for advice in gap.advice] == ["The right wheel"]


def test_late_steps_are_found(logged):
    log = read_log(logged())
    for times_s in (log.time_s, log.read_s, log.applied_s):
        times_s *= 1.6
    assert "Steps ran late" in reality_gap(log).advice[0]


@pytest.mark.parametrize("kind", ["reboot", "lost", "late"])
def test_faults_are_blamed_on_the_link_and_not_on_wheels_or_sensors(khepera, logged, kind):
    figures = khepera("compare", logged(f"faults=0.04&fault_kinds={kind}"))["figures"]
    assert figures["steps that stalled or lost count"]["departs"]
    assert figures["left wheel, travel over order"]["measured"] == pytest.approx(1, abs=0.025)
    assert figures["reading to wheels (ms)"]["measured"] == pytest.approx(20 + 15, abs=6)
    assert not figures[SENSORS]["departs"]


def test_counters_that_jump_are_not_taken_for_travel(logged):
    log = read_log(logged())
    log.counters[80:] -= log.counters[80]
    gap = reality_gap(log)
    assert gap.wheels.gains == pytest.approx([1, 1], abs=0.01)
    assert [advice[:16] for advice in gap.advice] == ["The link stalled"]


def test_a_dead_sensor_is_found(logged):
    assert departures(logged("dead_sensor=6")) == {"sensors that never change": 1}


def test_other_sensors_depart_until_their_profile_is_given(khepera, logged):
    save_robot("odd.toml", offset=220, noise=30)
    log = logged("profile=odd.toml")
    figures = khepera("compare", log)["figures"]
    for name, true, error in ("lowest level", 220, 20), ("noise", 30, 6):  # a wall is never far
        measured = median(figures[f"sensor {n}, {name}"]["measured"] for n in range(8))
        assert measured == pytest.approx(true, abs=error)
    assert figures[SENSORS]["departs"]
    assert sum(figures[f"sensor {n}, noise"]["departs"] for n in range(8)) > 4
    assert khepera("compare", log, "--profile", "odd.toml")["advice"] == []


def test_a_given_pose_is_used(khepera, logged):
    log, (x, y, heading) = logged(), SimulatedRobot("avoid", seed=3).pose
    right = khepera("compare", log, "--task", "avoid", "--pose", x, y, heading)
    wrong = khepera("compare", log, "--task", "avoid", "--pose", 45, 45, 200)
    assert right["figures"][SENSORS]["measured"] < 2 < wrong["figures"][SENSORS]["measured"]
    assert right["picture"] != wrong["picture"]


def test_a_log_of_a_standing_robot_has_no_wheel_figures(khepera):
    khepera("record", "--port", "mock://?clock=virtual", "--log", "still.mcap", "--seconds", 3)
    result = khepera("compare", "still.mcap")
    assert not any("wheel" in name for name in result["figures"])
    assert result["figures"]["sensor 0, noise"]["measured"] == pytest.approx(5, abs=2)


def test_bad_commands_are_refused(khepera, refused, logged):
    log = logged()
    Path("iv.toml").write_bytes(nominal_profile(KHEPERA4).to_toml())
    khepera("run", "builtin:avoid", "--port", "mock://", "--steps", 1, "--log", "short.mcap")
    cut = Path(log).read_bytes()[:10_000]  # as a crash leaves it, with no checksum
    Path("bent.mcap").write_bytes(cut.replace(b'"time_s":1.', b'"time_s":9.'))
    assert "not sound" in refused("compare", "bent.mcap")
    assert "too few" in refused("compare", "short.mcap")
    assert "not a khepera log" in refused("compare", "iv.toml")
    assert "khepera4" in refused("compare", log, "--profile", "iv.toml")
    assert "not in the room" in refused("compare", log, "--task", "avoid", "--pose", 900, 1, 0)
    assert "already exists" in refused("compare", log, "--output", log)
    assert not list(Path().glob("*.png"))
