"""Sets a fresh network beside a controller. Its outputs add to the controller's own."""

from dataclasses import replace

from evolve.genomes.connections import Connections, Term
from khepera.controller import NODE_NUMBERS, Link, Node


def grafted(stock: Connections, shoot: Connections) -> Connections:
    """With its genes at 0 the shoot gives 0, so the whole then behaves as the stock."""
    old, new = stock.shape, shoot.shape
    inputs = tuple(dict.fromkeys((*old.inputs, *new.inputs)))
    new_rows, old_rows = (
        [*map(inputs.index, each.inputs), *range(first, first + len(each.nodes))]
        for each, first in ((new, len(inputs)), (old, len(inputs) + len(new.nodes)))
    )
    nodes = [_renumbered(node, new_rows) for node in new.nodes]
    terms, old_terms = [*shoot.terms], iter(stock.terms)
    for row, node in enumerate(old.nodes, len(old.inputs)):
        own = (next(old_terms) for _ in range(NODE_NUMBERS + len(node.links)))
        terms += [term._replace(gene=term.gene + shoot.size) for term in own]
        pairs = zip(old.outputs, new.outputs, strict=True)
        joins = tuple(Link(new_rows[source], 1) for output, source in pairs if output == row)
        node = _renumbered(node, old_rows)
        nodes.append(node._replace(links=node.links + joins))
        terms += [Term(1)] * len(joins)
    outputs = tuple(old_rows[row] for row in old.outputs)
    shape = replace(old, inputs=inputs, nodes=tuple(nodes), outputs=outputs)
    after = 1 + max(gene.target for gene in shoot.genes)
    genes = [*shoot.genes, *(gene._replace(target=gene.target + after) for gene in stock.genes)]
    return Connections(shape, genes, terms, shoot.hidden, 0.5, 0.5, has_parent=True)


def _renumbered(node: Node, rows: list[int]) -> Node:
    return node._replace(links=tuple(k._replace(source=rows[k.source]) for k in node.links))
