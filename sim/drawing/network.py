"""A controller as a diagram: inputs on the left, wheels on the right."""

from collections import Counter

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from khepera.controller import Controller, Kind

EXCITES, INHIBITS = "#1f6fb2", "#c8402f"
_MARKERS = {
    Kind.LINEAR: "s",
    Kind.SIGMOID: "o",
    Kind.TANH: "o",
    Kind.THRESHOLD: "D",
    Kind.RAMP: "^",
}


def row_names(controller: Controller) -> list[str]:
    """A label for each input, then each node."""
    names = [f"{each.sense} {each.sensor}" for each in controller.inputs]
    names += [f"node {i}" for i in range(len(controller.nodes))]
    others = (f"{c.name} {i}" for c in controller.model.other_outputs for i in range(c.count))
    for row, name in zip(controller.outputs, ("left wheel", "right wheel", *others), strict=True):
        names[row] = name
    return names


def _places(controller: Controller) -> np.ndarray:
    """Each node stands one column to the right of the last that it reads in the same step."""
    columns = [0] * len(controller.inputs)
    for node in controller.nodes:
        columns.append(1 + max((columns[k.source] for k in node.links if not k.delayed), default=0))
    last = max(columns)
    columns = [last if row in controller.outputs else each for row, each in enumerate(columns)]
    sizes, filled, places = Counter(columns), Counter[int](), []
    for column in columns:
        places.append((column / last, 1 - (filled[column] + 0.5) / sizes[column]))
        filled[column] += 1
    return np.array(places)


def _arc(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Delayed links bend, so that those within a column show. A node's own is a small loop."""
    t = np.linspace(0, 1, 16)[:, None]
    if (start == end).all():
        turn = 2 * np.pi * t
        return start + np.hstack([0.018 * np.sin(turn), 0.025 * (1 - np.cos(turn))])
    bend = (end - start)[::-1] * (0.25, -0.25)
    return start + (end - start) * t + bend * 2 * t * (1 - t)


def draw_network(axes: Axes, controller: Controller) -> None:
    places, first = _places(controller), len(controller.inputs)
    links = [(row, link) for row, node in enumerate(controller.nodes, first) for link in node.links]
    sizes = np.abs([link.weight for _, link in links])
    typical = (np.percentile(sizes, 90) if links else 0) or 1
    paths = [
        _arc(places[link.source], places[row]) if link.delayed else places[[link.source, row]]
        for row, link in links
    ]
    lines = LineCollection(
        paths,
        colors=[EXCITES if link.weight > 0 else INHIBITS for _, link in links],
        linewidths=0.2 + 1.6 * np.minimum(sizes / typical, 1),
        linestyles=[":" if link.delayed else "-" for _, link in links] or "-",
        alpha=0.65,
    )
    axes.add_collection(lines)
    look = {"markeredgecolor": "#444444", "markersize": 8, "linestyle": "none"}
    axes.plot(*places[:first].T, marker="o", color="#cccccc", **look)  # type: ignore[arg-type]
    for kind, marker in _MARKERS.items():
        own = [row for row, node in enumerate(controller.nodes, first) if node.kind == kind]
        if own:
            label = kind.name.lower()
            axes.plot(*places[own].T, marker=marker, color="white", label=label, **look)  # type: ignore[arg-type]
    for row, name in enumerate(row_names(controller)):
        if row < first or row in controller.outputs:
            shift, side = (-8, "right") if row < first else (8, "left")
            axes.annotate(
                name, places[row], (shift, 0), textcoords="offset points", ha=side, va="center"
            ).set_fontsize(8)
    axes.set(xlim=(-0.25, 1.25), ylim=(-0.1, 1.03))
    axes.set_axis_off()
    axes.legend(loc="lower center", ncols=5, frameon=False, fontsize=8, handletextpad=0)
    axes.set_title(
        f"{len(controller.nodes)} nodes, {controller.link_count} links: blue excites, red "
        "inhibits, dotted is delayed",
        fontsize=9,
    )
