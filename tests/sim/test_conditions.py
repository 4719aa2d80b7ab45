from dataclasses import asdict, replace

import numpy as np
import pytest

from khepera.compute.lanes import LANES
from khepera.models import KHEPERA2
from khepera.profile import nominal_profile
from khepera.robot import Sense, WheelSpeeds
from sim.conditions import ANY_ROBOT, NOMINAL, ONE_ROBOT, TYPICAL_ROBOT, Variation
from sim.robot import SimulatedRobot
from sim.simulation import Simulation
from sim.tasks import BUILTIN, load_task

# How to read back what each lane drew, for a typical Khepera II.
DRAWN = {
    "gain": lambda b: b.gain[1] / 960,
    "offset": lambda b: b.offset[1] / 40 - 1,
    "bearing_deg": lambda b: np.degrees(np.arctan2(b.axis_sin[1], b.axis_cos[1])) - 44,
    "reflectance": lambda b: b.wall_reflectance,
    "dead_zone": lambda b: b.threshold[1] / 1020,
    "disc_reflectance": lambda b: b.disc_reflectance,
    "narrowing": lambda b: b.narrowing,
    "bounced_light": lambda b: b.bounced_light,
    "friction": lambda b: b.friction / 0.3,
    "stall": lambda b: b.stall,
    "light_gain": lambda b: b.light_gain[1],
    "wheel_gain": lambda b: b.left_gain,
    "wheel_base": lambda b: b.wheel_base / 52.5,
    "motor_lag_s": lambda b: b.motor_lag,
    "latency_s": lambda b: b.latency,
}


def draws(task):
    simulation, rows = Simulation(task), []
    for seed in range(600 // LANES):
        simulation.begin(seed, range(LANES))
        rows.append([np.array(read(simulation.block)) for read in DRAWN.values()])
    return dict(zip(DRAWN, np.concatenate(rows, axis=1), strict=True))


@pytest.mark.parametrize(
    ("options", "variation"),
    [
        ({}, ANY_ROBOT),
        ({"profile": nominal_profile(KHEPERA2)}, ONE_ROBOT),
        ({"conditions": "nominal"}, TYPICAL_ROBOT),
    ],
    ids=["default", "calibrated", "nominal"],
)
def test_episodes_fill_each_range_and_keep_within_it(options, variation):
    drawn = draws(load_task("avoid", **options))
    for name, (low, high) in asdict(variation).items():
        found = drawn[name].min(), drawn[name].max()
        assert found == pytest.approx((low, high), abs=0.02 * (high - low) + 1e-4), name


def test_the_draws_are_independent():
    correlations = np.corrcoef(list(draws(load_task("avoid")).values()))
    assert np.abs(correlations - np.eye(len(DRAWN))).max() < 0.15


@pytest.mark.parametrize("name", BUILTIN)
def test_every_task_varies_by_default_and_no_paper_does(name):
    task = load_task(name)
    assert task.conditions.variation == ANY_ROBOT
    assert not task.paper or task.paper.variation == Variation()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("gain", 1.3), ("offset", 1), ("bearing_deg", 6), ("reflectance", 1.2)],
        *[("wheel_gain", 0.9), ("wheel_base", 1.1), ("motor_lag_s", 0.05), ("dead_zone", 0.03)],
    ],
)
def test_each_draw_changes_what_the_robot_senses_or_does(name, value):
    def outcome(variation):
        conditions = replace(NOMINAL, variation=variation)
        body = SimulatedRobot(
            replace(load_task("avoid"), conditions=conditions), motor_lag_s=variation.motor_lag_s[0]
        )
        body.put(55, 250, 160)
        readings = body.read({Sense.PROXIMITY}).proximity
        body.drive(WheelSpeeds(-10, 10))
        body.advance(0.3)
        return np.array([*readings, 10 * body.pose.heading_deg])

    assert np.abs(outcome(Variation(**{name: (value, value)})) - outcome(Variation())).max() > 10
