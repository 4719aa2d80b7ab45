"""A profile evens out the wheels."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs
from simple_controllers import cruiser

from khepera.adapt import adapted
from khepera.controller import Kind, Node
from khepera.khc import save_controller
from khepera.models import KHEPERA2, MODELS
from khepera.network import Runner
from khepera.profile import Wheels, nominal_profile
from khepera.robot import Readings


def uneven(model, left, right):
    return structs.replace(nominal_profile(model), wheels=Wheels(left, right))


@given(
    st.sampled_from(list(MODELS.values())), st.floats(0.8, 1.25), st.sampled_from([-3, -0.5, 0, 1])
)
def test_both_wheels_then_travel_alike_and_neither_goes_faster(model, right, level):
    steady = replace(cruiser(model), nodes=(Node(Kind.LINEAR, bias=level),))
    runner = Runner(adapted(steady, uneven(model, 1, right)))
    readings = Readings(proximity=(0,) * model.ring_size)
    orders = np.array([runner.step(readings) for _ in range(200)])
    left_mm, right_mm = orders.sum(axis=0) * (1, right)
    assert right_mm == pytest.approx(left_mm, rel=0.011)
    assert np.abs(orders).max() <= steady.top_speed * min(abs(level), 1) + 0.5


@pytest.mark.parametrize("command", ["run", "flash"])
def test_a_worn_robot_goes_straight_with_its_profile(khepera, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    save_controller(cruiser(period_s=0.1), "ahead.khc")
    Path("robot.toml").write_bytes(uneven(KHEPERA2, 0.965, 1.035).to_toml())
    Path("hall.toml").write_text(
        "duration_s = 5\nstarts = [{ x = 100, y = 500, heading_deg = 0 }]\n"
        "[world]\nwidth_mm = 1000\nheight_mm = 1000\n[fitness]\ny_mm = 1\n"
    )
    line = command, "ahead.khc", "--port", "mock://?task=hall.toml&asymmetry=0.07"
    # Over 400 mm, an arc of radius 52.5 / 0.07 mm strays by 104 mm.
    assert khepera(*line)["outcome"]["fitness"] == pytest.approx(604, abs=15)
    assert khepera(*line, "--profile", "robot.toml")["outcome"]["fitness"] == pytest.approx(
        500, abs=15
    )
