import math
from dataclasses import replace

import pytest

from khepera.models import KHEPERA2, MODELS
from khepera.robot import STOP, Readings, Sense, WheelSpeeds
from sim.conditions import NOMINAL
from sim.robot import SimulatedRobot
from sim.tasks import load_task


def exact(**options):
    """In the open, facing along x, with wheels that do not slip."""
    task = replace(load_task("avoid"), conditions=replace(NOMINAL, wheel_noise=0))
    body = SimulatedRobot(task, **options)
    body.put(100, 100, 0)
    return body


def driven(body, left, right, seconds):
    body.drive(WheelSpeeds(left, right))
    body.advance(seconds)
    return body


def test_speeds_and_counters_are_in_the_robots_units():
    body = driven(exact(), 10, 10, 2)
    assert body.pose == pytest.approx((260, 100, 0), abs=0.01)
    assert body.read({Sense.COUNTERS}) == Readings(counters=(2000, 2000))


@pytest.mark.parametrize("wheel_base_mm", [None, 60])
def test_the_wheel_base_sets_how_fast_it_turns(wheel_base_mm):
    body = driven(exact(wheel_base_mm=wheel_base_mm), -5, 5, 1)
    assert body.pose.heading_deg == pytest.approx(math.degrees(80 / (wheel_base_mm or 52.5)), 1e-3)


def test_unequal_wheels_curve_unseen_by_the_counters():
    body = driven(exact(asymmetry=0.04), 10, 10, 1)
    assert body.pose.heading_deg == pytest.approx(math.degrees(0.04 * 80 / 52.5), 1e-3)
    assert body.read({Sense.COUNTERS}).counters == (1000, 1000)


def test_lagging_motors_fall_behind_by_their_lag_and_then_catch_up():
    body = driven(exact(motor_lag_s=0.1), 10, 10, 2)
    assert body.pose.x_mm == pytest.approx(260 - 8, abs=0.05)
    assert driven(body, *STOP, 2).pose.x_mm == pytest.approx(260, abs=0.05)


def test_how_time_is_cut_up_does_not_matter():
    whole, pieces = driven(exact(), 10, 6, 1), exact()
    for _ in range(125):
        driven(pieces, 10, 6, 0.008)
    assert pieces.pose == pytest.approx(whole.pose, abs=0.02)


def test_rolling_goes_where_driving_does_but_takes_no_time():
    rolled = exact(motor_lag_s=0.1)
    for _ in range(10):
        rolled.roll(8, 4.8)
    assert rolled.pose == pytest.approx(driven(exact(), 10, 6, 1).pose, abs=0.05)
    assert rolled.outcome["fitness"] == 0


def test_the_fastest_robot_stops_at_a_wall_and_each_contact_counts_once():
    body = exact()
    assert body.drive(WheelSpeeds(-500, -500)) == (-127, -127)
    body.advance(1)
    assert body.pose.x_mm == pytest.approx(KHEPERA2.radius_mm, abs=0.5)
    assert (body.bumps, body.finished) == (1, True)
    assert driven(driven(body, 10, 10, 0.5), -10, -10, 2).bumps == 2


def test_the_task_waits_for_the_first_move_and_its_outcome_then_stands():
    body = exact()
    body.advance(1000)
    assert not body.finished
    assert not driven(body, 3, -1, 39.9).finished
    outcome = driven(body, 3, -1, 0.1).outcome
    assert body.finished
    assert driven(body, 3, -1, 5).outcome == outcome


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_every_sense_is_read_though_the_task_uses_one(model):
    readings = SimulatedRobot(model=model).read(set(Sense))
    sizes = model.ring_size, model.ring_size, len(model.floor_sensors_mm), 2
    assert tuple(map(len, readings.values())) == sizes
    assert min(readings.light) > 450
