import math
from dataclasses import replace

import pytest
from msgspec import structs

from khepera.khc import load_controller
from khepera.models import KHEPERA2, MODELS
from khepera.profile import nominal_profile
from khepera.robot import WheelSpeeds
from sim.evaluator import evaluate
from sim.robot import SimulatedRobot
from sim.tasks import load_task
from sim.tasks.avoid import STEPS
from sim.world import World


def fitness_a_step(orders, y_mm=1000, profile=None):
    task = load_task("avoid", profile=profile, conditions="nominal")
    body = SimulatedRobot(replace(task, world=World(2000, 2000)))
    body.put(1000, y_mm, 0)
    for order in orders * (10 // len(orders)):
        body.drive(WheelSpeeds(*order))
        body.advance(task.period_s)
    return body.outcome["fitness"] * STEPS / 10


@pytest.mark.parametrize(
    ("orders", "wanted"),
    [
        ([(10, 10)], 1),
        ([(5, 5)], 0.5),
        ([(10, 5)], 0.75 * (1 - math.sqrt(0.25))),
        ([(10, -10)], 0),
        ([(10, 10), (-10, -10)], 0),
    ],
    ids=["full speed", "half speed", "curve", "spin", "shuffle"],
)
def test_fitness_in_the_open(orders, wanted):
    assert fitness_a_step(orders) == pytest.approx(wanted, abs=0.015)


def test_a_near_wall_costs_fitness_and_a_high_idle_level_does_not():
    assert 0.4 < fitness_a_step([(10, 10)], y_mm=KHEPERA2.radius_mm + 12) < 0.8
    typical = nominal_profile(KHEPERA2)
    sensors = tuple(structs.replace(each, offset=180) for each in typical.proximity)
    assert fitness_a_step([(10, 10)], profile=structs.replace(typical, proximity=sensors)) > 0.98


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_every_model_starts_clear_of_the_walls_somewhere_new(model):
    bodies = [SimulatedRobot("avoid", model=model, seed=seed) for seed in range(5)]
    assert len({body.pose for body in bodies}) == 5


def test_the_shipped_controller_scores_what_it_says_and_roams_five_minutes():
    controller, task = load_controller("builtin:avoid"), load_task("avoid")
    fitness = evaluate(controller, task, 50, threads=1).fitness[0]
    assert fitness == pytest.approx(controller.origin.fitness, abs=0.01)
    for conditions, share in ("nominal", 0.99), ("varied", 0.9):
        long_run = evaluate(controller, replace(task.under(conditions), steps=3000), 25, threads=1)
        assert long_run.steps > share * 3000 * 25 * len(task.starts)
