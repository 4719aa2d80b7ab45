"""Finds the vector that gives a controller in a network: its own, or a larger one of its kind."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from evolve.genomes import controllers
from evolve.genomes.connections import Connections, Term
from khepera.controller import NODE_NUMBERS, Controller, Node
from khepera.network import pruned


def embedded(controller: Controller, network: Connections) -> NDArray[np.float64] | None:
    """None if the network cannot behave as the controller does."""
    small, large = pruned(controller), network.shape
    if len(small.outputs) != len(large.outputs) or not set(small.inputs) <= set(large.inputs):
        return None
    rows = {row: large.inputs.index(each) for row, each in enumerate(small.inputs)}
    rows |= dict(zip(small.outputs, large.outputs, strict=True))
    sizes = [NODE_NUMBERS + len(node.links) for node in large.nodes]
    terms = [network.terms[end - n : end] for n, end in zip(sizes, np.cumsum(sizes), strict=True)]
    first, free = len(large.inputs), iter(range(len(large.nodes)))
    # Pruning keeps the nodes in order, so each takes the next place that could hold it.
    for row, node in enumerate(small.nodes, len(small.inputs)):
        places = (
            first + index
            for index in free
            if (rows[row] == first + index if row in rows else first + index not in large.outputs)
            and _could_hold(large.nodes[index], terms[index], node, rows)
        )
        if (place := next(places, None)) is None:
            return None
        rows[row] = place
    vector = np.zeros(network.size)
    for row, node in enumerate(small.nodes, len(small.inputs)):
        index = rows[row] - first
        for term, number in zip(
            terms[index], _laid_out(node, large.nodes[index], rows), strict=True
        ):
            if term.scale:
                vector[term.gene] = (number - term.constant) / term.scale
    (result,) = controllers(network, network.from_vectors(vector[None]))
    return vector if _alike(result, small) else None


def _laid_out(node: Node, place: Node, rows: dict[int, int]) -> Iterator[float]:
    """The node's numbers in the order of the place's, with 0 for links that it lacks."""
    weights = {(rows.get(link.source), link.delayed): link.weight for link in node.links}
    yield from node[2:]
    yield from (weights.get((link.source, link.delayed), 0.0) for link in place.links)


def _could_hold(place: Node, terms: list[Term], node: Node, rows: dict[int, int]) -> bool:
    """Links from later nodes cannot be checked yet."""
    offered = {(link.source, link.delayed) for link in place.links}
    wanted = {(rows[link.source], link.delayed) for link in node.links if link.source in rows}
    known = [True] * NODE_NUMBERS + [not link.delayed for link in place.links]
    numbers = zip(terms, _laid_out(node, place, rows), known, strict=True)
    fixed_agree = all(
        term.scale or not sure or np.isclose(term.constant, number)
        for term, number, sure in numbers
    )
    return place.kind == node.kind and wanted <= offered and fixed_agree


def _alike(one: Controller, other: Controller) -> bool:
    def wiring(each: Controller) -> object:
        nodes = [(n.kind, [(k.source, k.delayed) for k in n.links]) for n in each.nodes]
        return each.inputs, nodes, each.outputs

    # Two weights that share a gene may round apart by a bit.
    return wiring(one) == wiring(other) and np.allclose(one.parameters(), other.parameters(), 1e-6)
