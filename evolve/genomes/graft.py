"""Sets a fresh network beside a controller. Its outputs add to the controller's own."""

from dataclasses import replace

from evolve.genomes.connections import Connections, Term
from khepera.controller import NODE_NUMBERS, Kind, Link, Node

_SAY = 2  # the shoot's weight, which is enough to turn full ahead into full astern


def grafted(stock: Connections, shoot: Connections) -> Connections:
    """With its genes at 0 the shoot gives 0, so the whole then behaves as the stock."""
    old, new = stock.shape, shoot.shape
    inputs = tuple(dict.fromkeys((*old.inputs, *new.inputs)))
    new_rows, old_rows = (
        [*map(inputs.index, each.inputs), *range(first, first + len(each.nodes))]
        for each, first in ((new, len(inputs)), (old, len(inputs) + len(new.nodes)))
    )
    nodes = [_renumbered(node, new_rows) for node in new.nodes]
    nodes += [_renumbered(node, old_rows) for node in old.nodes]
    terms = [*shoot.terms, *(term._replace(gene=term.gene + shoot.size) for term in stock.terms)]
    outputs = tuple(range(len(inputs) + len(nodes), len(inputs) + len(nodes) + len(old.outputs)))
    for own, added in zip(old.outputs, new.outputs, strict=True):
        nodes.append(Node(Kind.LINEAR, (Link(old_rows[own], 1), Link(new_rows[added], _SAY))))
        terms += [*[Term()] * NODE_NUMBERS, Term(1), Term(_SAY)]
    shape = replace(old, inputs=inputs, nodes=tuple(nodes), outputs=outputs)
    after = 1 + max(gene.target for gene in shoot.genes)
    genes = [*shoot.genes, *(gene._replace(target=gene.target + after) for gene in stock.genes)]
    return Connections(shape, genes, terms, shoot.hidden, 0.5, 0.5, has_parent=True)


def _renumbered(node: Node, rows: list[int]) -> Node:
    return node._replace(links=tuple(k._replace(source=rows[k.source]) for k in node.links))
