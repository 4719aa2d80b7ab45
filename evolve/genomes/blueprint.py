"""Lays out a fixed-shape network whose numbers are constants or genes."""

import math
from collections.abc import Iterable, Sequence

from evolve.genomes.connections import NO_NODE, Connections, Gene, Term
from khepera.controller import (
    MAX_LINKS,
    MAX_NODES,
    NODE_NUMBERS,
    SMALLEST,
    Controller,
    Kind,
    Link,
    Node,
)
from khepera.errors import KheperaError
from sim.task import Task

Wire = tuple[int, Term, bool]  # source, weight, delayed


class Blueprint:
    """Starts with the task's inputs and its own fixed nodes; `signals` lists what it offers."""

    def __init__(self, task: Task) -> None:
        self.task, self.inputs = task, task.inputs
        self.genes: list[Gene] = []
        self._nodes: list[Node] = []
        self._terms: list[Term] = []
        self.signals = list(range(len(self.inputs)))
        for node in task.own_nodes:
            wires = [(link.source, Term(link.weight), link.delayed) for link in node.links]
            self.signals.append(self.node(node.kind, wires, *map(Term, node[2:])))

    @property
    def next_row(self) -> int:
        return len(self.inputs) + len(self._nodes)

    def gene(
        self,
        target: int,
        source: int = NO_NODE,
        delayed: bool = False,
        low: float = -math.inf,
        high: float = math.inf,
    ) -> Term:
        self.genes.append(Gene(target, source, delayed, low, high))
        return Term(0, len(self.genes) - 1, 1)

    def node(self, kind: Kind, wires: Iterable[Wire], *numbers: Term) -> int:
        """Add a node. `numbers` are its bias, threshold and decays, as far as it has them."""
        row, wires = self.next_row, list(wires)
        self._nodes.append(Node(kind, tuple(Link(source, 0, late) for source, _, late in wires)))
        self._terms += [*numbers, *[Term()] * (NODE_NUMBERS - len(numbers))]
        self._terms += [weight for _, weight, _ in wires]
        if len(self._nodes) > MAX_NODES or len(self._terms) > MAX_LINKS:
            raise KheperaError(
                f"The network is too large: the limits are {MAX_NODES} nodes and {MAX_LINKS} "
                "links and biases. Give it fewer nodes."
            )
        return row

    def two_way_wheels(self, motors: list[list[Wire]]) -> tuple[int, int]:
        """Wheels that run at -1, 0 or 1: a forward node less a reverse node, for each side."""
        above_zero = Term(), Term(SMALLEST)
        rows = [self.node(Kind.THRESHOLD, wires, *above_zero) for wires in motors]
        left, right = (
            self.node(Kind.LINEAR, [(forward, Term(1), False), (reverse, Term(-1), False)])
            for forward, reverse in (rows[:2], rows[2:])
        )
        return left, right

    def controller(self, outputs: Sequence[int]) -> Controller:
        """The network with every gene at 0."""
        shape = self.task.controller(self._nodes, outputs)
        return shape.with_parameters([term.constant for term in self._terms])

    def connections(
        self, wheels: tuple[int, int], hidden: int, initial_range: float, mutation_range: float
    ) -> Connections:
        """Any other output of the model reads the inputs, and what the left wheel reads."""
        beside = (link.source for link in self._nodes[wheels[0] - len(self.inputs)].links)
        rows, outputs = sorted({*self.signals, *beside}), [*wheels]
        while len(outputs) < self.task.model.output_count:
            node = 1 + max(gene.target for gene in self.genes)
            wires = [(row, self.gene(node), False) for row in rows]
            outputs.append(self.node(Kind.TANH, wires, self.gene(node)))
        shape = self.controller(outputs)
        return Connections(shape, self.genes, self._terms, hidden, initial_range, mutation_range)
