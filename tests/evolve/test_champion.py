"""best.khc is the best controller, and the fitness stored in it is not flattered."""

import numpy as np
import pytest

from evolve import evolve
from evolve.algorithms import es
from evolve.algorithms.protocol import Batch, Generation
from khepera.khc import load_controller
from sim import Task, World, evaluate, load_task, uniform


def peaks_early(encoding, size, seed):
    """Its choice drives straight ahead, fastest in generation 20."""
    for generation in range(1, 1000):
        vector = np.zeros(encoding.size)
        vector[8] = vector[17] = 1 / (1 + abs(generation - 20))  # the wheels' biases
        genomes = encoding.from_vectors([vector])
        yield Batch(genomes)
        yield Generation(genomes[0], 0, 0)


def progress(e):
    e.fitness = e.x - 500


def luck(e):
    e.fitness = uniform(e, -1, 1)


def test_the_best_generation_is_kept_and_not_the_last(monkeypatch):
    monkeypatch.setattr(es, "evolution_strategy", peaks_early)
    start = {"x": 500, "y": 500, "heading_deg": 0}
    task = Task(world=World(1000, 1000), steps=10, step=progress, starts=[start])
    outcome = evolve(task.under("nominal"), generations=60, network="layered:0", algorithm="es")
    assert [node.bias for node in outcome.controller.nodes] == [1, 1]
    assert outcome.last.nodes[0].bias == pytest.approx(1 / 41)
    assert outcome.fitness == pytest.approx(80 * np.tanh(1), rel=0.1)  # mm in one second


def test_going_on_does_not_replace_a_good_controller_with_a_worse_one(khepera, tmp_path):
    """This search's own choice scores about 298 in generation 60, and 273 in generation 360."""
    command, task = ("evolve", "discriminate", "--out", tmp_path), load_task("discriminate")
    khepera(*command, "--generations", 60)
    early = evaluate(load_controller(tmp_path), task, 1000, seed=1).fitness[0]
    khepera(*command, "--generations", 360, "--resume")
    assert evaluate(load_controller(tmp_path), task, 1000, seed=1).fitness[0] > early - 3


def test_the_fitness_of_a_lottery_winner_is_reported_as_nothing_special():
    """Every controller's true fitness is 0. The best of 15 on 16 trials would read about 0.25."""
    task = Task(world=World(1000, 1000), steps=1, step=luck)
    options = {"population": 4, "generations": 40, "network": "layered:0", "threads": 1}
    reported = [evolve(task, seed=seed, **options).fitness for seed in range(12)]
    standard_error = (1 / 3 / 500 / len(reported)) ** 0.5
    assert abs(np.mean(reported)) < 3 * standard_error
