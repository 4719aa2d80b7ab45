"""The networks that `--network NAME[:SIZES]` offers."""

import re
from collections.abc import Callable
from functools import partial
from itertools import pairwise

from evolve.genomes import Encoding
from evolve.genomes.blueprint import Blueprint, Wire
from evolve.genomes.connections import Connections, Term
from evolve.genomes.tagged import Tagged
from khepera.controller import Kind
from khepera.errors import KheperaError, lookup
from khepera.robot import Sense
from sim.task import Task

_NEIGHBOURS_DEG = 60  # ring sensors nearer than this share an edge detector

Signals = list[tuple[int, int]]  # the row of each, and its sign


def _both_views(plan: Blueprint, edges: bool) -> tuple[Signals, Signals]:
    """What the left wheel's network sees, and the mirror image that the right wheel's sees."""
    mounts = plan.task.model.mounts_deg
    places = {
        (each.sense, mounts[each.sensor] % 360): row
        for row, each in enumerate(plan.inputs)
        if each.sense != Sense.FLOOR
    }
    mirror = {row: places.get((sense, -deg % 360), row) for (sense, deg), row in places.items()}
    own = [(row, 1) for row in plan.signals]
    mirrored = [(mirror.get(row, row), 1) for row in plan.signals]
    ring = [(deg, row) for (sense, deg), row in places.items() if sense == Sense.PROXIMITY]
    detectors = {
        (one, other): plan.node(Kind.LINEAR, [(one, Term(1), False), (other, Term(-1), False)])
        for (deg, one), (next_deg, other) in pairwise(ring + ring[:1])
        if edges and 0 < (deg - next_deg) % 360 < _NEIGHBOURS_DEG
    }
    for (one, other), row in detectors.items():
        own.append((row, 1))
        mirrored.append((detectors.get((mirror[other], mirror[one]), row), -1))
    return own, mirrored


def _scaled(term: Term, factor: float) -> Term:
    return term._replace(scale=term.scale * factor)


def _mirrored(
    task: Task,
    hidden: int,
    *,
    recurrent: bool,
    kind: Kind = Kind.LINEAR,
    edges: bool = True,
    ranges: tuple[float, float],
) -> Connections:
    """The box-pushing paper's networks: one set of genes, built once for each wheel."""
    plan = Blueprint(task)
    views = _both_views(plan, edges)
    genes = []
    for node in range(hidden + 1):
        is_output = node == hidden
        loops = recurrent and not is_output
        from_inputs = [] if recurrent and is_output else [plan.gene(node) for _ in views[0]]
        from_hidden = [plan.gene(node, other, loops) for other in range(hidden if loops else node)]
        genes.append((plan.gene(node), from_inputs, from_hidden, loops))
    wheels = []
    for view in views:
        first = plan.next_row
        for node, (bias, from_inputs, from_hidden, loops) in enumerate(genes):
            # The paper's output, 20 / (1 + exp(-x)) - 10, is 10 tanh(x / 2).
            factor, own_kind = (0.5, Kind.TANH) if node == hidden else (1, kind)
            wires = [
                (row, _scaled(gene, sign * factor), False)
                for (row, sign), gene in zip(view, from_inputs, strict=False)
            ]
            wires += [
                (first + i, _scaled(gene, factor), loops) for i, gene in enumerate(from_hidden)
            ]
            row = plan.node(own_kind, wires, _scaled(bias, factor))
        wheels.append(row)
    return plan.connections((wheels[0], wheels[1]), hidden, *ranges)


def _layered(task: Task, *layers: int) -> Connections:
    """Fully connected tanh layers."""
    plan, count = Blueprint(task), 0
    below = [(row, -1) for row in plan.signals]  # each row, and its number among the hidden nodes
    for size in (*filter(None, layers), 2):
        layer = []
        for node in range(count, count + size):
            wires = [(row, plan.gene(node, source), False) for row, source in below]
            layer.append((plan.node(Kind.TANH, wires, plan.gene(node)), node))
        below, count = layer, count + size
    return plan.connections((below[0][0], below[1][0]), count - 2, 1, 0.3)


def _fully_recurrent(plan: Blueprint, node: int, rows: range) -> list[Wire]:
    wires = [(row, plan.gene(node), False) for row in plan.signals]
    return wires + [(row, plan.gene(node, i, True), True) for i, row in enumerate(rows)]


def _ctrnn(task: Task, size: int) -> Connections:
    """Euler steps of tau y' = -y + W sigmoid(y + bias) + inputs, read out by two tanh nodes."""
    plan = Blueprint(task)
    outputs = range(plan.next_row + 2, plan.next_row + 3 * size, 3)
    for node in range(size):
        drive = plan.node(Kind.LINEAR, _fully_recurrent(plan, node, outputs))
        gene = plan.gene(node, low=-0.99, high=1).gene  # period / tau is (1 + gene) / 2
        leak = [(drive, Term(0.5, gene, 0.5), False), (drive + 1, Term(0.5, gene, -0.5), True)]
        state = plan.node(Kind.LINEAR, leak)
        plan.node(Kind.SIGMOID, [(state, Term(1), False)], plan.gene(node))
    left, right = (
        plan.node(
            Kind.TANH,
            [(row, plan.gene(wheel, i), False) for i, row in enumerate(outputs)],
            plan.gene(wheel),
        )
        for wheel in (size, size + 1)
    )
    return plan.connections((left, right), size, 2, 0.5)


def _leaky(task: Task, size: int) -> Connections:
    """The landmark paper's neurons and motors, fully connected."""
    plan = Blueprint(task)
    neurons = range(plan.next_row, plan.next_row + size)
    for node in range(size):
        decays = (Term(0.5, plan.gene(node, low=-1, high=1).gene, 0.5) for _ in range(2))
        plan.node(
            Kind.THRESHOLD, _fully_recurrent(plan, node, neurons), Term(), plan.gene(node), *decays
        )
    motors = [
        [(row, plan.gene(size + motor, i), False) for i, row in enumerate(neurons)]
        for motor in range(4)
    ]
    return plan.connections(plan.two_way_wheels(motors), size, 1, 0.5)


_feedforward = partial(_mirrored, recurrent=False, ranges=(25, 5))
_recurrent = partial(_mirrored, recurrent=True, ranges=(1, 0.3))

# Each with its default size, in hidden nodes.
NETWORKS: dict[str, tuple[Callable[..., Encoding], int]] = {
    "layered": (_layered, 10),
    "ctrnn": (_ctrnn, 5),
    "mirrored": (partial(_recurrent, kind=Kind.TANH, edges=False), 3),
    "feedforward": (_feedforward, 5),
    "feedforward-sigmoid": (partial(_feedforward, kind=Kind.SIGMOID), 5),
    "feedforward-small": (partial(_feedforward, ranges=(5, 0.3)), 5),
    "recurrent": (_recurrent, 4),
    "recurrent-sigmoid": (partial(_recurrent, kind=Kind.SIGMOID), 4),
    "leaky": (_leaky, 6),
    "tagged": (Tagged, 12),
}


def network(text: str, task: Task) -> Encoding:
    name, colon, sizes = text.partition(":")
    build, default = lookup("network", name, NETWORKS)
    pattern = r"[0-9]{1,3}(,[0-9]{1,3})*" if name == "layered" else r"[1-9][0-9]{0,2}"
    if colon and not re.fullmatch(pattern, sizes):
        raise KheperaError(
            f"Cannot read the size in the network {text!r}. Write it like {name}:{default}, with "
            "1 to 999 hidden nodes; only `layered` takes several sizes, or 0."
        )
    return build(task, *(map(int, sizes.split(",")) if colon else [default]))
