"""A run's fitness curve, and what `khepera show` and `inspect` do with a run's folder."""

import csv
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from evolve.evolution import Record
from evolve.run import HISTORY, SETTINGS
from evolve.settings import load_settings
from khepera.errors import KheperaError
from khepera.files import read_text
from khepera.khc import BEST, load_controller

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_HISTORY_BYTES = 100_000_000  # over 2 million generations
_MOST_CURVES = 50


def read_history(path: Path) -> list[Record]:
    rows = csv.reader(read_text(path, "history", _MAX_HISTORY_BYTES).splitlines()[1:])
    try:
        return msgspec.convert(list(filter(None, rows)), list[Record], strict=False)
    except (msgspec.ValidationError, csv.Error) as error:
        raise KheperaError(
            f"{path} is not as `khepera evolve` wrote it ({error}). Write it again with --resume."
        ) from None


def draw_curves(axes: "Axes", histories: list[list[Record]]) -> None:
    many = len(histories) > 1
    for index, history in enumerate(filter(None, histories)):
        generation, _, best, mean = np.transpose(history)
        look: dict[str, Any] = {"linewidth": 1, "alpha": 0.6 if many else 1}
        axes.plot(generation, best, color="#1f6fb2", label=None if index else "best", **look)
        axes.plot(generation, mean, color="#999999", label=None if index else "mean", **look)
    axes.set(xlabel="generation", ylabel="fitness, as the search saw it")
    axes.spines[["top", "right"]].set_visible(False)
    if any(histories):
        axes.legend(frameon=False, loc="lower right")


def _best(folder: Path) -> Path:
    if not (folder / BEST).exists():
        way_on = (
            "Finish it with --resume" if (folder / SETTINGS).exists() else "Give a run's folder"
        )
        raise KheperaError(f"{folder} holds no {BEST}. {way_on}.")
    return folder / BEST


def show_run(name: str, output: Path, start: int | None, seed: int, task: str | None) -> None:
    from sim.drawing.show import show_controller

    folder = Path(name)
    best = str(_best(folder))
    files = [*folder.glob(HISTORY), *sorted(folder.glob(f"seed-*/{HISTORY}"))]
    histories = [read_history(each) for each in files[:_MOST_CURVES]]
    show_controller(best, output, start, seed, task, lambda axes: draw_curves(axes, histories))


def describe_run(folder: Path) -> dict[str, Any]:
    origin = load_controller(_best(folder)).origin
    settings = msgspec.to_builtins(load_settings(folder / SETTINGS))
    best = {"seed": origin.seed, "generations": origin.generations, "fitness": origin.fitness}
    settings.pop("profile", None)
    return {"kind": "run", **settings, "best": best}
