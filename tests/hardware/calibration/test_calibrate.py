import io
import re
from dataclasses import replace

import pytest
from msgspec import structs
from sam_tables import OFFSETS, invented_readings, write_table

from hardware.calibration import guided
from hardware.calibration.guided import NoContrastError, measure_floor, measure_light
from hardware.calibration.manoeuvre import LostCountError
from hardware.calibration.sensors import error, predicted
from hardware.calibration.wall import measure_wall
from hardware.connection import connect
from hardware.mock import wall as mock_wall
from khepera.errors import KheperaError
from khepera.khc import load_controller
from khepera.models import KHEPERA1, KHEPERA2, MODELS
from khepera.profile import Floor, Light, load_profile, nominal_profile
from sim.tasks import load_task
from sim.world import Disc, World

AT_WALL = "mock://?task=wall&clock=virtual"


@pytest.fixture
def hidden(tmp_path):
    """A mock option that gives it a profile of its own."""

    def option(model=KHEPERA2, **fields):
        path = tmp_path / "hidden.toml"
        path.write_bytes(structs.replace(nominal_profile(model), **fields).to_toml())
        return f"profile={path}"

    return option


def test_a_robot_that_follows_no_formula_of_ours_is_recovered(khepera, tmp_path):
    table, out = write_table(tmp_path / "wall.sam"), tmp_path / "robot.toml"
    port = f"mock://?model=khepera1&sensors={table}&wheel_base_mm=55.3&asymmetry=0.04&start=3"
    result = khepera("calibrate", "--port", port, "--out", out, "--yes")
    profile = load_profile(out)
    assert result["wheel_base_mm"] == profile.wheel_base_mm == pytest.approx(55.3, abs=0.3)
    assert [sensor.offset for sensor in profile.proximity] == pytest.approx(OFFSETS, abs=3)
    assert [sensor.noise for sensor in profile.proximity] == pytest.approx([3] * 8, abs=1)
    assert (tmp_path / "robot.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_each_model_gives_back_its_curves_and_bearings_though_set_down_askew(model, hidden):
    truth = tuple(
        structs.replace(s, gain=s.gain * (1.3, 0.7)[i % 2], bearing_deg=s.bearing_deg + turn)
        for i, (s, turn) in enumerate(
            zip(nominal_profile(model).proximity, (5, -5, 0, 0, -4, 4, 0, 0, 0), strict=False)
        )
    )
    base_mm = 0.96 * model.wheel_base_mm
    with connect(f"{AT_WALL}&start=4&{hidden(model, proximity=truth, wheel_base_mm=base_mm)}") as r:
        profile = measure_wall(r).profile
        assert r.clock.now() < 70
        assert r.arena.bumps == 0
    assert profile.wheel_base_mm == pytest.approx(base_mm, abs=0.3)
    gaps_mm = range(10, 80)
    for i, (found, true) in enumerate(zip(profile.proximity, truth, strict=True)):
        curves = [predicted(model, i, each, gaps_mm, true.bearing_deg) for each in (found, true)]
        typical = structs.replace(nominal_profile(model).proximity[i], bearing_deg=true.bearing_deg)
        uncalibrated = predicted(model, i, typical, gaps_mm, true.bearing_deg)
        assert error(model, *curves) < error(model, uncalibrated, curves[1]) / 2
        assert found.bearing_deg == pytest.approx(true.bearing_deg, abs=1.5)


@pytest.mark.parametrize("model", ["khepera1", "khepera2"])
def test_the_readings_tell_a_khepera_1_from_a_2(model):
    with connect(f"{AT_WALL}&model={model}") as robot:
        robot.model, robot.model_known = robot.dialect.model, False  # as on a real port
        assert measure_wall(robot).profile.model == model


def test_a_slow_and_faulty_link_shows_in_the_latency_and_spoils_nothing():
    with connect(AT_WALL) as robot:
        quick = measure_wall(robot).profile
    slow_link = "baud=9600&latency_s=0.016&motor_lag_s=0.05&faults=0.02&fault_kinds=garbled,lost"
    with connect(f"{AT_WALL}&{slow_link}&wheel_base_mm=51") as robot:
        slow = measure_wall(robot).profile
        assert robot.clock.now() < 120
    assert quick.latency_s == pytest.approx(0.02 + 0.014, abs=0.008)  # the motors and the wire
    assert slow.latency_s == pytest.approx(0.05 + 0.055 + 2 * 0.016, abs=0.03)
    assert slow.wheel_base_mm == pytest.approx(51, abs=0.5)


@pytest.mark.parametrize("kind", ["split", "garbled", "short", "late", "lost", "stray"])
def test_readings_that_a_fault_delayed_are_left_out(kind):
    with connect(f"{AT_WALL}&faults=0.05&fault_kinds={kind}&seed=1") as robot:
        profile = measure_wall(robot).profile
    assert profile.wheel_base_mm == pytest.approx(52.5, abs=0.2)
    bearings = [sensor.bearing_deg for sensor in profile.proximity]
    assert bearings == pytest.approx([74, 44, 11, -11, -44, -74, -171, 171], abs=1.8)


def test_a_link_that_delays_most_readings_is_refused():
    port = f"{AT_WALL}&faults=0.2&fault_kinds=split"
    with connect(port) as robot, pytest.raises(KheperaError, match="Faults on the link"):
        measure_wall(robot)


def test_a_reboot_spoils_the_measurement(refused, tmp_path):
    port = "mock://?faults=0.01&fault_kinds=reboot&seed=2"
    assert "rebooted" in refused("calibrate", "--port", port, "--out", tmp_path / "p.toml", "--yes")
    assert not list(tmp_path.iterdir())


def test_counters_that_are_reset_with_no_banner_spoil_it_too():
    with connect(AT_WALL) as robot, pytest.raises(LostCountError, match="jumped"):
        read, resets_s = robot.read, [5]

        def reset_once(senses):
            if resets_s and robot.clock.now() > resets_s[0]:
                robot.link.port.device.motors.set_counters(0, 0)
                resets_s.clear()
            return read(senses)

        robot.read = reset_once
        measure_wall(robot)


def test_a_post_is_not_taken_for_a_wall(tmp_path):
    table = write_table(tmp_path / "post.sam", invented_readings(width_deg=20))
    port = f"{AT_WALL}&model=khepera1&sensors={table}"
    with connect(port) as robot, pytest.raises(KheperaError, match="cylinder"):
        measure_wall(robot)


def test_a_dead_sensor_is_named(khepera, tmp_path):
    out = tmp_path / "robot.toml"
    result = khepera("calibrate", "--port", "mock://?dead_sensor=2", "--out", out, "--yes")
    assert result["dead_sensors"] == [2]
    assert load_profile(out).proximity[2].gain == 0


def test_with_no_wall_nothing_is_written(refused, tmp_path):
    port, out = "mock://?task=box-pushing", tmp_path / "robot.toml"
    assert "sees no wall" in refused("calibrate", "--port", port, "--out", out, "--yes")
    assert not list(tmp_path.iterdir())


def set_up(monkeypatch, world=None, **start):
    task = mock_wall.wall_task(KHEPERA2)
    changed = replace(task, world=world or task.world, starts=[task.starts[0] | start])
    monkeypatch.setattr(mock_wall, "wall_task", lambda _: changed)


@pytest.mark.parametrize(
    ("world", "start", "message"),
    [
        (None, {"heading_deg": -90}, "sees no wall"),
        (None, {"y": 1000 - 35 - 16}, "sees no wall at its nose"),
        (World(1000, 71), {"y": 35.5}, "close behind"),
    ],
)
def test_a_robot_that_cannot_back_off_is_not_moved(monkeypatch, world, start, message):
    set_up(monkeypatch, world, **start)
    with connect(AT_WALL) as robot, pytest.raises(KheperaError, match=message):
        try:
            measure_wall(robot)
        finally:
            assert robot.link.port.device.body.travel_mm == (0, 0)


@pytest.mark.parametrize(
    ("world", "start", "message"),
    [
        (None, {"heading_deg": 135}, "4[3-7] degrees askew"),
        (None, {"x": 45}, "not those of a flat wall|something else"),
        (World(1000, 125), {"y": 89.7}, "not those of a flat wall|something else"),
    ],
    ids=["askew", "corner", "corridor"],
)
def test_a_bad_set_up_is_refused(monkeypatch, world, start, message):
    set_up(monkeypatch, world, **start)
    with connect(AT_WALL) as robot, pytest.raises(KheperaError, match=message):
        measure_wall(robot)


@pytest.mark.parametrize("paper", ["landmark", "box-pushing"])
def test_sensors_of_quite_another_shape_are_not_refused(monkeypatch, paper):
    far_box = World(1000, 1000, discs=(Disc(100, 100, 20),))
    task = replace(mock_wall.wall_task(KHEPERA1), world=far_box, paper=load_task(paper).paper)
    monkeypatch.setattr(mock_wall, "wall_task", lambda _: task)
    with connect(f"{AT_WALL}&model=khepera1&conditions=paper&wheel_base_mm=53") as robot:
        assert measure_wall(robot).profile.wheel_base_mm == pytest.approx(53, abs=1)


def test_wheels_that_spin_in_the_air_are_refused():
    with connect(AT_WALL) as robot, pytest.raises(KheperaError, match="did not repeat"):
        block = robot.link.port.device.body.simulation.block
        block.left_gain[0] = block.right_gain[0] = 0
        measure_wall(robot)


def test_held_wheels_are_stopped_soon():
    with connect(AT_WALL) as robot:
        robot.link.port.device.body.simulation.block.motor_lag[0] = 1000
        with pytest.raises(KheperaError, match="did not follow"):
            measure_wall(robot)
        assert robot.clock.now() < 3
        assert robot.link.port.device.motors.ordered == (0, 0)


def test_the_guided_steps_find_the_light_and_an_inverted_floor_sensor(
    khepera, hidden, tmp_path, monkeypatch
):
    monkeypatch.setattr("sys.stdin", io.StringIO("\n" * 4))
    port = f"mock://?{hidden(light=Light(430, 90), floor=Floor(200, 700, channel=5))}"
    khepera("calibrate", "--port", port, "--out", tmp_path / "robot.toml")
    profile = load_profile(tmp_path / "robot.toml")
    assert structs.astuple(profile.light) == pytest.approx((430, 90), abs=15)
    assert structs.astuple(profile.floor) == pytest.approx((200, 700, 5), rel=0.04)


@pytest.mark.parametrize("answers", ["\ns\ns\n", "\n"])
def test_skipped_steps_keep_the_wall_measurement(khepera, tmp_path, monkeypatch, answers):
    monkeypatch.setattr("sys.stdin", io.StringIO(answers))
    khepera("calibrate", "--port", "mock://?wheel_base_mm=54", "--out", tmp_path / "robot.toml")
    profile = load_profile(tmp_path / "robot.toml")
    assert (profile.light, profile.floor) == (Light(), Floor())
    assert profile.wheel_base_mm == pytest.approx(54, abs=0.3)


@pytest.mark.parametrize("measure", [measure_light, measure_floor])
def test_a_guided_step_that_shows_nothing_is_not_believed(measure):
    with connect(AT_WALL) as robot, pytest.raises(NoContrastError):
        measure(robot, lambda _: True)


def test_endless_enters_do_not_spin_the_robot_for_ever(khepera, tmp_path, monkeypatch):
    monkeypatch.setattr("sys.stdin", answers := io.StringIO("\n" * 50))
    monkeypatch.setattr(guided, "lend_a_hand", lambda *_: True)
    khepera("calibrate", "--port", "mock://", "--out", tmp_path / "robot.toml")
    assert answers.tell() == 1 + 3 + 3 * 2
    assert load_profile(tmp_path / "robot.toml").light == Light()


def test_a_controller_is_evolved_for_a_profile_and_keeps_it(khepera, hidden, tmp_path):
    path = hidden(KHEPERA1, wheel_base_mm=54).removeprefix("profile=")
    run = khepera(
        "evolve", "avoid", "--out", tmp_path / "run", "--profile", path, "--generations", 1
    )
    assert load_controller(run["controller"]).profile == load_profile(path)


def test_bad_commands_are_refused_before_the_robot_is_reached(refused, tmp_path, monkeypatch):
    (taken := tmp_path / "taken.toml").write_text("mine")
    new, port = tmp_path / "new.toml", ("--port", "mock://")
    assert "already exists" in refused("calibrate", *port, "--out", taken)
    assert "in .toml" in refused("calibrate", *port, "--out", tmp_path / "robot.png")
    assert "no folder" in refused("calibrate", *port, "--out", tmp_path / "none" / "robot.toml")
    assert "either" in refused("calibrate", "--out", new)
    assert "either" in refused("calibrate", *port, "--sam", taken, "--out", new)
    monkeypatch.setattr("sys.stdin", io.StringIO())
    assert re.search("nobody to ask.*--yes", refused("calibrate", *port, "--out", new))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_profile_is_drawn(khepera, tmp_path):
    path = tmp_path / "robot.toml"
    path.write_bytes(nominal_profile(MODELS["khepera3"]).to_toml())
    khepera("show", path, "--output", tmp_path / "robot.svg")
    assert (tmp_path / "robot.svg").read_text().count("idles at 15") == 9
