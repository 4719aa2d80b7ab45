"""Draws runs' fitness curves."""

from typing import TYPE_CHECKING, Any

import numpy as np

from evolve.history import Record

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_curves(axes: Axes, histories: list[list[Record]]) -> None:
    many, changes = len(histories) > 1, set[float]()
    for index, history in enumerate(filter(None, histories)):
        generation, _, best, mean, revision = np.transpose(history)
        look: dict[str, Any] = {"linewidth": 1, "alpha": 0.6 if many else 1}
        axes.plot(generation, best, color="#1f6fb2", label=None if index else "best", **look)
        axes.plot(generation, mean, color="#999999", label=None if index else "mean", **look)
        changes |= set(generation[np.flatnonzero(np.diff(revision))] + 0.5)
    for n, at in enumerate(changes):
        axes.axvline(at, color="#c8402f", linestyle=":", label=None if n else "simulator revised")
    axes.set(xlabel="generation", ylabel="fitness, as the search saw it")
    axes.spines[["top", "right"]].set_visible(False)
    if any(histories):
        axes.legend(frameon=False, loc="lower right")
