from dataclasses import replace

import numpy as np
import pytest
from simple_controllers import cruiser

from khepera.khc import BUILTIN, load_controller
from khepera.models import KHEPERA2, MODELS
from sim.evaluator import evaluate
from sim.simulation import Simulation
from sim.tasks import box_pushing, load_task

SHIPPED = load_controller("builtin:box-pushing")


def test_the_fitness_is_the_push_less_half_the_distance_to_the_box():
    simulation = Simulation(load_task("box-pushing"))
    simulation.begin(0, [4])
    x, y = simulation.scene().discs[0][:2]
    simulation.block.set(disc_x=[x + 30], disc_y=[y + 40], x=x + 30, y=y - 20)
    simulation.judge(1)
    assert simulation.block.fitness[0] == pytest.approx(50 - 60 / 2)


def test_the_starts_are_numbered_as_in_the_paper():
    aside = [start["disc_x"] - start["x"] for start in load_task("box-pushing").starts]
    assert sorted(np.argsort(np.abs(aside))[:3]) == [0, 4, 8]
    assert (np.argmax(aside), np.argmin(aside)) == (2, 6)
    assert aside[3] < 0 < aside[5]


def test_the_shipped_controller_beats_the_papers_best_mean():
    assert evaluate(SHIPPED, load_task("box-pushing"), 200).fitness[0] >= 311
    assert (BUILTIN / "khepera2" / "box-pushing.khc").stat().st_size < 1024


def test_the_walls_matter():
    task = load_task("box-pushing")
    smooth = box_pushing.task(KHEPERA2, box_pushing.Corridor(left_bumps_mm=0, right_bumps_mm=0))
    rough_score, smooth_score = (evaluate(SHIPPED, each).by_start[0] for each in (task, smooth))
    assert smooth_score[2] > rough_score[2] + 20
    assert evaluate(cruiser(), task).fitness[0] < 50


@pytest.mark.parametrize("kind", ["local-external", "global-internal", "local-internal"])
def test_each_other_fitness_prefers_pushing_to_driving_past(kind):
    task = load_task(f"box-pushing-{kind}")
    pusher, passer = (evaluate(each, task, 20) for each in (SHIPPED, cruiser()))
    assert pusher.fitness[0] > passer.fitness[0] + 0.1
    assert pusher.reports["pushed_mm"].mean() > 300


def test_the_local_external_fitness_adds_up_to_the_path():
    task = replace(load_task("box-pushing-local-external"), steps=2)
    simulation = Simulation(task)
    simulation.begin(0, [4])
    (x, y), apart = simulation.scene().discs[0][:2], box_pushing.CORRIDOR.box_ahead_mm
    for box_x, box_y in (x + 30, y), (x + 30, y + 40):
        simulation.block.set(disc_x=[box_x], disc_y=[box_y], x=box_x, y=box_y - 60)
        simulation.judge(1)
    assert simulation.block.fitness[0] == pytest.approx(30 + 40 - (60 - apart) / 2)


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_every_model_can_push(model):
    scores = evaluate(cruiser(model), load_task("box-pushing", model), 5)
    assert scores.reports["pushed_mm"][0, 4] > 50
