"""Runs controllers. The simulator and the host loop both call this one kernel."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from khepera.compute.block import (
    INTEGER,
    LANE,
    NUMBER,
    ROWS_ELSEWHERE,
    Block,
    Layout,
    State,
    block_at,
    rows,
    table,
    zero_rows,
)
from khepera.compute.jit import Kernel, Phase
from khepera.compute.lanes import Lanes, absolute, clamp, minimum, nearest_multiple, splat, where
from khepera.controller import (
    INPUT_SENSES,
    LARGEST,
    NODE_NUMBERS,
    SMALLEST,
    TANH_LIMIT,
    Controller,
    Kind,
    sensor_count,
)
from khepera.errors import KheperaError
from khepera.models import MAX_FLOOR_SENSORS, MAX_RING_SENSORS
from khepera.robot import Readings, WheelSpeeds

BRAIN = Layout(
    # These three are adjacent, so that an input can name any of them by one row number.
    proximity=rows(MAX_RING_SENSORS),
    light=rows(MAX_RING_SENSORS),
    floor=rows(MAX_FLOOR_SENSORS),
    left=LANE,
    right=LANE,
    weights=ROWS_ELSEWHERE,  # when each lane has its own controller
    common_weights=table("f4"),  # when all have the same one, which is faster
    values=ROWS_ELSEWHERE,  # the inputs, the nodes, the nodes a step ago, and the charges
    input_rows=table("i4"),
    input_offsets=table("f4"),
    input_gains=table("f4"),
    program=table("u4"),  # for each node that matters: its kind, its row, a count, its sources
    columns=table("u4"),  # for each row of `weights`: its place among the parameters
    input_count=INTEGER,
    node_count=INTEGER,
    program_length=INTEGER,
    weight_count=INTEGER,
    left_row=INTEGER,
    right_row=INTEGER,
    top_speed=NUMBER,
)


def settle(x: Lanes) -> Lanes:
    return where(absolute(x) < SMALLEST, 0, clamp(x, -LARGEST, LARGEST))


def tanh(x: Lanes) -> Lanes:
    """The format's tanh(settle(x)). Past the limit the ratio exceeds 1, so x needs no clamp."""
    square = minimum(x * x, TANH_LIMIT**2)
    above = ((square + 105) * square + 945) * where(x * x < SMALLEST**2, 0, x)
    below = (square * 15 + 420) * square + 945
    return clamp(above / below, -1, 1)


def _update_nodes(s: State, weights: Any) -> None:
    values, program, nodes = s.values, s.program, s.node_count
    at = weight = 0
    while at < s.program_length:
        kind, row, count = program[at], program[at + 1], program[at + 2]
        total = splat(weights[weight])
        for link in range(count):
            total += weights[weight + 1 + link] * values[program[at + 3 + link]]
        at += 3 + count
        weight += 1 + count
        before = values[row]
        if kind == Kind.THRESHOLD:
            decay = where(before > 0, weights[weight + 2], weights[weight + 1])
            charge = settle(total + decay * values[row + 2 * nodes])
            values[row + 2 * nodes] = charge
            value = splat(charge >= weights[weight])
            weight += 3
        elif kind == Kind.TANH:
            value = tanh(total)
        elif kind == Kind.SIGMOID:
            value = tanh(total * 0.5) * 0.5 + 0.5
        elif kind == Kind.RAMP:
            value = clamp(settle(total), 0, 1)
        else:
            value = settle(total)
        values[row + nodes] = before
        values[row] = value


def _think(address: int, lanes_differ: int) -> None:
    s = block_at(address, BRAIN)
    values = s.values
    for i in range(s.input_count):
        reading = s.proximity[s.input_rows[i]]
        values[i] = clamp((reading - s.input_offsets[i]) * s.input_gains[i], 0, 1)
    if lanes_differ:
        _update_nodes(s, s.weights)
    else:
        _update_nodes(s, s.common_weights)
    s.left = nearest_multiple(clamp(values[s.left_row], -1, 1) * s.top_speed, 1)
    s.right = nearest_multiple(clamp(values[s.right_row], -1, 1) * s.top_speed, 1)


think = Phase(_think)


class Wiring(NamedTuple):
    """A controller's shape without its numbers, as arrays."""

    kinds: NDArray[np.int64]
    first_links: NDArray[np.int64]
    sources: NDArray[np.int64]  # rows of `values`

    @classmethod
    def of(cls, controller: Controller) -> "Wiring":
        nodes = controller.nodes
        # Nodes update in place, so only a source that has already moved on needs its old copy.
        sources = [
            link.source + len(nodes) * (link.delayed and link.source < row)
            for row, node in enumerate(nodes, len(controller.inputs))
            for link in node.links
        ]
        first_links = np.cumsum([0, *(len(node.links) for node in nodes)])
        kinds = [node.kind for node in nodes]
        return cls(*(np.array(each, np.int64) for each in (kinds, first_links, sources)))


def wire(block: Block, shape: Controller) -> Wiring:
    """Make room in a block for controllers of this shape."""
    inputs, nodes = shape.inputs, shape.nodes
    size = NODE_NUMBERS * len(nodes) + shape.link_count
    block.set(
        weights=zero_rows(size),
        common_weights=np.zeros(size),
        values=zero_rows(len(inputs) + 3 * len(nodes)),
        input_rows=[INPUT_SENSES.index(i.sense) * MAX_RING_SENSORS + i.sensor for i in inputs],
        input_offsets=[each.offset for each in inputs],
        input_gains=[each.gain for each in inputs],
        program=np.zeros(size),
        columns=np.zeros(size),
        input_count=len(inputs),
        node_count=len(nodes),
        left_row=shape.wheels[0],
        right_row=shape.wheels[1],
        top_speed=shape.top_speed,
    )
    return Wiring.of(shape)


def plan(s: State, kinds: NDArray, first_links: NDArray, sources: NDArray, batch: NDArray) -> None:
    """Write a program that skips what no controller of the batch needs.

    Leaving out a link of weight 0, or a node that no wheel depends on, changes no wheel speed.
    """
    inputs, nodes = s.input_count, s.node_count
    used = np.zeros(batch.shape[1], np.bool_)
    for individual in range(len(batch)):
        for column in range(len(used)):
            used[column] |= batch[individual, column] != 0
    needed = np.zeros(nodes, np.bool_)
    needed[s.left_row - inputs] = needed[s.right_row - inputs] = growing = True
    while growing:
        growing = False
        for node in range(nodes - 1, -1, -1):
            for link in range(first_links[node], first_links[node + 1] * needed[node]):
                if sources[link] >= inputs and used[NODE_NUMBERS * (node + 1) + link]:
                    source = (sources[link] - inputs) % nodes
                    growing |= not needed[source]
                    needed[source] = True
    at = weight = 0
    for node in range(nodes):
        if not needed[node]:
            continue
        own = NODE_NUMBERS * node + first_links[node]
        s.columns[weight] = own
        count = 0
        for link in range(first_links[node], first_links[node + 1]):
            if used[NODE_NUMBERS * (node + 1) + link]:
                s.program[at + 3 + count] = sources[link]
                s.columns[weight + 1 + count] = NODE_NUMBERS * (node + 1) + link
                count += 1
        s.program[at], s.program[at + 1], s.program[at + 2] = kinds[node], inputs + node, count
        at += 3 + count
        weight += 1 + count
        if kinds[node] == Kind.THRESHOLD:
            for number in range(1, NODE_NUMBERS):
                s.columns[weight] = own + number
                weight += 1
    s.program_length, s.weight_count = at, weight
    for row in range(weight if len(batch) == 1 else 0):
        s.common_weights[row] = batch[0, s.columns[row]]


@Kernel
def _plan(address: int, wiring: Wiring, batch: NDArray) -> None:
    plan(block_at(address, BRAIN), wiring.kinds, wiring.first_links, wiring.sources, batch)


def install(block: Block, controller: Controller) -> None:
    """Put one controller in every lane of a block."""
    _plan(block.address, wire(block, controller), controller.parameters()[None])


def pruned(controller: Controller) -> Controller:
    """The same behaviour without the inputs, nodes and links that cannot affect it."""
    block = Block(BRAIN)
    install(block, controller)
    inputs = len(controller.inputs)
    program, kept = block.program[: block.program_length[0]].tolist(), {}
    while program:
        _, row, count = program[:3]
        node = controller.nodes[row - inputs]
        kept[row] = node._replace(links=tuple(link for link in node.links if link.weight))
        del program[: 3 + count]
    sources = {link.source for node in kept.values() for link in node.links}
    used_inputs = sorted(sources - kept.keys())
    renumbered = {old: new for new, old in enumerate([*used_inputs, *kept])}
    nodes = (
        node._replace(links=tuple(k._replace(source=renumbered[k.source]) for k in node.links))
        for node in kept.values()
    )
    return replace(
        controller,
        inputs=tuple(controller.inputs[each] for each in used_inputs),
        nodes=tuple(nodes),
        wheels=(renumbered[controller.wheels[0]], renumbered[controller.wheels[1]]),
    )


class Runner:
    """One controller at work on the host: raw readings in, wheel speeds out."""

    def __init__(self, controller: Controller) -> None:
        self.controller = controller
        self._sizes = {s: sensor_count(controller.model, s) for s in controller.senses}
        self._block = Block(BRAIN)
        install(self._block, controller)
        think(self._block.address)  # compile now, not in the first control period
        self.reset()

    def reset(self) -> None:
        self._block.values[:] = 0

    def step(self, readings: Readings) -> WheelSpeeds:
        block = self._block
        for sense, size in self._sizes.items():
            values = getattr(readings, sense)
            if len(values) != size:
                raise KheperaError(
                    f"The controller needs {size} {sense} readings, but got {len(values)}. "
                    "Read all of `controller.senses`."
                )
            getattr(block, sense)[:size, 0] = values
        think(block.address)
        return WheelSpeeds(int(block.left[0]), int(block.right[0]))

    @property
    def activity(self) -> NDArray[np.float32]:
        """The value of each input, then each node, after the last step."""
        return self._block.values[: len(self.controller.inputs) + len(self.controller.nodes), 0]
