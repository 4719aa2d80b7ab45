"""A search that starts from a controller, and a budget of steps."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from random_controllers import seeds
from run_folders import results
from simple_controllers import cruiser

from evolve import Problem, evolve
from evolve.dice import new_dice
from evolve.genomes import controllers
from evolve.genomes.networks import network
from evolve.parent import Parent
from khepera.errors import KheperaError
from khepera.khc import load_controller, save_controller
from khepera.network import Runner
from khepera.robot import Readings
from sim import Sensors, load_task

AVOID = load_task("avoid")
LIT = replace(AVOID, sensors=Sensors(light="all", floor=True))
GROWN = {
    "layered:3": "layered:7",
    "layered:3,2": "layered:4,5",
    "ctrnn:2": "ctrnn:5",
    "mirrored:2": "mirrored:4",
    "recurrent:2": "recurrent:3",
    "leaky:3": "leaky:5",
}


def speeds(controller, seed=0):
    rng, runner = np.random.default_rng(seed), Runner(controller)
    counts = {"proximity": 8, "light": 8, "floor": 1}
    steps = (
        Readings({s: tuple(rng.integers(500, size=n)) for s, n in counts.items()})
        for _ in range(30)
    )
    return [runner.step(readings) for readings in steps]


@settings(max_examples=24)
@given(st.sampled_from(list(GROWN)), seeds)
def test_a_larger_problem_with_more_sensors_holds_the_controller(name, seed):
    small, large = Problem(AVOID, name), Problem(LIT, GROWN[name])
    vector = np.random.default_rng(seed).normal(0, 0.3, small.size).astype("f4").clip(-0.9, 0.9)
    controller = small.controller(vector)
    assert small.vector(controller) == pytest.approx(vector, abs=1e-6)
    assert speeds(large.controller(large.vector(controller))) == speeds(controller)


def test_a_network_that_cannot_hold_it_says_what_can():
    with pytest.raises(KheperaError, match="parent=controller"):
        Problem(AVOID, "layered:2").vector(load_controller("builtin:avoid"))


@settings(max_examples=20)
@given(
    st.sampled_from([*GROWN, "tagged", "feedforward"]), st.sampled_from([*GROWN, "parent"]), seeds
)
def test_the_first_genome_of_any_network_behaves_as_any_parent(own, wanted, seed):
    encoding = network(own, AVOID)
    (parent,) = controllers(encoding, encoding.random(new_dice(seed), 1))
    child = Parent.of(parent, None).encoding(wanted, LIT)
    (first,) = controllers(child, child.from_vectors(np.zeros((1, child.size))))
    assert speeds(first) == speeds(parent)


@pytest.mark.parametrize("algorithm", ["es", "cma", "steady-state", "generational", "map-elites"])
def test_any_algorithm_begins_as_good_as_its_parent_and_records_it(khepera, tmp_path, algorithm):
    options = "--from", "builtin:avoid", "--algorithm", algorithm, "--population", 8
    result = khepera("evolve", "avoid", *options, "--generations", 1, "--out", tmp_path)
    assert result["fitness"] > 0.7
    assert load_controller(tmp_path).origin.parent.startswith("builtin:avoid (checksum ")


@pytest.mark.parametrize("model", ["khepera1", "khepera3", "khepera4", "epuck"])
def test_a_controller_moves_to_another_model_and_back_by_default(model):
    child = evolve("avoid", parent=load_controller("builtin:avoid"), model=model, steps=3_000_000)
    assert child.controller.model.name == model and child.fitness > 0.45
    assert evolve("avoid", parent=child.controller, generations=1).controller.model.name == model


def test_a_hand_built_parent_gains_the_senses_that_it_lacks():
    outcome = evolve("avoid", parent=cruiser(period_s=0.1), generations=80)
    assert len(outcome.controller.inputs) == 8 and outcome.fitness > 0.3


def test_a_run_resumes_without_its_parents_file_and_takes_no_other(khepera, refused, tmp_path):
    file, parts, whole = tmp_path / "mother.khc", tmp_path / "parts", tmp_path / "whole"
    save_controller(load_controller("builtin:avoid"), file)
    khepera("evolve", "avoid", "--from", file, "--steps", 4_000_000, "--out", whole)
    khepera("evolve", "avoid", "--from", file, "--steps", 2_000_000, "--out", parts)
    file.unlink()
    assert "another parent" in refused(
        "evolve", "avoid", "--from", "builtin:maze", "--out", parts, "--resume"
    )
    khepera("evolve", "avoid", "--steps", 4_000_000, "--out", parts, "--resume")
    assert results(parts) == results(whole)


@pytest.mark.parametrize("task", ["avoid", "box-pushing"])
def test_a_budget_is_used_and_not_passed(khepera, tmp_path, task):
    assert 7e6 < khepera("evolve", task, "--steps", 8_000_000, "--out", tmp_path)["steps"] <= 8e6
