"""Whole runs on one core, breeding and saving included, in times the yardstick."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.timing import Usage, command, times_yardstick, yardstick
from evolve import evolve
from sim.tasks import BUILTIN

SEED = 77  # not one that the defaults were tuned on
TASKS = list(BUILTIN)[:7]  # the others are box pushing, scored in other ways


def _in_python(task: str, **settings: Any) -> float:
    def run(**more: Any) -> int:
        with TemporaryDirectory() as folder:
            return evolve(task, folder, threads=1, seed=SEED, **settings | more).steps

    run(generations=1)  # may compile
    return times_yardstick(run, 1)


def by_command(*options: object) -> tuple[dict[str, Any], Usage]:
    with TemporaryDirectory() as folder:
        printed, used = command("evolve", *options, "--seed", SEED, "--out", Path(folder), "--json")
    return json.loads(printed), used


def measure() -> dict[str, float]:
    figures = {f"{task}, defaults": _in_python(task) for task in TASKS}
    figures["box-pushing, paper"] = _in_python("box-pushing", algorithm="paper")
    for name, generations in ("es", 300), ("cma", 300), ("steady-state", 20), ("generational", 100):
        figures[f"box-pushing, {name}"] = _in_python(
            "box-pushing", algorithm=name, generations=generations
        )
    for options in "box-pushing", "box-pushing --algorithm paper", "landmark --algorithm paper":
        shortened = ("--generations", 600) * options.startswith("landmark")
        result, used = by_command(*options.split(), *shortened, "--threads", 1)
        label = f"`evolve {' '.join([options, *map(str, shortened)])}`"
        figures[f"{label}, start-up included"] = result["steps"] / used.processor_s / yardstick()
        figures[f"{label}, peak memory (MB)"] = used.megabytes
    return figures
