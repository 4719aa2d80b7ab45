"""Lanes, blocks and the compiled cache, by themselves. NumPy gives the expected values."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from khepera.compute import lanes
from khepera.compute.block import (
    INTEGER,
    LANE,
    LANE_BITS,
    NUMBER,
    Block,
    Layout,
    block_at,
    call,
    one_lane,
    rows,
    table,
)
from khepera.compute.jit import Kernel, Phase, reach
from khepera.compute.lanes import LANES

SCRATCH = Layout(
    count=INTEGER,
    a=LANE,
    scale=NUMBER,
    b=LANE,
    bits=LANE_BITS,
    out=rows(10),
    squares=table("f4"),
    phase=INTEGER,
)
VIEW = Layout(SCRATCH, first=SCRATCH.part("a"), middle=SCRATCH.part("out", 2, 3))
FLOATS = arrays(np.float32, LANES, elements=st.floats(-(2.0**20), 2.0**20, width=32))


@Phase
def arithmetic(address, _):
    s = block_at(address, SCRATCH)
    s.out[0], s.out[1], s.out[2] = s.a + s.b, s.a - s.scale, s.a / (lanes.absolute(s.b) + 1)
    s.out[3] = s.a * s.b + s.a  # two roundings: a fused multiply-add has one
    s.out[4] = lanes.sqrt(lanes.absolute(s.a))
    s.out[5], s.out[6] = lanes.clamp(s.a, -1, s.scale), lanes.positive(s.a)
    s.out[7] = lanes.where((s.a > s.b) | (s.a <= -5), s.b, 7)
    s.out[8] = lanes.nearest_multiple(s.a, 4)
    s.out[9] = lanes.gather(s.squares, (s.bits * 747796405 + 11) >> 28)
    s.count = lanes.lanes_set(s.a < s.b)


@given(FLOATS, FLOATS, arrays(np.uint32, LANES))
def test_each_lane_gives_numpys_float32_result(a, b, bits):
    block, scale = Block(SCRATCH), np.float32(2.5)
    block.set(a=a, b=b, bits=bits, scale=scale, squares=np.arange(16) ** 2)
    arithmetic(block.address)
    expected = [
        *(a + b, a - scale, a / (abs(b) + 1), a * b + a, np.sqrt(abs(a))),
        *(a.clip(-1, scale), a.clip(0), np.where((a > b) | (a <= -5), b, 7), np.rint(a / 4) * 4),
        ((bits * np.uint32(747796405) + np.uint32(11)) >> 28) ** 2,
    ]
    assert block.out.tolist() == np.array(expected, np.float32).tolist()
    assert block.count[0] == sum(1 << int(lane) for lane in np.flatnonzero(a < b))


def test_rounding_sends_ties_to_even_and_a_clamp_removes_nan():
    block = Block(SCRATCH)
    block.set(a=np.resize([2, 6, -2, -6, np.nan], LANES), scale=3, squares=np.zeros(16))
    arithmetic(block.address)
    assert block.out[8, :4].tolist() == [0, 8, 0, -8]
    assert block.out[5, 4] == -1


def test_fields_are_aligned_and_do_not_overlap():
    block = Block(SCRATCH)
    own = [getattr(block, name) for name in SCRATCH.fields if name != "squares"]
    assert all(each.ctypes.data % 64 == 0 for each in (block.a, block.b, block.bits, block.out))
    assert not any(np.shares_memory(one, other) for i, one in enumerate(own) for other in own[:i])


@Kernel
def through_the_view(address, lane, index):
    e = one_lane(block_at(address, VIEW), lane)
    e.middle[index] = e.first + len(e.middle) + e._whole.b


def test_a_view_renames_parts_of_one_lane_and_checks_its_indices():
    block = Block(SCRATCH)
    block.set(a=np.arange(LANES), b=100)
    through_the_view(block.address, 5, -1)
    assert np.argwhere(block.out).tolist() == [[4, 5]]
    assert block.out[4, 5] == VIEW.arrays(block.memory)["middle"][2, 5] == 108
    for index in (3, -4):
        with pytest.raises(IndexError):
            through_the_view(block.address, 5, index)


STEP = 0


def add_step(address, times):
    block_at(address, SCRATCH).count += STEP * times


@Kernel
def run_the_phase(address, times):
    s = block_at(address, SCRATCH)
    call(s.phase, s, times)


def test_compiled_code_runs_any_phase_by_its_address_with_its_own_bindings():
    block, phases = Block(SCRATCH), [Phase(add_step, STEP=step) for step in (1, 100)]
    for phase in phases:
        block.set(phase=phase.address)
        run_the_phase(block.address, 3)
    assert block.count[0] == 303


def entry(helper_body="x + 1", constant="2", comment=""):
    scope = {"np": np, "__name__": "mine"}
    source = f"K = {constant}\ndef helper(x):\n    return {helper_body}\n"
    exec(f"{source}def entry(x):\n    {comment}\n    return helper(x) * K", scope)
    return scope["entry"]


def test_the_cache_key_follows_helpers_and_constants_but_not_comments():
    changes = {}, {"helper_body": "x + 2"}, {"constant": "3"}, {"constant": "np.array([2, 3])"}
    keys = [reach(entry(**change))[0] for change in changes]
    assert len(set(keys)) == len(changes)
    assert reach(entry(comment="# why"))[0] == keys[0]
    assert [Kernel(entry(**change))(10) for change in changes[:3]] == [22, 24, 33]
