"""Runs controllers. The simulator and the host loop both call this one kernel, `think`.

`think` is compiled once, and interprets a program. For each node that matters, the program holds
its kind, its row of `values`, its number of links and their sources' rows. `plan` writes it for a
whole batch of controllers of one shape, and notes in `columns` which parameter each row of
`weights` stands for. So lanes with different weights run the same program side by side.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from khepera.compute.block import (
    INTEGER,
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
from khepera.controller import LARGEST, NODE_NUMBERS, SMALLEST, TANH_LIMIT, Controller, Kind
from khepera.errors import KheperaError
from khepera.models.record import MAX_CHANNEL_VALUES
from khepera.robot import Orders, Readings, WheelSpeeds

BRAIN = Layout(
    channels=rows(MAX_CHANNEL_VALUES),  # in the order of `RobotModel.rows`
    weights=ROWS_ELSEWHERE,  # when each lane has its own controller
    common_weights=table("f4"),  # when all have the same one, which is faster
    values=ROWS_ELSEWHERE,  # the inputs, the nodes, the nodes a step ago, and the charges
    input_rows=table("i4"),
    input_offsets=table("f4"),
    input_gains=table("f4"),
    program=table("u4"),
    columns=table("u4"),
    input_count=INTEGER,
    node_count=INTEGER,
    program_length=INTEGER,
    weight_count=INTEGER,
    output_count=INTEGER,
    output_rows=table("i4"),
    output_scaling=table("f4"),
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
        reading = s.channels[s.input_rows[i]]
        values[i] = clamp((reading - s.input_offsets[i]) * s.input_gains[i], 0, 1)
    if lanes_differ:
        _update_nodes(s, s.weights)
    else:
        _update_nodes(s, s.common_weights)
    for i in range(s.output_count):
        scaled = clamp(values[s.output_rows[i]], -1, 1) * s.output_scaling[2 * i]
        s.channels[i] = nearest_multiple(scaled + s.output_scaling[2 * i + 1], 1)


think = Phase(_think)


class Wiring(NamedTuple):
    """A controller's shape without its numbers, as arrays."""

    kinds: NDArray[np.int64]
    first_links: NDArray[np.int64]
    sources: NDArray[np.int64]  # rows of `values`

    @classmethod
    def of(cls, controller: Controller) -> Wiring:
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
        input_rows=[shape.model.rows[each.sense][each.sensor] for each in inputs],
        input_offsets=[each.offset for each in inputs],
        input_gains=[each.gain for each in inputs],
        program=np.zeros(size),
        columns=np.zeros(size),
        input_count=len(inputs),
        node_count=len(nodes),
        output_count=len(shape.outputs),
        output_rows=shape.outputs,
        output_scaling=shape.output_scaling,
    )
    return Wiring.of(shape)


def plan(s: State, kinds: NDArray, first_links: NDArray, sources: NDArray, batch: NDArray) -> None:
    """Write a program that skips what no controller of the batch needs.

    Leaving out a link of weight 0, or a node that no output depends on, changes no output.
    """
    inputs, nodes = s.input_count, s.node_count
    used = np.zeros(batch.shape[1], np.bool_)
    for individual in range(len(batch)):
        for column in range(len(used)):
            used[column] |= batch[individual, column] != 0
    needed = np.zeros(nodes, np.bool_)
    for i in range(s.output_count):
        needed[s.output_rows[i] - inputs] = True
    growing = True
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
        outputs=tuple(renumbered[row] for row in controller.outputs),
    )


class Runner:
    """One controller at work on the host: raw readings in, orders out."""

    def __init__(self, controller: Controller) -> None:
        self.controller = controller
        self._rows = {sense: controller.model.rows[sense] for sense in controller.senses}
        self._block = Block(BRAIN)
        install(self._block, controller)
        think(self._block.address)  # compile now, not in the first control period
        self.reset()

    def reset(self) -> None:
        self._block.values[:] = 0

    def step(self, readings: Readings) -> Orders:
        channels = self._block.channels[:, 0]
        for sense, place in self._rows.items():
            values = readings.get(sense, ())
            if len(values) != len(place):
                raise KheperaError(
                    f"The controller needs {len(place)} {sense} readings, but got {len(values)}. "
                    "Read all of `controller.senses`."
                )
            channels[place.start : place.stop] = values
        think(self._block.address)
        orders = tuple(map(int, channels[: len(self.controller.outputs)]))
        return orders if orders[2:] else WheelSpeeds(*orders)

    @property
    def activity(self) -> NDArray[np.float32]:
        """The value of each input, then each node, after the last step."""
        return self._block.values[: len(self.controller.inputs) + len(self.controller.nodes), 0]
