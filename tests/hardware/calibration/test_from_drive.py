"""A path and a profile from an ordinary drive, judged by the second world's hidden values."""

from pathlib import Path

import numpy as np
import pytest
from simple_controllers import cruiser
from worn_robots import WORN, drive

from hardware.calibration.drives import path_of
from hardware.logs.reader import read_log
from khepera.khc import save_controller
from khepera.profile import load_profile
from sim import load_task


@pytest.fixture(scope="module")
def worn(tmp_path_factory):
    return drive(tmp_path_factory.mktemp("worn") / "drive.mcap", WORN, steps=1200)


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_path_is_found_with_no_start_given_and_knows_its_error(worn):
    _, track = path_of(read_log(worn.log), load_task("avoid"))
    errors_mm = np.hypot(*(track.poses - worn.poses)[:, :2].T)
    assert np.sqrt(np.mean(errors_mm**2)) < 10
    assert np.mean(errors_mm < 3 * track.spread_mm) > 0.8
    assert track.spread_mm.mean() < 10


def test_the_profile_holds_the_hidden_body_and_then_nothing_departs(khepera, worn):
    assert khepera("compare", worn.log)["figures"]["right wheel's further travel (%)"]["departs"]
    result = khepera("calibrate", "--log", worn.log, "--task", "avoid", "--out", "robot.toml")
    assert result["asymmetry"] == pytest.approx(0.1, abs=0.01)
    assert result["motor_lag_s"] == pytest.approx(0.19, abs=0.02)
    assert result["wheel_base_mm"] == pytest.approx(52.5, abs=1.5)
    gains, bearings = result["gains"], result["bearings_deg"]
    assert gains[2] / gains[3] == pytest.approx(0.45, abs=0.12)
    assert bearings[4] + bearings[1] > 6  # they were made as mirror images
    assert load_profile("robot.toml").motor_lag_s == result["motor_lag_s"]
    assert khepera("compare", worn.log, "--profile", "robot.toml")["advice"] == []


def test_a_drive_that_sees_no_wall_determines_only_the_timing(khepera):
    save_controller(cruiser(task="avoid", period_s=0.1), "ahead.khc")
    Path("hall.toml").write_text(
        "duration_s = 9\nstarts = [{ x = 500, y = 1500, heading_deg = 0 }]\n"
        "[world]\nwidth_mm = 3000\nheight_mm = 3000\n[fitness]\nforward = 1\n"
    )
    port = "mock://?task=hall.toml&asymmetry=0.05&motor_lag_s=0.1"
    khepera("run", "ahead.khc", "--port", port, "--log", "hall.mcap")
    result = khepera("calibrate", "--log", "hall.mcap", "--pose", 500, 1500, 0, "--out", "r.toml")
    assert {"the wheels' difference", "the wheel base", "sensor 0"} <= set(result["undetermined"])
    assert (result["asymmetry"], result["wheel_base_mm"], result["gains"][0]) == (0, 52.5, 960)
    assert result["motor_lag_s"] == pytest.approx(0.1, abs=0.02)


def test_a_robot_that_was_lifted_is_noticed_and_not_fitted(refused):
    lifted = drive("lifted.mcap", "mock://?seed=2", steps=700, lifted=(450, (0, 0, 50)))
    pose = "--pose", *lifted.poses[0]
    assert "was lifted or pushed" in refused(
        "calibrate", "--log", lifted.log, *pose, "--out", "r.toml"
    )
    assert not Path("r.toml").exists()


def test_a_log_from_another_arena_is_noticed_and_not_fitted(refused):
    elsewhere = drive("maze.mcap", "mock://?seed=2", "maze", steps=250)
    options = "--log", elsewhere.log, "--task", "avoid", "--out", "r.toml"
    assert "another arena" in refused("calibrate", *options)
    assert not Path("r.toml").exists()


def tracked(truth, header="time,x,y", row="{:.3f},{:.1f},{:.1f}", units=(1, 1), flip=False):
    """At 30 frames a second, from 4 s before the drive, with a millimetre of noise."""
    times_s = np.arange(-4, truth.times_s[-1] + 2, 1 / 30)
    x, y = (np.interp(times_s, truth.times_s, each) for each in truth.poses.T[:2])
    x, y = np.random.default_rng(0).normal([x, 500 - y if flip else y], 1) / units[1]
    rows = [
        row.format((1000 + t) / units[0], *place) for t, *place in zip(times_s, x, y, strict=True)
    ]
    return "\n".join([header, *rows]) + "\n"


def lose_frames(text):
    lines = text.splitlines()
    lines[300:320] = [line.split(",")[0] + ",NaN," for line in lines[300:320]]
    return "\r\n".join(lines)


SAVED = {
    "plain": tracked,
    "metres, with lines above": lambda t: tracked(
        t,
        "mass A\n\nt (s)\tx (m)\ty (m)",
        "{:.4E}\t{:.5f}\t{:.5f}".replace(".4E", ".8E"),
        (1, 1000),
    ),
    "a German Excel's cm": lambda t: (
        "\ufeff"
        + tracked(t, "Time;X [cm];Y [cm]", "{:.3f};{:.2f};{:.2f}", (1, 10)).replace(".", ",")
    ),
    "milliseconds, and lost frames": lambda t: lose_frames(
        tracked(t, '"timestamp_ms","robot_x","robot_y"', units=(0.001, 1))
    ),
}


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
def test_a_trackers_file_gives_the_path_however_it_was_saved(worn, saved):
    Path("camera.csv").write_text(saved(worn), "utf-8", newline="")
    _, track = path_of(read_log(worn.log), load_task("avoid"), tracker=Path("camera.csv"))
    assert np.abs(track.poses - worn.poses)[:, :2].mean() < 3
    off_deg = (np.degrees(track.poses[:, 2]) - worn.poses[:, 2] + 180) % 360 - 180
    assert np.median(np.abs(off_deg)) < 3
    assert track.wheels.mean[1] == pytest.approx(0.1, abs=0.01)


def test_a_tracker_serves_calibrate_and_show(khepera, worn):
    Path("camera.csv").write_text(tracked(worn))
    result = khepera("calibrate", "--log", worn.log, "--tracker", "camera.csv", "--out", "r.toml")
    assert result["asymmetry"] == pytest.approx(0.1, abs=0.01)
    picture = khepera("show", worn.log, "--tracker", "camera.csv")["output"]
    assert Path(picture).read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"flip": True}, "runs down"),
        ({"units": (1, 2.5)}, "pixel"),
        ({"header": "a,b,c"}, "names the columns"),
        ({"row": "{:.3f},{:.0f}0,7"}, "does not turn"),
    ],
)
def test_an_unclear_tracker_file_is_refused_by_its_cause(refused, worn, options, cause):
    Path("camera.csv").write_text(tracked(worn, **options))
    assert cause in refused("show", worn.log, "--tracker", "camera.csv")
