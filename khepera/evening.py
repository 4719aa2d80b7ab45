"""Slows the wheel that rolls further, with ordinary nodes, so that equal orders go straight.

Speeds are whole numbers, and a Khepera II has only ten. So the part of the correction that is less
than a unit is added up, and paid out as a whole unit when it is due.
"""

import math
from dataclasses import replace

from khepera.controller import Controller, Kind, Link, Node

_LEAST_SHARE = 0.005  # a smaller difference cannot be measured


def evened(controller: Controller, ratio: float) -> Controller:
    """For a robot whose right wheel rolls `ratio` times as far as the controller expects."""
    wheel, cut = int(ratio > 1), 1 - min(ratio, 1 / ratio)
    if cut < _LEAST_SHARE:
        return controller
    top, first = controller.top_speed, len(controller.inputs) + len(controller.nodes)
    clamped, owed, less, more, result = range(first, first + 5)
    whole = math.floor(cut * top)
    rest = cut * top - whole  # in units, at top speed
    carried = Link(owed, 1, delayed=True), Link(less, -1, delayed=True), Link(more, 1, delayed=True)
    kept = 1 - whole / top
    nodes = (
        Node(Kind.RAMP, (Link(controller.outputs[wheel], 0.5),), bias=0.5),  # 0.5 is at rest
        Node(Kind.LINEAR, (Link(clamped, 2 * rest), *carried), bias=-rest),
        Node(Kind.THRESHOLD, (Link(owed, 1),), threshold=0.51),
        Node(Kind.THRESHOLD, (Link(owed, -1),), threshold=0.51),
        Node(
            Kind.LINEAR,
            (Link(clamped, 2 * kept), Link(less, -1 / top), Link(more, 1 / top)),
            bias=-kept,
        ),
    )
    outputs = (*controller.outputs[:wheel], result, *controller.outputs[wheel + 1 :])
    return replace(controller, nodes=controller.nodes + nodes, outputs=outputs)
