"""What is left of a box-pushing network after evolution. Counts are for one wheel."""

from dataclasses import replace

import numpy as np

from khepera.controller import Controller, Kind, Link, Node
from khepera.network import pruned


def _hidden_rows(controller: Controller) -> list[int]:
    """Every node but the outputs and the edge detectors, which are the differences of inputs."""
    return [
        row
        for row, node in enumerate(controller.nodes, len(controller.inputs))
        if row not in controller.outputs and [link.weight for link in node.links] != [1, -1]
    ]


def hidden_nodes(controller: Controller) -> float:
    return len(_hidden_rows(controller)) / 2


def recurrent_links(controller: Controller) -> float:
    return sum(link.delayed for node in controller.nodes for link in node.links) / 2


def largest_weight(controller: Controller) -> float:
    """In the paper's terms, where an output's weights are twice what our tanh takes."""
    sizes = [0.0]
    for row in (*_hidden_rows(controller), *controller.outputs):
        node = controller.nodes[row - len(controller.inputs)]
        weights = node.bias, *(link.weight for link in node.links)
        sizes.append(max(map(abs, weights)) * (2 if row in controller.outputs else 1))
    return max(sizes)


def collapsed(controller: Controller) -> Controller:
    """A feedforward network with linear hidden nodes, as the single layer that it amounts to."""
    first, end = len(controller.inputs), len(controller.inputs) + len(controller.nodes)
    sums = np.eye(end, end + 1)  # each row as a sum of the rows that stay, and a bias
    nodes = list(controller.nodes)
    for row in sorted({*_hidden_rows(controller), *controller.outputs}):
        node = nodes[row - first]
        sums[row] = sum(link.weight * sums[link.source] for link in node.links)
        sums[row, end] += node.bias
        if row in controller.outputs:
            links = tuple(Link(source, float(sums[row, source])) for source in range(row))
            nodes[row - first] = Node(Kind.TANH, links, float(sums[row, end]))
    return pruned(replace(controller, nodes=tuple(nodes)))
