import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from evolve import evolve
from evolve.checkpoint import Checkpoint
from evolve.curves import read_history
from evolve.evolution import Evolution
from evolve.settings import resolve
from khepera.khc import load_controller

SAMPLE = Path(__file__).parents[1] / "samples" / "run-v1"
RESULTS = "best.khc", "history.csv"
posix = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")


def results(folder):
    return [(folder / name).read_bytes() for name in RESULTS]


def started(*arguments, **environment):
    command = [sys.executable, "-m", "khepera", *map(str, arguments)]
    return subprocess.Popen(
        command, env=os.environ | environment, stderr=subprocess.PIPE, text=True
    )


def wait_for(path, process):
    while not path.exists():
        assert process.poll() is None
        time.sleep(0.02)


@pytest.mark.parametrize(
    "options",
    [
        "box-pushing",
        "box-pushing --algorithm paper --population 20",
        "box-pushing --algorithm cma",
        "landmark",
        "landmark --algorithm paper",
    ],
)
def test_threads_and_resuming_change_no_byte(khepera, tmp_path, options):
    command = "evolve", *options.split(), "--seed", 3
    khepera(*command, "--out", tmp_path / "a", "--generations", 4, "--threads", 1)
    khepera(*command, "--out", tmp_path / "b", "--generations", 2, "--threads", 2)
    assert results(tmp_path / "a") != results(tmp_path / "b")
    khepera(*command[:2], "--out", tmp_path / "b", "--generations", 4, "--threads", 2, "--resume")
    assert results(tmp_path / "a") == results(tmp_path / "b")


def test_a_processor_without_simd_changes_no_byte(khepera, tmp_path):
    command = "evolve", "box-pushing", "--generations", 20
    khepera(*command, "--out", tmp_path / "a")
    generic = started(*command, "--out", tmp_path / "b", NUMBA_CPU_NAME="generic")
    assert generic.wait() == 0
    assert results(tmp_path / "a") == results(tmp_path / "b")


@posix
@pytest.mark.parametrize("ending", ["SIGKILL", "SIGINT"])
def test_a_stopped_run_keeps_its_best_and_resumes_to_the_same_bytes(khepera, tmp_path, ending):
    command, stopped = ("evolve", "box-pushing", "--population", 8), tmp_path / "stopped"
    process = started(*command, "--out", stopped, "--generations", 100_000)
    wait_for(stopped / "best.khc", process)
    process.send_signal(getattr(signal, ending))
    message = process.communicate()[1]
    assert "Traceback" not in message
    assert ("Add --resume" in message) == (ending == "SIGINT")
    assert load_controller(stopped / "best.khc").origin.fitness is not None
    # Shorten the run that was too long to end by itself.
    goal = len(read_history(stopped / "history.csv")) + 20
    settings = stopped / "settings.toml"
    settings.write_text(settings.read_text().replace("100000", str(goal)))
    khepera("evolve", "box-pushing", "--out", stopped, "--resume")
    khepera(*command, "--out", tmp_path / "whole", "--generations", goal)
    assert results(stopped) == results(tmp_path / "whole")


def test_a_folder_is_never_overwritten_and_a_run_keeps_its_settings(khepera, refused, tmp_path):
    command = "evolve", "box-pushing", "--out", tmp_path
    khepera(*command, "--generations", 3)
    before = results(tmp_path)
    assert "--resume" in refused(*command)
    assert "has seed 0" in refused(*command, "--resume", "--seed", 1)
    assert "has generations 3" in refused(*command, "--resume", "--generations", 2)
    assert "has task box-pushing" in refused("evolve", "maze", "--out", tmp_path, "--resume")
    assert "single run" in refused(*command, "--resume", "--runs", 2)
    (tmp_path / "checkpoint.bin").write_bytes(b"\x82damaged")
    assert "damaged" in refused(*command, "--resume")
    assert results(tmp_path) == before


def test_the_reported_fitness_comes_from_fresh_noise(khepera, tmp_path):
    result = khepera("evolve", "box-pushing", "--out", tmp_path, "--generations", 60)
    fresh = khepera("evaluate", tmp_path, "--trials", 500, "--seed", 9)
    assert result["fitness"] == pytest.approx(fresh["fitness"], abs=4)
    assert result["fitness"] > 250
    assert result["steps"] == 900 * (60 * 32 + 500)
    assert khepera("inspect", tmp_path)["best"]["fitness"] == result["fitness"]


def test_without_a_folder_nothing_is_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert len(evolve("box-pushing", generations=2).history) == 2
    assert not any(tmp_path.iterdir())


def test_a_run_of_version_1_opens_whole_and_goes_on(khepera, tmp_path):
    folder = shutil.copytree(SAMPLE, tmp_path / "run")
    old = read_history(folder / "history.csv")
    khepera("evolve", "box-pushing", "--out", folder, "--resume", "--generations", 5)
    assert read_history(folder / "history.csv")[:3] == old
    assert len(old) == 3


def test_a_version_1_run_of_a_moved_task_file_is_proved_again_and_goes_on(khepera, tmp_path):
    """Every stored score is simulated anew, so this fails if the simulator's bits ever change."""
    folder = shutil.copytree(SAMPLE.with_name("run-v1-task-file"), tmp_path / "run")
    old = read_history(folder / "history.csv")
    task = SAMPLE.with_name("task-v1.toml")
    khepera("evolve", task, "--out", folder, "--resume", "--generations", 5)
    assert read_history(folder / "history.csv")[:3] == old
    assert load_controller(folder / "best.khc").origin.task == str(task)


def test_a_checkpoint_is_replayed_and_not_simulated():
    settings, task = resolve("box-pushing", population=8, generations=3)
    evolution = Evolution(settings, task, checkpoint=Checkpoint(SAMPLE / "checkpoint.bin"))
    evolution._evaluator = None
    assert [evolution.next_generation().steps for _ in range(3)] == [3600, 7200, 10800]
