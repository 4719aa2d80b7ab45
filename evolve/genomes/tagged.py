"""The landmark paper's genome: a list of tagged neurons that name their connections by tag.

A genome's row holds its number of genes, then room for the most genes allowed. A gene is a tag,
a threshold, two decays, and an input and an output list, each a count and (tag, weight) pairs.
"""

import numpy as np
from numpy.typing import NDArray

from evolve.dice import Dice, below, chance, gaussian, within
from evolve.genomes import Genomes
from evolve.genomes.blueprint import Blueprint
from evolve.genomes.connections import Term
from khepera.compute.jit import Kernel
from khepera.controller import NODE_NUMBERS, Kind
from sim.task import Task

TAG, THRESHOLD, DECAY_OFF, DECAY_ON = range(4)
LIST_ROOM = 16  # connections; the paper has no limit, and its lists start with at most 7
INPUTS, OUTPUTS = 4, 5 + 2 * LIST_ROOM
GENE = 6 + 4 * LIST_ROOM

MOTORS = 4  # left forward, left reverse, right forward, right reverse
FIRST_NEURON_TAG = 1024  # a smaller tag is a sensor in an input list, a motor in an output list
_TAGS = 2**24  # float32 holds these exactly; a new tag is drawn at random from them

_FIRST_GENES, _FIRST_LINKS, _ADDED_LINKS = 3, 7, 2
_RANGE = 5  # of weights and thresholds at the start
_MICRO_MUTATIONS = 0.75  # expected for each genome
_ADD_GENE, _DELETE_GENE, _LINK_CHANGE = 0.005, 0.02, 0.05


class Tagged:
    def __init__(self, task: Task, most_neurons: int) -> None:
        plan = Blueprint(task)
        self._sensors, self._room = len(plan.signals), most_neurons
        neurons = range(plan.next_row, plan.next_row + most_neurons)
        for _ in neurons:
            wires = [(row, Term(), row in neurons) for row in (*plan.signals, *neurons)]
            plan.node(Kind.THRESHOLD, wires)
        wheels = plan.two_way_wheels([[(row, Term(), False) for row in neurons]] * MOTORS)
        self.shape = plan.controller(wheels)
        self._fixed = self.shape.parameters()
        self._first = sum(NODE_NUMBERS + len(node.links) for node in task.own_nodes)

    def random(self, dice: Dice, count: int) -> Genomes:
        genomes = np.zeros((count, 1 + self._room * GENE), np.float32)
        _randomise(dice, genomes, self._sensors)
        return genomes

    def cross(self, dice: Dice, genomes: Genomes) -> None:
        _cross(dice, genomes)

    def mutate(self, dice: Dice, genomes: Genomes) -> None:
        _mutate(dice, genomes, self._sensors)

    def decode(self, genomes: Genomes) -> NDArray[np.float32]:
        parameters = np.tile(self._fixed, (len(genomes), 1))
        _decode(genomes, self._sensors, self._first, parameters)
        return parameters


def _gene(index: int) -> int:
    return 1 + index * GENE


def _find(genome: NDArray, tag: float) -> int:
    for index in range(int(genome[0])):
        if genome[_gene(index) + TAG] == tag:
            return index
    return -1


def _random_tag(dice: Dice, genome: NDArray, links: int, sensors: int) -> float:
    """An end for a connection in the list that starts at `links`."""
    others = sensors if (links - 1) % GENE == INPUTS else MOTORS
    pick = below(dice, others + int(genome[0]))
    return pick if pick < others else genome[_gene(pick - others) + TAG]


def _random_list(dice: Dice, genome: NDArray) -> int:
    return _gene(below(dice, int(genome[0]))) + (INPUTS if chance(dice) < 0.5 else OUTPUTS)


def _add_link(dice: Dice, genome: NDArray, links: int, sensors: int) -> None:
    if genome[links] < LIST_ROOM:
        at = links + 1 + 2 * int(genome[links])
        genome[at], genome[at + 1] = _random_tag(dice, genome, links, sensors), within(dice, _RANGE)
        genome[links] += 1


def _add_genes(dice: Dice, genome: NDArray, count: int, most_links: int, sensors: int) -> None:
    first = int(genome[0])
    end = min(first + count, len(genome) // GENE)
    genome[0] = end
    for at in range(_gene(first), _gene(end), GENE):
        genome[at + TAG] = FIRST_NEURON_TAG + below(dice, _TAGS - FIRST_NEURON_TAG)
        genome[at + THRESHOLD] = within(dice, _RANGE)
        genome[at + DECAY_OFF], genome[at + DECAY_ON] = chance(dice), chance(dice)
        genome[at + INPUTS] = genome[at + OUTPUTS] = 0
    for at in range(_gene(first), _gene(end), GENE):
        for _ in range(below(dice, most_links + 1)):
            _add_link(dice, genome, at + INPUTS, sensors)
        for _ in range(1 + below(dice, most_links)):
            _add_link(dice, genome, at + OUTPUTS, sensors)


def _remove(genome: NDArray, at: int, size: int, end: int) -> None:
    for i in range(at, end - size):
        genome[i] = genome[i + size]


@Kernel
def _randomise(dice: Dice, genomes: Genomes, sensors: int) -> None:
    for genome in genomes:
        _add_genes(dice, genome, _FIRST_GENES, _FIRST_LINKS, sensors)


@Kernel
def _cross(dice: Dice, genomes: Genomes) -> None:
    """Genes with the same tag swap with probability one half; the rest stay."""
    for first in range(0, len(genomes) - 1, 2):
        one, other = genomes[first], genomes[first + 1]
        for index in range(int(one[0])):
            partner = _find(other, one[_gene(index) + TAG])
            if partner >= 0 and chance(dice) < 0.5:
                here, there = _gene(index), _gene(partner)
                for i in range(GENE):
                    one[here + i], other[there + i] = other[there + i], one[here + i]


def _micro_mutate(dice: Dice, genome: NDArray) -> None:
    genes, numbers = range(1, _gene(int(genome[0])), GENE), 0.0
    for at in genes:
        numbers += 3 + genome[at + INPUTS] + genome[at + OUTPUTS]
    odds = _MICRO_MUTATIONS / numbers
    for at in genes:
        if chance(dice) < odds:
            genome[at + THRESHOLD] += _RANGE * gaussian(dice)  # half of the range's full width
        for decay in at + DECAY_OFF, at + DECAY_ON:
            if chance(dice) < odds:
                old = genome[decay]
                new = old + 0.5 * gaussian(dice)
                bounded = min(max(new, 0), 1)
                genome[decay] = new if new == bounded else old + chance(dice) * (bounded - old)
        for links in at + INPUTS, at + OUTPUTS:
            for link in range(int(genome[links])):
                if chance(dice) < odds:
                    genome[links + 2 + 2 * link] += _RANGE * gaussian(dice)


def _macro_mutate(dice: Dice, genome: NDArray, sensors: int) -> None:
    if chance(dice) < _ADD_GENE:
        _add_genes(dice, genome, 1, _ADDED_LINKS, sensors)
    if chance(dice) < _DELETE_GENE and genome[0] > 1:
        _remove(genome, _gene(below(dice, int(genome[0]))), GENE, _gene(int(genome[0])))
        genome[0] -= 1
    if chance(dice) < _LINK_CHANGE:
        _add_link(dice, genome, _random_list(dice, genome), sensors)
    for deleting in True, False:
        if chance(dice) < _LINK_CHANGE:
            links = _random_list(dice, genome)
            count = int(genome[links])
            at = links + 1 + 2 * below(dice, count)
            if count and deleting:
                _remove(genome, at, 2, links + 1 + 2 * count)
                genome[links] -= 1
            elif count:
                genome[at] = _random_tag(dice, genome, links, sensors)


@Kernel
def _mutate(dice: Dice, genomes: Genomes, sensors: int) -> None:
    for genome in genomes:
        _micro_mutate(dice, genome)
        _macro_mutate(dice, genome, sensors)


@Kernel
def _decode(genomes: Genomes, sensors: int, first: int, parameters: NDArray) -> None:
    for row in range(len(genomes)):
        for index in range(int(genomes[row, 0])):
            _decode_gene(genomes[row], index, sensors, parameters[row, first:])


def _decode_gene(genome: NDArray, index: int, sensors: int, out: NDArray) -> None:
    """Duplicate connections add, and one whose neuron is gone is skipped."""
    room, at = len(genome) // GENE, _gene(index)
    neuron_size, motor_size = NODE_NUMBERS + sensors + room, NODE_NUMBERS + room
    own = index * neuron_size
    for number in range(THRESHOLD, DECAY_ON + 1):
        out[own + number] = genome[at + number]
    for links in at + INPUTS, at + OUTPUTS:
        incoming = links == at + INPUTS
        for link in range(int(genome[links])):
            tag, weight = int(genome[links + 1 + 2 * link]), genome[links + 2 + 2 * link]
            if tag < FIRST_NEURON_TAG:
                to_motor = room * neuron_size + tag * motor_size + index
                out[NODE_NUMBERS + (own + tag if incoming else to_motor)] += weight
                continue
            other = _find(genome, tag)
            if other >= 0:
                link_place = own + other if incoming else other * neuron_size + index
                out[NODE_NUMBERS + sensors + link_place] += weight
