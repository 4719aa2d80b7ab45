"""Novelty search and MAP-Elites, and the descriptors that they ask for."""

from dataclasses import replace

import numpy as np
import pytest
from run_folders import results
from simple_controllers import cruiser

from evolve import evolve
from evolve.algorithms import ALGORITHMS
from evolve.algorithms.protocol import Generation
from evolve.behaviour import Describer
from evolve.evolution import Evolution
from evolve.genomes.networks import network
from khepera.errors import KheperaError
from sim import Disc, Task, World, load_task

ENCODING = network("layered:0", load_task("box-pushing"))
both = pytest.mark.parametrize("name", ["novelty", "map-elites"])

# Two seconds straight ahead at 80 mm/s, past a cylinder and a box.
DRIVE = Task(
    world=World(1000, 400, discs=(Disc(900, 300, 20), Disc(700, 100, 20, movable=True))),
    starts=[{"x": 100, "y": y, "heading_deg": 0} for y in (100, 300)],
    steps=20,
).under("nominal")


def described(task):
    controller = cruiser(period_s=0.1)
    return Describer(task, controller, 1)(controller.parameters()[None], 4, 0, False)[0][0, 1:]


def test_by_default_behaviour_is_where_the_robot_and_the_box_ended_and_how_far_it_ranged():
    assert described(replace(DRIVE, reports=("steps",))) == pytest.approx(
        [260 / 1000, 200 / 400, 160 / 1400, 700 / 1000, 100 / 400], abs=0.02
    )


def test_a_task_may_name_its_own():
    assert described(replace(DRIVE, behaviour=("steps", "x"))) == pytest.approx([20, 260], abs=12)


@pytest.mark.parametrize(
    ("behaviour", "cause"), [(("xx",), "Did you mean 'x'"), (("x", "disc_x"), "at most 8")]
)
def test_bad_behaviour_is_refused_and_leaves_no_folder(tmp_path, behaviour, cause):
    with pytest.raises(KheperaError, match=cause):
        evolve(replace(DRIVE, behaviour=behaviour), tmp_path / "run", algorithm="novelty")
    assert not (tmp_path / "run").exists()


def generations(name, score, most, luck=0.0):
    """The first weight is the behaviour, in units that the algorithm is not told."""
    search, rng = ALGORITHMS[name].search(ENCODING, 32, 1), np.random.default_rng(0)
    request, reports = next(search), []
    while len(reports) < most and not (reports and reports[-1].last):
        if isinstance(request, Generation):
            reports.append(request)
            request = next(search)
        else:
            first = request.genomes[:, 0].astype(float)
            fitness = score(first) + rng.normal(0, luck / request.trials**0.5, len(first))
            table = np.column_stack([fitness, 1000 * first.clip(-9, 9)])
            request = search.send(table if request.described else fitness)
    return reports


def trap(weight):
    """Everything slopes up to 0 at 0. The prize lies 5 deviations of the first weights away."""
    return np.where(weight > 5, 5.0, -abs(weight))


@both
def test_it_leaves_a_trap_that_holds_the_evolution_strategy(name):
    assert abs(generations("es", trap, 150)[-1].champion[0]) < 1
    assert generations(name, trap, 150)[-1].champion[0] > 5


@both
def test_a_lucky_score_does_not_make_a_champion(name):
    """Luck of 2 is 0.5 in a retest of 16 trials, beside a loss of 3 outside the good range."""
    reports = generations(name, lambda weight: -3.0 * (abs(weight) > 0.5), 60, luck=2)
    assert all(abs(each.champion[0]) <= 0.5 for each in reports)


@both
def test_it_ends_when_nothing_new_has_been_found_for_long(name):
    assert 410 < len(generations(name, np.zeros_like, 2000)) < 800


@both
def test_threads_and_interruptions_change_no_byte(tmp_path, monkeypatch, name):
    options = {"algorithm": name, "population": 16, "generations": 23}
    evolve("box-pushing", tmp_path / "whole", threads=1, **options)
    advance, calls = Evolution.advance, iter(range(1000))

    def interrupted(self):
        if next(calls) == 6:  # between the fifth generation's batch and its retest
            raise KeyboardInterrupt
        return advance(self)

    monkeypatch.setattr(Evolution, "advance", interrupted)
    with pytest.raises(KeyboardInterrupt):
        evolve("box-pushing", tmp_path / "parts", threads=2, **options)
    assert not evolve("box-pushing", tmp_path / "parts", threads=2, resume=True, **options).note
    assert results(tmp_path / "whole") == results(tmp_path / "parts")


def test_a_task_file_chooses_the_search_and_its_behaviour(khepera, refused, tmp_path):
    task, run = tmp_path / "mine.toml", tmp_path / "run"
    khepera("new", task)
    text = (
        task.read_text().replace('"novelty" ', '"map-elites" ').replace("# behaviour", "behaviour")
    )
    task.write_text(text)
    assert load_task(task).reports == ("avoidance", "survived", "explored", "x_mm")
    text = text.replace('"x_mm", "explored"', '"avoidance", "survived"')  # no new hook to compile
    task.write_text(text)
    khepera("evolve", task, "--out", run, "--generations", 2, "--population", 4)
    assert khepera("inspect", run)["algorithm"] == "map-elites"
    task.write_text(text.replace('"avoidance", "survived"', '"survived", "avoidance"'))
    assert "not the task" in refused("evolve", task, "--out", run, "--resume")
    task.write_text(text.replace('"avoidance", ', '"xmm", '))
    assert "Did you mean 'x_mm'" in refused("evolve", task, "--out", tmp_path / "other")
