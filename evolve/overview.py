"""What `khepera show` and `inspect` do with a run's folder."""

from pathlib import Path
from typing import Any

import msgspec

from evolve.curves import draw_curves
from evolve.folder import HISTORY
from evolve.history import read_history
from evolve.settings import load_settings
from khepera.errors import KheperaError
from khepera.khc import BEST, SETTINGS, load_controller

_MOST_CURVES = 50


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
    best = {name: getattr(origin, name) for name in ("seed", "generations", "fitness", "revision")}
    settings.pop("profile", None)
    return {"kind": "run", **settings, "best": best}
