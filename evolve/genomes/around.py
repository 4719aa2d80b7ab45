"""An encoding of the neighbours of any one controller, for a search that starts from it."""

from collections.abc import Sequence
from statistics import fmean

from evolve.genomes.connections import Connections, Gene, Term
from khepera.controller import SMALLEST, Controller, Node, storable

STEP = 0.7  # what a gene of 1 adds to a number, as a share of its node's typical number

_WIRING = (0, 1, -1, SMALLEST)  # evolution never gives exactly these, so they are part of the shape


def around(parent: Controller, own_nodes: Sequence[Node]) -> Connections:
    """Each gene shifts one of the parent's numbers, so the genome of zeros is the parent."""
    genes: list[Gene] = []
    terms = []
    # The task's own nodes, such as a battery gauge, are not the search's to change.
    fixed = {*_WIRING, *storable([n for node in own_nodes for n in _numbers(node)]).tolist()}
    for index, node in enumerate(parent.nodes):
        typical = fmean([abs(n) for n in _numbers(node) if n not in fixed] or [0])
        for number in _numbers(node):
            if number in fixed:
                terms.append(Term(number))
            else:
                terms.append(Term(number, len(genes), STEP * typical))
                genes.append(Gene(index))
    return Connections(parent, genes or [Gene(0)], terms, 0, 0.5, 0.5, has_parent=True)


def _numbers(node: Node) -> tuple[float, ...]:
    return *node[2:], *(link.weight for link in node.links)
