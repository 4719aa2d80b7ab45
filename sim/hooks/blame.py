"""Points at the user's line when compiling or running a hook fails."""

import inspect
import re
import traceback
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numba
import numpy as np

import khepera
from khepera.compute.block import Block, Layout
from khepera.errors import KheperaError, suggest
from sim.task import Hook, Task

_PACKAGES = [Path(inspect.getfile(each)).resolve().parent for each in (khepera, Task, numba, np)]


def place_of(function: Hook, line: int | None = None) -> str:
    return f"{function.__code__.co_filename}, line {line or function.__code__.co_firstlineno}"


def is_users(file: str) -> bool:
    return not any(map(Path(file).resolve().is_relative_to, _PACKAGES))


def explained(report: str, layout: Layout, hooks: list[Hook]) -> str:
    """The first cause in numba's report, at the first line of the user's that it shows."""
    report = re.sub(r"\x1b\[\d*m", "", report)
    places = re.findall(r'(?:File "| at |Raised from )(.+?\.py)(?:", line | \()(\d+)', report)
    own = (f"{Path(file).resolve()}, line {line}" for file, line in places if is_users(file))
    place = next(own, " or ".join(map(place_of, hooks)))
    cause = next(line for line in report.splitlines() if line.strip() and "Failed in " not in line)
    if unknown := re.search(r"attribute '(\w+)' of type Episode|\(Episode\)\.(\w+)", cause):
        name = unknown[1] or unknown[2]
        hint = suggest(name, layout.fields).partition("Choose")[0]
        return f"{place}: an episode has no field {name!r}. {hint}Declare your own in `memory`."
    if cause.startswith("No implementation") and (call := re.search(r">>> (.*)", report)):
        cause = f"there is no {call[1]}"
    cause = re.split(r": [%i]| Raised from", cause)[0].strip(" .")
    return (
        f"{place}: this cannot be compiled: {cause}. Hooks work on single numbers, tuples and "
        "NumPy arrays, and an index must be an int."
    )


def _one_lane(layout: Layout, block: Block, lane: int) -> Any:
    """As a hook that runs uncompiled needs it."""
    e = SimpleNamespace(_whole=layout.whole and _one_lane(layout.whole, block, lane))
    for name, value in layout.arrays(block.memory).items():
        if (field := layout.fields[name]).elsewhere:
            continue
        shared = value if field.length else value[0]
        setattr(e, name, value[..., lane][()] if field.per_lane else shared)
    return e


def failure(hook: Hook, view: Layout, block: Block, lane: int) -> KheperaError:
    """Compiled code keeps no line numbers, so run the hook once more as the Python that it is."""
    place, cause = place_of(hook), "an exception, most often for an index out of range"
    try:
        with np.errstate(all="ignore"):
            hook(_one_lane(view, block, lane))
    except Exception as error:
        last = traceback.extract_tb(error.__traceback__)[-1]
        if is_users(last.filename):
            place, cause = f"{last.filename}, line {last.lineno}", repr(error)
    return KheperaError(f"{place}: the hook {hook.__name__} raised {cause}. Correct it.")
