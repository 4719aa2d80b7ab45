import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from random_controllers import controllers, random_stream, seeds

from khepera.controller import LARGEST, Controller, Input, Kind, Link, Node
from khepera.errors import KheperaError
from khepera.models import KHEPERA2
from khepera.network import Runner, pruned
from khepera.robot import Readings, Sense

f = np.float32


def by_the_book(controller, stream):
    """The arithmetic of docs/controller.md, transcribed one float32 operation at a time."""

    def clamp(x, low, high):
        return min(max(x, f(low)), f(high))

    def settle(x):
        return f(0) if abs(x) < 2.0**-40 else clamp(x, -(2.0**40), 2.0**40)

    def tanh(x):
        x = clamp(x, -3.75, 3.75)
        q = x * x
        return clamp(((q + f(105)) * q + f(945)) * x / ((q * f(15) + f(420)) * q + f(945)), -1, 1)

    before = charges = [f(0)] * (len(controller.inputs) + len(controller.nodes))
    charges = list(charges)
    for readings in stream:
        now = [
            clamp(f(getattr(readings, i.sense)[i.sensor] - i.offset) * f(i.gain), 0, 1)
            for i in controller.inputs
        ]
        for node in controller.nodes:
            row, total = len(now), f(node.bias)
            for link in node.links:
                total += f(link.weight) * (before if link.delayed else now)[link.source]
            if node.kind == Kind.THRESHOLD:
                total += f(node.decay_on if before[row] else node.decay_off) * charges[row]
            x = charges[row] = settle(total)
            outputs = {
                Kind.LINEAR: x,
                Kind.SIGMOID: tanh(x * f(0.5)) * f(0.5) + f(0.5),
                Kind.TANH: tanh(x),
                Kind.THRESHOLD: f(x >= f(node.threshold)),
                Kind.RAMP: clamp(x, 0, 1),
            }
            now.append(outputs[node.kind])
        before = now
        yield tuple(
            round(clamp(now[w], -1, 1) * f(controller.top_speed)) for w in controller.outputs
        )


def speeds(controller, stream):
    runner = Runner(controller)
    return [runner.step(readings) for readings in stream]


def one_node(node, gain=1 / 1000):
    return Controller(KHEPERA2, 0.1, 10, (Input(Sense.PROXIMITY, 0, 0, gain),), (node,), (1, 1))


def front(value):
    return Readings(proximity=(value,) * 8)


@given(controllers, seeds)
def test_the_kernel_follows_the_specification(controller, seed):
    stream = list(random_stream(seed, 60))
    with np.errstate(all="raise"):  # also proves that nothing overflows or goes denormal
        assert speeds(controller, stream) == list(by_the_book(controller, stream))


@given(controllers, seeds)
def test_pruning_changes_no_wheel_speed(controller, seed):
    stream = list(random_stream(seed, 60))
    assert speeds(pruned(controller), stream) == speeds(controller, stream)


def test_pruning_drops_what_no_wheel_depends_on():
    idle, driver = Node(Kind.TANH, (Link(0, 1),)), Node(Kind.LINEAR, (Link(1, 0),), bias=1)
    small = pruned(replace(one_node(idle), nodes=(idle, driver), outputs=(2, 2)))
    assert (small.inputs, small.nodes) == ((), (Node(Kind.LINEAR, bias=1),))


def test_tanh_is_close_to_the_true_function():
    runner = Runner(one_node(Node(Kind.TANH, (Link(0, 12),), bias=-6)))
    for value in range(0, 1001, 5):
        runner.step(front(value))
        assert runner.activity[1] == pytest.approx(math.tanh(value * 0.012 - 6), abs=1.5e-3)


@pytest.mark.parametrize(("weight", "end"), [(3.0, LARGEST), (0.5, 0.0)])
def test_a_recurrent_node_neither_overflows_nor_lingers(weight, end):
    runner = Runner(one_node(Node(Kind.LINEAR, (Link(0, 1), Link(1, weight, delayed=True)))))
    for value in [1000] + [0] * 60:
        runner.step(front(value))
    assert runner.activity[1] == end


def test_a_threshold_node_decays_by_its_last_output():
    node = Node(Kind.THRESHOLD, (Link(0, 1),), threshold=1.2, decay_off=0.5, decay_on=0.9)
    # Charges: 1, 1.5, 1.35, 1.215, 1.09, 0.55.
    stream = map(front, [1000, 1000, 0, 0, 0, 0])
    assert [left for left, _ in speeds(one_node(node), stream)] == [0, 10, 10, 10, 0, 0]


def test_missing_readings_are_refused():
    with pytest.raises(KheperaError, match="needs 8 proximity readings"):
        Runner(one_node(Node(Kind.LINEAR))).step(Readings())
