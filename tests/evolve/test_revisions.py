"""Runs go on under a simulator whose scores have really changed."""

import shutil
from dataclasses import replace
from pathlib import Path

import msgspec
import pytest
from run_folders import files, results

import sim
from evolve import evolve
from evolve.algorithms import ALGORITHMS, staged
from evolve.algorithms.protocol import Generation
from evolve.genomes.networks import network
from evolve.history import read_histories
from khepera.khc import load_controller
from sim.tasks import box_pushing

SAMPLES = Path(__file__).parents[1] / "samples"
TODAY = sim.REVISION


@pytest.fixture
def revise(monkeypatch):
    """The next revision: its box pushers have only 60 of their 100 steps, and so score less."""

    def revise():
        task = box_pushing.task
        monkeypatch.setattr(box_pushing, "task", lambda model: replace(task(model), steps=60))
        monkeypatch.setattr(sim, "REVISION", sim.REVISION + 1)

    return revise


def true_fitness(controller):
    return sim.evaluate(controller, sim.load_task("box-pushing"), 500, seed=7).fitness[0]


@pytest.mark.parametrize(
    ("options", "before", "after"),
    [
        ("", 63, 100),
        ("--algorithm cma", 30, 40),
        ("--algorithm steady-state --population 20", 6, 9),
    ],
)
def test_a_run_goes_on_from_its_stored_state(khepera, tmp_path, revise, options, before, after):
    one, other = tmp_path / "one", tmp_path / "other"
    old = khepera("evolve", "box-pushing", *options.split(), "--out", one, "--generations", before)
    history, champion = read_histories(one)[0], load_controller(one)
    shutil.copytree(one, other)
    revise()
    assert true_fitness(champion) < 0.8 * old["fitness"]

    command = "evolve", "box-pushing", "--resume", "--out"
    rescored = khepera(*command, one)
    assert "stored search state" in rescored["runs"][0]["note"]
    assert rescored["fitness"] == pytest.approx(true_fitness(load_controller(one)), abs=3)
    assert rescored["fitness"] > true_fitness(champion) - 5
    assert load_controller(one).origin.revision == TODAY + 1

    assert not khepera(*command, one, "--generations", after - 1)["runs"][0]["note"]
    khepera(*command, one, "--generations", after)
    now = read_histories(one)[0]
    assert now[:before] == history and {each.revision for each in history} == {TODAY}
    assert [each.revision for each in now[before:]] == [TODAY + 1] * (after - before)
    assert now[before].best < 0.85 * history[-1].best  # no old score lives on in the search
    assert now[before].mean > history[0].mean + 20  # and it has not begun again
    khepera(*command, other, "--generations", after)
    assert files(one) == files(other)


@pytest.mark.parametrize("cause", ["another algorithm", "no checkpoint"])
def test_else_it_goes_on_from_its_best(khepera, tmp_path, revise, monkeypatch, cause):
    one, other = tmp_path / "one", tmp_path / "other"
    history = evolve("box-pushing", one, algorithm="es", generations=30, seed=1).history
    champion = load_controller(one)
    revise()
    if cause == "no checkpoint":
        (one / "checkpoint.bin").unlink()
    else:
        monkeypatch.setitem(ALGORITHMS, "es", ALGORITHMS["es"]._replace(options={"noise": 0.25}))
    shutil.copytree(one, other)
    command = "evolve", "box-pushing", "--resume", "--out"
    assert "its best controller" in khepera(*command, one)["runs"][0]["note"]
    assert load_controller(one).nodes == champion.nodes
    khepera(*command, one, "--generations", 45)
    result = khepera(*command, one, "--generations", 100)
    now = read_histories(one)[0]
    assert [each.steps for each in now[:30]] == [each.steps for each in history]
    assert [each.revision for each in now] == [TODAY] * 30 + [TODAY + 1] * 70
    assert now[30].mean > 0.7 * true_fitness(champion)
    assert result["fitness"] > true_fitness(champion) + 3
    khepera(*command, other, "--generations", 100)
    assert results(one) == results(other)


def test_a_run_from_a_system_that_rounds_otherwise_loses_nothing(tmp_path):
    first = evolve("box-pushing", tmp_path, generations=40)
    stored = msgspec.msgpack.decode((tmp_path / "checkpoint.bin").read_bytes())
    stored["entries"][3][0] += 1
    (tmp_path / "checkpoint.bin").write_bytes(msgspec.msgpack.encode(stored))
    history = (tmp_path / "history.csv").read_bytes()
    again = evolve("box-pushing", tmp_path, generations=41, resume=True)
    assert again.controller == replace(first.controller, origin=again.controller.origin)
    assert (tmp_path / "history.csv").read_bytes().startswith(history)


def test_an_edit_cannot_hide_behind_a_new_revision(khepera, refused, tmp_path, revise):
    task, run = tmp_path / "mine.toml", tmp_path / "run"
    khepera("new", task)
    khepera("evolve", task, "--out", run, "--generations", 2)
    before = files(run)
    revise()
    text = task.read_text()
    task.write_text(text.replace("avoidance = 1", "avoidance = 2"))
    assert "run's own copy" in refused("evolve", task, "--out", run, "--resume")
    assert files(run) == before
    khepera("evolve", run / "task" / "mine.toml", "--out", run, "--resume", "--generations", 3)
    task.write_text(text + "# A comment is no edit.\n")
    khepera("evolve", task, "--out", run, "--resume", "--generations", 4)


def test_the_staged_search_forgets_a_record_that_can_no_longer_be_reached():
    search = staged.staged(network("layered:0", sim.load_task("box-pushing")), 4, 0)
    request, champions = next(search), []
    while len(champions) < 4:
        if isinstance(request, Generation):
            champions.append(request.champion.tobytes())
            request = search.send(len(champions) == 3)
        elif request.by_start:
            request = search.send(0.8 + 0.01 * request.genomes[:, :4].astype(float))
        else:
            request = search.send([0.9 if len(champions) < 3 else 0.5])
    assert champions[1] == champions[2] != champions[3]


@pytest.mark.parametrize(
    ("sample", "task", "revision"),
    [
        ("run-v1", "box-pushing", 1),
        ("run-v1-task-file", SAMPLES / "task-v1.toml", 1),
        ("run-v2", SAMPLES / "run-v2" / "task" / "task-v1.toml", 2),
    ],
)
def test_a_run_of_each_version_opens_whole_and_goes_on(khepera, tmp_path, sample, task, revision):
    folder = shutil.copytree(SAMPLES / sample, tmp_path / "run")
    old = (folder / "history.csv").read_text().splitlines()[1:]
    assert khepera("inspect", folder)["best"]["revision"] == revision
    result = khepera("evolve", task, "--out", folder, "--resume", "--generations", len(old) + 2)
    assert "best controller" not in result["runs"][0]["note"]
    now = (folder / "history.csv").read_text().splitlines()[1:]
    assert [row.split(",")[:4] for row in now[:-2]] == [row.split(",")[:4] for row in old]
    assert [int(row.split(",")[4]) for row in now[-3:]] == [revision, TODAY, TODAY]
    assert "/" not in load_controller(folder).origin.task
    assert "/" not in (folder / "settings.toml").read_text()
    khepera("evaluate", folder, "--trials", 1)
