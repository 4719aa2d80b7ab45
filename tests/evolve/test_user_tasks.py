"""From a user's own task or optimiser to the mock robot: the API, the templates, the examples."""

import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from run_folders import files

from evolve import Problem, evolve
from khepera.errors import KheperaError
from khepera.khc import load_controller
from sim import evaluate, load_task

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize(("suffix", "good"), [(".toml", 0.7), (".py", 200)])
def test_a_new_task_runs_as_it_is(tmp_path, khepera, monkeypatch, suffix, good):
    monkeypatch.chdir(tmp_path)
    name = f"mine{suffix}"
    khepera("new", name)
    khepera("show", name, "--start", 0)
    assert khepera("evolve", name, "--out", "run", "--threads", 1)["fitness"] > good
    assert Path("mine.png").exists()


def test_a_toml_task_is_found_again_from_another_folder(tmp_path, khepera, monkeypatch):
    monkeypatch.chdir(EXAMPLES)
    evolve("corridor.toml", tmp_path / "run", generations=2, threads=1)
    monkeypatch.chdir(tmp_path)
    assert "avoidance" in khepera("evaluate", "run/best.khc", "--trials", 1)["reports"]


@pytest.mark.parametrize(("name", "good"), [("corridor.toml", 0.7), ("custom_task.py", 2.5)])
def test_a_short_task_evolves_and_then_does_its_job_on_the_mock(tmp_path, khepera, name, good):
    task = EXAMPLES / name
    assert len(task.read_text().splitlines()) < 40
    assert evolve(task, tmp_path, threads=1).fitness > good
    port = f"mock://?task={task}"
    result = khepera("run", tmp_path / "best.khc", "--port", port, "--steps", load_task(task).steps)
    assert result["outcome"]["fitness"] > good


def test_resuming_notices_an_edit_that_early_generations_never_reach(tmp_path):
    path, run = tmp_path / "mine.py", tmp_path / "run"

    def go(bonus, generations, out=run, comment=""):
        path.write_text(
            f"from sim import *{comment}\n"
            f"def step(e):\n    e.fitness = e.y - 500 + (e.y > 652) * {bonus}\n"
            "task = Task(world=World(1000, 1000), steps=20, step=step).under('nominal')\n"
        )
        return evolve(path, out, algorithm="es", generations=generations, threads=1, resume=True)

    history = go(0, 30).history
    assert history[0].best < 152 < history[-1].best
    with pytest.raises(KheperaError, match="scores differently"):
        go(1000, 35)
    assert go(0, 35, comment="  # a note") == go(0, 35, out=None)


def test_resuming_with_other_sensors_leaves_the_run_as_it_was(tmp_path, khepera, refused):
    task, run = tmp_path / "mine.toml", tmp_path / "run"
    khepera("new", task)
    khepera("evolve", task, "--out", run, "--generations", 2)
    before = files(run)
    task.write_text(task.read_text().replace('proximity = "all"', "proximity = [45, -45]"))
    command = "evolve", task, "--out", run, "--resume", "--generations", 9
    assert "scores differently" in refused(*command)
    assert files(run) == before


def test_resuming_notices_a_changed_copy_of_a_built_in_task(tmp_path):
    task = load_task("avoid")
    evolve(task, tmp_path, generations=2, threads=1)
    with pytest.raises(KheperaError, match="scores differently"):
        evolve(replace(task, steps=50), tmp_path, generations=3, threads=1, resume=True)
    assert len(evolve("avoid", tmp_path, generations=3, threads=1, resume=True).history) == 3


def test_a_batch_gives_fitness_and_descriptors_that_its_controllers_repeat():
    problem = Problem("maze", threads=1)
    vectors = np.random.default_rng(0).normal(size=(5, problem.size))
    scores = problem.evaluate(vectors, trials=2, seed=3, shared_noise=True)
    assert scores.descriptors.shape == (5, 2) and len(set(scores.fitness)) > 2
    for row, vector in enumerate(vectors):
        alone = evaluate(problem.controller(vector), problem.task, 2, seed=3, threads=1)
        assert alone.fitness[0] == scores.fitness[row]
        assert (alone.descriptors[0] == scores.descriptors[row]).all()


@pytest.mark.parametrize("vectors", [np.zeros((2, 3)), np.zeros(66), np.full((1, 66), np.nan)])
def test_a_bad_batch_is_refused(vectors):
    with pytest.raises(KheperaError, match="rows of 66 finite numbers"):
        Problem("maze").evaluate(vectors)


@pytest.mark.parametrize(
    ("name", "rounds", "task", "good"),
    [("map_elites.py", 10, "maze", -250), ("gym_agent.py", 25, "light-seeking", 0.25)],
)
def test_an_example_saves_a_controller_that_has_learned(tmp_path, name, rounds, task, good):
    runpy.run_path(str(EXAMPLES / name))["main"](str(tmp_path / "found.khc"), rounds)
    controller = load_controller(tmp_path / "found.khc")
    assert evaluate(controller, load_task(task), 10, threads=1).fitness[0] > good
