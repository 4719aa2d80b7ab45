"""The fitness on trajectories worked out on paper.

The arena is 500 mm long, so its centre is at 250 and its band spans 175 to 325. The robot starts
on the left. The goal is on the right, from 385 to 455: 135 mm from the centre.
"""

import numpy as np
import pytest

from khepera.khc import load_controller
from sim.evaluator import evaluate
from sim.simulation import Simulation
from sim.tasks import landmark, load_task, task_for

NEAR, FAR = 0, 1
CRASH = "crash"


def season(start, trial=1):
    simulation = Simulation(load_task("landmark", conditions="paper"))
    simulation.begin(0, [start])
    simulation.block.set(width=500, patch_x=[420], x=100)
    for name, value in {"half_band": 75, "start_side": -1, "goal_side": 1, "trial": trial}.items():
        simulation.fields[name][:] = value
    return simulation


def follow(simulation, path):
    """The trial's score and success. It must end at the path's last step, and not before."""
    block, fields = simulation.block, simulation.fields
    trial = int(fields["trial"][0])
    for place in path:
        assert fields["trial"][0] == trial
        block.set(bumped=1) if place == CRASH else block.set(x=place)
        simulation.judge(1)
    assert fields["trial"][0] == trial + 1
    return block.fitness[0] * 13, fields["success"][trial, 0]


@pytest.mark.parametrize(
    ("start", "path", "score", "success"),
    [
        (NEAR, [200, 250, 300, *[400] * 25], 3 * (3 + 1), 1),
        (FAR, [200, 250, 300, *[400] * 25], 3 + 1, 1),
        # Never at the centre, whether out of time or crashed: b = 0.
        (NEAR, [200] * 90, 0, 0),
        (NEAR, [200, CRASH], 0, 0),
        # A third of the way from 135 mm, and then the second time limit.
        (FAR, [250, *[295] * 90], 3 * 45 / 135, 0),
        # Out of the band on the wrong side: c = 1/3, and the furthest distance grows to 285.
        (FAR, [250, 100, *[400] * 25], (3 + 1) / 3, 0),
        (NEAR, [250, 100, *[290] * 89], 3 * (3 * 190 / 285) / 3, 0),
        # Backing off inside the band is no mistake.
        (FAR, [250, 185, *[400] * 25], 3 + 1, 1),
        # A new furthest distance forgets the nearest.
        (FAR, [250, 380, *[200] * 89], 0, 0),
        # The longest unbroken stay counts, not the sum.
        (FAR, [250, *[400] * 10, 380, *[400] * 5, *[380] * 74], 3 + 10 / 25, 1),
        # A crash after the centre: d = 1/5, alone and with c.
        (NEAR, [250, *[400] * 5, 470, CRASH], 3 * (3 + 5 / 25) / 5, 0),
        (FAR, [250, 100, 195, CRASH], (3 * 95 / 285) / 3 / 5, 0),
    ],
)
def test_a_trials_score(start, path, score, success):
    assert follow(season(start), path) == (pytest.approx(score, abs=1e-5), success)


def test_the_first_trial_is_counted_but_not_scored():
    assert follow(season(NEAR, trial=0), [250, *[400] * 25]) == (0, 1)


def test_light_and_goal_appear_at_the_centre():
    simulation = season(NEAR)
    seen = []
    for x in 249, 250:
        simulation.block.set(x=x)
        simulation.judge(1)
        scene = simulation.scene()
        seen.append((scene.lamps[0].reach_mm > 0, scene.patches[0].width_mm))
    assert seen == [(False, 0), (True, 70)]


def test_the_light_is_at_the_goals_end_only_in_near_seasons():
    simulation = Simulation(load_task("landmark"))
    simulation.begin(3, range(32))
    block = simulation.block
    goal_right, lamp_right = block.patch_x[0] > block.width / 2, block.lamp_x[0] > block.width / 2
    assert (goal_right == lamp_right).tolist() == [True, False] * 16
    assert 8 <= goal_right.sum() <= 24
    assert len(set(block.width)) == 32
    assert (abs(block.x - block.width / 2) >= simulation.fields["half_band"]).all()


def test_a_failure_redraws_the_arena_but_keeps_the_network():
    simulation = Simulation(load_task("landmark"), load_controller("builtin:landmark"))
    simulation.sense(), simulation.think()
    width, values = simulation.block.width[0], simulation.block.values[:, 0].copy()
    follow(simulation, [CRASH])
    assert simulation.block.width[0] != width
    assert values.any()
    assert (simulation.block.values[:, 0] == values).all()


def test_the_inputs_are_the_papers():
    inputs = [(str(each.sense), each.sensor) for each in load_task("landmark").inputs]
    front = [("proximity", i) for i in range(6)]
    assert inputs == [*front, ("light", 1), ("light", 4), ("light", 6), ("floor", 0)]


def test_the_shipped_controller_learns_and_is_not_told():
    controller = load_controller("builtin:landmark")
    rates = landmark.success_rates(evaluate(controller, task_for(controller), 500))["success"]
    near, far = np.array(rates["near"]), np.array(rates["far"])
    assert min(near[7:].mean(), far[7:].mean()) >= 0.95
    assert (near[0] + far[0]) / 2 <= 0.55
