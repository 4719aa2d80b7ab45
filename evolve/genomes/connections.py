"""Networks of a fixed shape, with the genes and operators of the box-pushing paper.

A genome is every connection's weight, then every connection's presence bit. An absent
connection keeps its weight.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evolve.dice import Dice, below, chance, within
from evolve.genomes import Genomes
from khepera.compute.jit import Kernel
from khepera.controller import Controller

NO_NODE = -1


class Gene(NamedTuple):
    target: int  # the node that it feeds; hidden nodes are numbered first, from 0
    source: int = NO_NODE  # the hidden node that it reads, if any
    delayed: bool = False
    low: float = -math.inf  # its value is clamped when decoded
    high: float = math.inf


class Term(NamedTuple):
    """One parameter of the controller: constant + scale * the value of a gene."""

    constant: float = 0.0
    gene: int = 0
    scale: float = 0.0


class Connections:
    def __init__(
        self,
        shape: Controller,
        genes: list[Gene],
        terms: list[Term],
        hidden: int,
        initial_range: float,
        mutation_range: float,
        has_parent: bool = False,  # the genome of zeros is a controller to start from
    ) -> None:
        self.shape, self.genes, self.terms, self.hidden = shape, genes, terms, hidden
        self.has_parent = has_parent
        self.initial_range, self.mutation_range = initial_range, mutation_range
        self._nodes = np.array([(gene.target, gene.source) for gene in genes], np.int64)
        self._term_genes = np.array([term.gene for term in terms], np.int64)
        self._terms = np.array([(t.constant, t.scale, *genes[t.gene][-2:]) for t in terms], "f4")

    @property
    def size(self) -> int:
        return len(self.genes)

    def centred_on(self, vector: NDArray[np.float64]) -> Connections:
        """The same network, with each gene as a shift from this vector.

        Trained weights are large, so a shift is in proportion to them, unless it has bounds.
        """
        typical = max(math.sqrt(float(vector @ vector) / (int(np.count_nonzero(vector)) or 1)), 1)
        units = [typical if gene.high == math.inf else 1 for gene in self.genes]
        pairs = zip(self.genes, vector.tolist(), strict=True)
        genes = [gene._replace(low=gene.low - at, high=gene.high - at) for gene, at in pairs]
        terms = [
            Term(constant + scale * vector[gene], gene, scale * units[gene])
            for constant, gene, scale in self.terms
        ]
        step = self.mutation_range
        return Connections(self.shape, genes, terms, self.hidden, step, step, has_parent=True)

    def from_vectors(self, vectors: ArrayLike) -> Genomes:
        """Genomes with every connection present, for optimisers that search plain vectors."""
        weights = np.asarray(vectors)
        genomes = np.empty((len(weights), 2 * self.size), np.float32)
        genomes[:, : self.size], genomes[:, self.size :] = weights, 1
        return genomes

    def random(self, dice: Dice, count: int) -> Genomes:
        genomes = np.empty((count, 2 * self.size), np.float32)
        _randomise(dice, genomes, float(self.initial_range))
        return genomes

    def cross(self, dice: Dice, genomes: Genomes) -> None:
        _cross(dice, genomes, self._nodes)

    def mutate(self, dice: Dice, genomes: Genomes) -> None:
        _mutate(dice, genomes, self._nodes, self.hidden, float(self.mutation_range))

    def decode(self, genomes: Genomes) -> NDArray[np.float32]:
        parameters = np.empty((len(genomes), len(self._terms)), np.float32)
        _decode(genomes, self._term_genes, self._terms, parameters)
        return parameters


@Kernel
def _randomise(dice: Dice, genomes: Genomes, initial_range: float) -> None:
    size = genomes.shape[1] // 2
    for genome in genomes:
        for i in range(size):
            genome[i], genome[size + i] = within(dice, initial_range), chance(dice) < 0.5


@Kernel
def _decode(genomes: Genomes, genes: NDArray, terms: NDArray, parameters: NDArray) -> None:
    size = genomes.shape[1] // 2
    for row in range(len(genomes)):
        for i in range(len(genes)):
            value = genomes[row, genes[i]] * genomes[row, size + genes[i]]
            parameters[row, i] = terms[i, 0] + terms[i, 1] * min(
                max(value, terms[i, 2]), terms[i, 3]
            )


# The paper picks uniform crossover and weight mutation twice as often as each other operator.
# That makes 3 in 8 picks crossovers, and gives the odds within each kind below.
CROSSOVER_ODDS = 3 / 8


@Kernel
def _cross(dice: Dice, genomes: Genomes, nodes: NDArray) -> None:
    for first in range(0, len(genomes) - 1, 2):
        operator = below(dice, 3)
        if operator < 2:
            uniform_crossover(dice, genomes[first], genomes[first + 1])
        else:
            nodes_crossover(dice, genomes[first], genomes[first + 1], nodes)


@Kernel
def _mutate(dice: Dice, genomes: Genomes, nodes: NDArray, hidden: int, step: float) -> None:
    for genome in genomes:
        operator = below(dice, 5)
        if operator < 2:
            weight_mutation(dice, genome, step)
        elif operator == 2:
            node_mutation(dice, genome, nodes, step)
        elif operator == 3:
            existence_mutation(dice, genome, nodes, hidden)
        else:
            connectivity_mutation(dice, genome)


def _swap(one: NDArray, other: NDArray, gene: int) -> None:
    for i in gene, gene + len(one) // 2:
        one[i], other[i] = other[i], one[i]


def _node_count(nodes: NDArray) -> int:
    count = 0
    for gene in range(len(nodes)):
        count = max(count, nodes[gene, 0] + 1)
    return count


def uniform_crossover(dice: Dice, one: NDArray, other: NDArray) -> None:
    for gene in range(len(one) // 2):
        if chance(dice) < 0.5:
            _swap(one, other, gene)


def nodes_crossover(dice: Dice, one: NDArray, other: NDArray, nodes: NDArray) -> None:
    """Swap the incoming connections of half of the nodes."""
    count = _node_count(nodes)
    wanted = count // 2
    for node in range(count):
        if below(dice, count - node) < wanted:
            wanted -= 1
            for gene in range(len(nodes)):
                if nodes[gene, 0] == node:
                    _swap(one, other, gene)


def weight_mutation(dice: Dice, genome: NDArray, step: float) -> None:
    for gene in range(len(genome) // 2):
        if chance(dice) < 0.1:
            genome[gene] += within(dice, step)


def node_mutation(dice: Dice, genome: NDArray, nodes: NDArray, step: float) -> None:
    node = below(dice, _node_count(nodes))
    for gene in range(len(nodes)):
        if nodes[gene, 0] == node:
            genome[gene] += within(dice, step)


def existence_mutation(dice: Dice, genome: NDArray, nodes: NDArray, hidden: int) -> None:
    """Remove a hidden node or, one time in twenty, connect it fully."""
    node, present = below(dice, hidden), chance(dice) < 0.05
    for gene in range(len(nodes) if hidden else 0):
        if nodes[gene, 0] == node or nodes[gene, 1] == node:
            genome[len(nodes) + gene] = present


def connectivity_mutation(dice: Dice, genome: NDArray) -> None:
    for bit in range(len(genome) // 2, len(genome)):
        if chance(dice) < 0.1:
            genome[bit] = 1 - genome[bit]
