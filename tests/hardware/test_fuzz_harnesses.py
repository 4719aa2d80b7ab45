"""Each fuzzing harness, on its seeds and on small changes to them."""

import runpy
from functools import cache
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st


@cache
def harness(name):
    return runpy.run_path(str(Path(__file__).parents[1] / "fuzz" / f"fuzz_{name}.py"))


@pytest.mark.parametrize("name", ["replies", "mock_commands", "logs"])
@given(place=st.integers(0, 3000), patch=st.binary(max_size=3))
@example(place=0, patch=b"")
def test_a_harness_holds_near_its_seeds(name, place, patch):
    for seed in harness(name)["SEEDS"]:
        at = place % len(seed)
        harness(name)["check"](seed[:at] + patch + seed[at + len(patch) :])
