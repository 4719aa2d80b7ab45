"""`khepera flash` and the loader dialogue, through the mock's real bytes."""

from contextlib import contextmanager

import bincopy
import msgspec
import numpy as np
import pytest
from onboard_bench import SHIPPED, lively
from simple_controllers import INPUT_SENSES, cruiser

from hardware.autopilot import Autopilot
from hardware.connection import connect
from hardware.onboard.m68k import emulator
from hardware.onboard.m68k.flash import flash
from hardware.onboard.m68k.image import build_image
from hardware.onboard.m68k.rehearsal import Bench
from hardware.onboard.schedule import Schedule
from hardware.onboard.terminal import Terminal
from khepera.cli import main
from khepera.errors import KheperaError
from khepera.khc import load_controller, save_controller
from khepera.models import KHEPERA1, KHEPERA2, KHEPERA3, KHEPERA4
from khepera.network import Runner
from khepera.profile import Floor, Light, nominal_profile
from sim.evaluator import evaluate
from sim.tasks import load_task

pytest.importorskip("unicorn")

BRIEF = Schedule(0, 0.5)


@pytest.fixture
def saved(tmp_path):
    def save(controller):
        save_controller(controller, tmp_path / "c.khc")
        return tmp_path / "c.khc"

    return save


@contextmanager
def mock_robot(options=""):
    with connect(f"mock://?clock=virtual&task=box-pushing{options}") as robot:
        yield robot, robot.link.port.device


def travel_mm(robot, device):
    Terminal(robot.link).expect(b"nothing that it would say", 5)
    device.catch_up(robot.clock.now())
    return device.body.travel_mm[0]


def tamper(robot, change):
    """Passes each thing that the host writes through `change`."""
    port, write = robot.link.port, robot.link.port.write
    port.write = lambda data: write(change(data))


def test_the_shipped_box_pusher_scores_as_it_does_in_the_simulator(khepera):
    controller = load_controller("builtin:box-pushing")
    scores = evaluate(controller, load_task("box-pushing", conditions="nominal"), 50)
    starts = range(scores.by_start.shape[1])
    ports = [f"mock://?conditions=nominal&start={start}" for start in starts]
    results = [khepera("flash", "builtin:box-pushing", "--port", port) for port in ports]
    fitness = np.mean([result["outcome"]["fitness"] for result in results])
    assert abs(fitness - scores.fitness[0]) < 3 * scores.std[0] < 0.2 * fitness


def test_the_shipped_learner_learns(khepera):
    """Its goal is at the lit end from start 0 and at the dark end from start 1."""

    def successes(start):
        ports = [f"mock://?start={start}&seed={seed}" for seed in range(3)]
        results = [khepera("flash", "builtin:landmark", "--port", port) for port in ports]
        return np.mean([result["outcome"]["success"] for result in results], axis=0)

    both = np.array([successes(0), successes(1)])
    assert both[:, 0].min() < 0.5  # it cannot know at first which end it is
    assert both[:, 4:].mean(axis=1).min() > 0.7


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_controller_uploads_in_under_eight_seconds(name, khepera):
    result = khepera("flash", name, "--port", "mock://?baud=38400", "--seconds", 1, "--delay", 0)
    assert result["upload_s"] < 8 and result["rehearsed"] and result["clock_proven"]
    assert result["task"] == load_controller(name).origin.task


def test_the_dialogue_is_the_documented_one():
    with mock_robot() as (robot, device):
        sent = []
        tamper(robot, lambda data: sent.append(data) or data)
        image = flash(robot, cruiser(), BRIEF).image
        assert travel_mm(robot, device) == pytest.approx(40, abs=2)
    assert sent[sent.index(b"run sloader\n") + 1 :] == image.records()


def test_a_written_file_runs_when_sent_as_a_terminal_program_would(khepera, saved, tmp_path):
    controller, output = saved(cruiser(senses=INPUT_SENSES)), tmp_path / "c.s37"
    khepera("flash", controller, "--output", output, "--seconds", 1, "--delay", 0)
    with mock_robot() as (robot, device):
        robot.link.port.write(b"run sloader\r" + output.read_bytes().replace(b"\n", b"\r\n"))
        assert travel_mm(robot, device) == pytest.approx(80, abs=3)


def test_a_stored_program_survives_a_reset():
    with mock_robot() as (robot, device):
        flash(robot, cruiser(senses=INPUT_SENSES), BRIEF, store=True)
        first_mm, terminal = travel_mm(robot, device), Terminal(robot.link)
        terminal.send(b"restart\n")
        assert terminal.expect(b"Serial Communication Protocol", 1)
        terminal.send(b"run user-flash\n")
        assert travel_mm(robot, device) == pytest.approx(2 * first_mm, abs=2) and first_mm > 30


def nth_record(change):
    return lambda data: change(data) if data.startswith(b"S31A001081") else data


def interrupt(_):
    raise KeyboardInterrupt


def unplug(_):
    raise OSError("gone")


@pytest.mark.parametrize("store", [False, True])
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (nth_record(lambda data: b""), "has not reported that it is ready"),
        (nth_record(lambda data: data[:20] + b"x" + data[21:]), "broke off with 'S: bad record'"),
        (nth_record(lambda data: b"restart\n"), "broke off with 'ROM of minirobot'"),
        (nth_record(interrupt), "interrupted. The program was not started"),
        (nth_record(unplug), "Lost the port"),
        (lambda data: data.replace(b"sloader", b"x").replace(b"sfill", b"x"), "did not start its"),
    ],
)
def test_a_failed_upload_never_starts_and_says_how_to_recover(change, cause, store):
    with mock_robot() as (robot, device):
        tamper(robot, change)
        with pytest.raises(KheperaError, match=f"{cause}.*reset button"):
            flash(robot, cruiser(), BRIEF, store=store)
        assert travel_mm(robot, device) == 0


def test_a_robot_without_the_flash_commands_is_reported():
    with mock_robot() as (robot, _):
        tamper(robot, lambda data: data.replace(b"flash E", b"x"))
        with pytest.raises(KheperaError, match="did not carry out `flash E`"):
            flash(robot, cruiser(), BRIEF, store=True)


def test_a_bios_with_another_light_call_is_reported(monkeypatch):
    with mock_robot() as (robot, device):

        def swap_the_call(data):  # by then the rehearsal is over
            monkeypatch.setattr(emulator.Emulator, "reading", lambda *_: 40)
            return data

        tamper(robot, nth_record(swap_the_call))
        with pytest.raises(KheperaError, match="stays still: its program's light readings"):
            flash(robot, cruiser(senses=INPUT_SENSES), BRIEF)
        assert travel_mm(robot, device) == 0


def test_a_profile_sets_the_floor_sensors_channel_and_polarity(khepera, saved, tmp_path):
    profile = msgspec.structs.replace(nominal_profile(KHEPERA2), floor=Floor(200, 800, channel=5))
    (tmp_path / "p.toml").write_bytes(profile.to_toml())
    controller = saved(cruiser(senses=INPUT_SENSES))
    result = khepera("flash", controller, "--port", "mock://", "--profile", tmp_path / "p.toml")
    assert result["outcome"]["pushed_mm"] > 0


@pytest.mark.parametrize("model", [KHEPERA1, KHEPERA2])
def test_a_profile_maps_readings_on_board_exactly_as_on_the_host(model, khepera, saved, tmp_path):
    typical, controller = nominal_profile(model), lively(KHEPERA2, period_s=0.1, top_speed=100)
    sensors = tuple(
        msgspec.structs.replace(each, offset=10.0 + 15 * i, gain=each.gain * i / 3)
        for i, each in enumerate(typical.proximity)
    )
    profile = msgspec.structs.replace(
        typical, proximity=sensors, light=Light(440, 80), floor=Floor(250, 800, channel=5)
    )
    (tmp_path / "p.toml").write_bytes(profile.to_toml())
    output, samples = tmp_path / "c.s37", []
    khepera("flash", saved(controller), "--output", output, "--profile", tmp_path / "p.toml")
    with connect("mock://?clock=virtual&task=box-pushing", profile=profile) as robot:
        pilot = Autopilot(robot, controller)
        pilot.drive(steps=150, observe=samples.append)
    stream, host = [each.readings for each in samples], [each.speeds for each in samples]
    bench = Bench(build_image(pilot.controller), bytes(bincopy.BinFile(str(output)).as_binary()))
    assert list(bench.steps(stream)) == host != list(map(Runner(controller).step, stream))
    assert len(set(host)) > 20


def test_an_interruption_after_the_last_record_warns_that_the_robot_may_start():
    with mock_robot() as (robot, _):
        tamper(robot, lambda data: interrupt(data) if data.startswith(b"S7") else data)
        with pytest.raises(KheperaError, match=r"interrupted.*hold the robot"):
            flash(robot, cruiser(), BRIEF)


def test_the_mock_stops_at_the_time_limit_and_shows_the_way_there(saved, capsys):
    main(["flash", str(saved(cruiser())), "--port", "mock://?start=4", "--seconds", "2"])
    *_, heading, first, _, _, _, _, last, _ = capsys.readouterr().out.splitlines()
    y_mm = heading.split().index("y_mm")
    assert float(last.split()[y_mm]) - float(first.split()[y_mm]) == pytest.approx(160, abs=8)


def test_a_khepera_1_must_be_asked_for_by_name(khepera, refused, saved):
    controller = saved(cruiser(KHEPERA1))
    assert "unconfirmed" in refused("flash", controller, "--port", "mock://")
    assert "unconfirmed" in refused("flash", controller, "--output", controller.with_suffix(".s37"))
    for model in ("khepera1", "khepera2"):
        result = khepera("flash", controller, "--port", "mock://", "--model", model)
        assert result["model"] == model and result["outcome"]["pushed_mm"] > 0


@pytest.mark.parametrize(
    ("model", "options", "cause"),
    [
        (KHEPERA2, "", "either --port"),
        (KHEPERA2, "--port mock:// --output x.s37", "either --port"),
        (KHEPERA2, "--port mock:// --seconds 5 --forever", "only one"),
        (KHEPERA2, "--port mock:// --seconds nan", "above 0"),
        (KHEPERA2, "--port mock:// --seconds 1e9", "--forever"),
        (KHEPERA2, "--port mock:// --delay nan", "Give 0 to 30"),
        (KHEPERA2, "--port mock:// --model khepera4", "laid out differently"),
        (KHEPERA2, "--port mock://?model=khepera4", "laid out differently"),
        (KHEPERA2, "--port mock://?model=khepera1 --store", "Only a Khepera II"),
        (KHEPERA2, "--port mock:// --i2c /dev/i2c-2", "is for a Khepera IV"),
        (KHEPERA2, "--output x.s37 --store", "needs a Khepera II on a --port"),
        (KHEPERA2, "--output x.c", "khepera export"),
        (KHEPERA2, "--output old.s37", "already exists"),
        (KHEPERA2, "--output nowhere/x.s37", "no folder"),
        (KHEPERA3, "--port mock://", "khepera export"),
        (KHEPERA4, "--output x.s37", "Linux console"),
    ],
)
def test_bad_requests_are_refused(model, options, cause, refused, saved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old.s37").write_text("mine")
    assert cause in refused("flash", saved(cruiser(model)), *options.split())
    assert sorted(path.name for path in tmp_path.iterdir()) == ["c.khc", "old.s37"]
    assert (tmp_path / "old.s37").read_text() == "mine"


def test_without_the_emulator_it_still_writes_an_image(khepera, refused, saved, monkeypatch):
    monkeypatch.setattr(emulator, "find_spec", lambda _: None)
    controller = saved(cruiser())
    assert not khepera("flash", controller, "--output", controller.with_suffix(".s37"))["rehearsed"]
    assert controller.with_suffix(".s37").read_bytes() == b"".join(build_image(cruiser()).records())
    assert 'pip install ".[emulator]"' in refused("flash", controller, "--port", "mock://")
