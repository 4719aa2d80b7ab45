"""A run's folder holds all that it needs, and none of the user's paths."""

import os
import shutil
import sys
import zlib
from dataclasses import replace
from pathlib import Path

import pytest
from PIL import Image, ImageDraw
from run_folders import files, started

from evolve import evolve
from khepera.cli import show
from khepera.khc import load_controller, save_controller
from khepera.models import KHEPERA2
from khepera.profile import nominal_profile
from sim import load_task
from sim.taskfile import copies

TOML = "duration_s = 3\nfitness.forward = {weight}\nworld.plan = '{plan}'\n"
PYTHON = """from pathlib import Path
from sim import *
import prize, parts.bonus
HERE = Path(__file__).parent
EXTRA = float((HERE / "data" / "extra.txt").read_text()) + float(open("here.txt").read())
def step(e):
    e.fitness = prize.worth() + parts.bonus.worth() + EXTRA + e.width
task = Task(world=read_plan(HERE / ".." / "plans" / "room.png", height_mm=400), steps=2, step=step)
"""


def draw_plan(path, width=200):
    path.parent.mkdir(parents=True, exist_ok=True)
    picture = Image.new("L", (width, 100), 255)
    ImageDraw.Draw(picture).rectangle((20, 0, 24, 30), fill=0)
    picture.save(path)


@pytest.fixture
def project(tmp_path, monkeypatch):
    folder = tmp_path / "private-name" / "project"
    folder.mkdir(parents=True)
    monkeypatch.chdir(folder)
    return folder


def moved_alone(project, monkeypatch):
    """The run, somewhere else, with all else gone."""
    monkeypatch.chdir(project.parents[1])
    run = shutil.move(project / "run", project.parents[1] / "elsewhere")
    shutil.rmtree(project.parent)
    return Path(run)


@pytest.mark.parametrize("plan", ["room.png", "plans/room.png", "../room.png", "{}/room.png"])
def test_a_run_outlives_its_task_plan_and_profile(project, plan, khepera, monkeypatch):
    plan = plan.format(project.parent)
    draw_plan(project / plan)
    Path("mine.toml").write_text(TOML.format(weight=1, plan=plan), "utf-8")
    Path("robot.toml").write_bytes(nominal_profile(KHEPERA2).to_toml())
    command = "--out", project / "run", "--profile", project / "robot.toml", "--generations", 2
    khepera("evolve", project / "mine.toml", *command)
    khepera("run", project / "run", "--port", "mock://", "--log", "run/drive.mcap")
    before = khepera("evaluate", "run", "--task", "mine.toml", "--trials", 3)["fitness"]
    run = moved_alone(project, monkeypatch)
    held = files(run) | {"best.khc": zlib.decompress((run / "best.khc").read_bytes()[10:-4])}
    assert [name for name, data in held.items() if b"private-name" in data] == []
    assert khepera("evaluate", run, "--trials", 3)["fitness"] == before
    for command in ("run", run), ("replay", run / "drive.mcap"):
        assert Path(khepera(*command, "--port", "mock://")["task"]) == run / "task" / "mine.toml"
    khepera("evolve", run / "task" / "mine.toml", "--out", run, "--resume", "--generations", 3)


def test_a_python_task_is_kept_with_all_that_it_read(project, khepera, refused, monkeypatch):
    draw_plan(project / "plans" / "room.png")
    written = {
        "code/mine.py": PYTHON,
        "code/prize.py": "def worth():\n    return 1\n",
        "code/parts/bonus.py": "def worth():\n    return 20\n",
        "code/data/extra.txt": "3000",
        "code/diary.txt": "not part of the task",
        "here.txt": "40000",
    }
    for name, text in written.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    assert evolve("code/mine.py", "run", generations=1, threads=1).fitness == 43821
    assert "parts" not in sys.modules
    run = moved_alone(project, monkeypatch)
    kept = {"mine.py", "prize.py", "parts/bonus.py", "data/extra.txt", "here.txt", "room.png"}
    assert set(files(run / "task")) == kept
    copy = run / "task" / "mine.py"
    assert f"add --task {copy}" in refused("evaluate", run)
    assert khepera("evaluate", run, "--task", copy, "--trials", 1)["fitness"] == 43821
    assert khepera("evolve", copy, "--out", run, "--resume", "--generations", 2)["fitness"] == 43821


def test_an_edit_never_passes_for_the_task_that_was_evolved(project, khepera, refused, monkeypatch):
    draw_plan(project / "room.png")
    Path("mine.toml").write_text(TOML.format(weight=1, plan="room.png"))
    save_controller(evolve("mine.toml", "run", generations=20, threads=1).controller, "alone.khc")
    before = khepera("evaluate", "run")["fitness"]
    assert khepera("evaluate", "alone.khc")["fitness"] == before > 0.1
    Path("mine.toml").write_text(TOML.format(weight=-100, plan="room.png"))
    assert khepera("evaluate", "run")["fitness"] == before
    assert "not found as it was" in refused("evaluate", "alone.khc")
    assert "run's own copy" in refused("evolve", "mine.toml", "--out", "run", "--resume")

    titles = []
    monkeypatch.setattr(show, "save_figure", lambda figure, _: titles.append(figure.get_suptitle()))
    khepera("show", "run", "--task", "mine.toml", "--start", 0)
    assert float(titles[0].split()[5]) == pytest.approx(-100 * before, rel=0.1)

    draw_plan(project / "run" / "task" / "room.png", width=150)
    assert "not found as it was" in refused("evaluate", "run")


def test_a_task_that_a_program_varied_does_not_pass_for_its_namesake(project, refused):
    avoid = load_task("avoid")
    same = evolve(replace(avoid, generations=1).under("nominal"), threads=1)
    assert same.controller.origin.task == "avoid"
    evolve(replace(avoid, steps=5), "run", generations=1, threads=1)
    assert load_controller("run").origin.task == "avoid (changed)"
    assert "--task" in refused("evaluate", "run")


def test_a_tasks_files_have_a_limit(project, refused, monkeypatch):
    monkeypatch.setattr(copies, "MAX_BYTES", 100)
    draw_plan(project / "room.png")
    assert "over 100 bytes" in refused("evolve", "room.png", "--out", "run")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems' file names are all Unicode")
def test_names_in_latin_1(tmp_path, khepera):
    folder = tmp_path / os.fsdecode(b"L\xe9a")
    folder.mkdir()
    task, run = folder / os.fsdecode(b"caf\xe9.toml"), folder / "run"
    khepera("new", task)
    strict = started("evolve", task, "--out", run, "--generations", 1, PYTHONIOENCODING="utf-8")
    assert "Traceback" not in strict.communicate()[1] and strict.returncode == 0
    khepera("evolve", task, "--out", run, "--resume", "--generations", 2)
    khepera("show", task, "--output", folder / "a.png", "--start", 0)
    assert "avoidance" in khepera("evaluate", run, "--trials", 1)["reports"]
