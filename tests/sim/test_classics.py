"""Light seeking, discrimination, homing and the maze, and the controllers that ship for them."""

import numpy as np
import pytest
from simple_controllers import cruiser

from evolve import Problem
from khepera.khc import load_controller
from khepera.models import KHEPERA1, MODELS
from sim import evaluate, load_task
from sim.gym.fleet import Fleet
from sim.simulation import Simulation

GOOD = {"light-seeking": 0.6, "discriminate": 270, "homing": 0.6, "maze": -20}


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
@pytest.mark.parametrize("name", GOOD)
def test_every_model_fits_every_start(name, model):
    problem = Problem(load_task(name, model), threads=1)
    vectors = np.random.default_rng(0).normal(size=(8, problem.size))
    assert len(set(problem.evaluate(vectors).fitness)) > 1


@pytest.mark.parametrize(("name", "good"), GOOD.items())
def test_the_shipped_controller_does_what_driving_ahead_does_not(name, good):
    task, shipped = load_task(name), load_controller(f"builtin:{name}")
    scores = evaluate(shipped, task, 200, seed=1, threads=1)
    assert scores.fitness[0] > good
    assert abs(scores.fitness[0] - shipped.origin.fitness) < 0.4 * scores.std[0]
    assert (
        evaluate(cruiser(period_s=task.period_s), task, 10, threads=1).fitness[0] < good / 2 - 0.1
    )


@pytest.mark.parametrize(("name", "good"), GOOD.items())
def test_the_shipped_controller_does_its_job_on_the_mock(khepera, name, good):
    def fitness(seed):
        port, steps = f"mock://?seed={seed}", load_task(name).steps
        result = khepera("run", f"builtin:{name}", "--port", port, "--steps", steps)
        return result["outcome"]["fitness"]

    assert np.median([fitness(seed) for seed in range(3)]) > good


def test_discriminate_is_er_discrim():
    task = load_task("discriminate", KHEPERA1)
    assert (task.world.width_mm, task.world.height_mm, task.steps) == (400, 400, 500)
    assert (len(task.starts), task.period_s, task.top_speed_mm_s) == (10, 0.1, 144)
    assert Problem(task, "layered:10").size == (8 + 1) * 10 + (10 + 1) * 2
    simulation = Simulation(task)
    block = simulation.block
    simulation.begin(0, range(32))
    for values, low, high in [
        (block.disc_x[0], 100, 300),
        (block.disc_y[0], 100, 200),
        (block.x, 150, 250),
        (block.y, 270, 370),
    ]:
        assert low <= values.min() and values.max() <= high and np.ptp(values) > 0.7 * (high - low)
    block.x[:2], block.y[:2] = block.disc_x[0, :2] + 27.5 + 12.5 + [59, 61], block.disc_y[0, :2]
    simulation.judge()
    assert block.fitness[:2].tolist() == [1, 0]


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_the_controllers_battery_gauge_follows_the_tasks_battery(model):
    fleet, rng = Fleet(load_task("homing", model), 32), np.random.default_rng(0)
    for robot in range(32):
        fleet.restart(robot, rng)
    fleet.step(np.zeros((32, 2)))
    fields = fleet.simulations[0].fields
    # One drives over the charger, however the others fare.
    fields["x"][0], fields["y"][0] = 3.5 * model.radius_mm, 1.5 * model.radius_mm
    fields["cos"][0], fields["sin"][0] = -0.8, 0.6
    for _ in range(90):
        gauge = fleet.observations[:, -1].copy()
        fleet.step(np.tile([0.6, 1], (32, 1)))
        assert gauge == pytest.approx(fields["drained"] / 100, abs=1e-4)
    assert fields["recharges"].any() and not fields["recharges"].all()
