"""Compiles a task's hooks, and points at the user's line when that or running them fails."""

import builtins
import dis
import hashlib
import inspect
import random
import re
import traceback
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np

import khepera
import sim
from khepera.compute.block import Block, Layout
from khepera.compute.jit import Phase, reach
from khepera.errors import KheperaError, suggest
from sim.engine import lifecycle
from sim.task import Hook, Task, nothing

_PACKAGES = [Path(inspect.getfile(each)).resolve().parent for each in (khepera, sim, numba, np)]


@lru_cache(maxsize=64)
def compiled_hooks(layout: Layout, start: Hook, step: Hook, finish: Hook) -> Phase:
    own = [hook for hook in (start, step, finish) if hook is not nothing]
    for hook in own:
        if _is_users(hook.__code__.co_filename):
            _check(hook, layout)
    phase = lifecycle.hooks(layout, start, step, finish)
    try:
        _ = phase.address
    except Exception as error:  # numba lets some out as they are
        raise KheperaError(_explained(str(error) or repr(error), layout, own)) from None
    return phase


def digest(task: Task) -> str:
    """Changes with any edit that can change a score, and not with comments or search settings."""
    code = [reach(hook)[0] for hook in (task.start, task.step, task.finish)]
    starts = [{name: np.ravel(v).tolist() for name, v in start.items()} for start in task.starts]
    robot = task.model, task.profile, task.conditions, task.sensors, task.own_nodes
    pace = task.steps, task.period_s, task.top_speed
    described = repr((code, starts, robot, pace, task.world, task.memory))
    return hashlib.sha256(described.encode()).hexdigest()[:16]


def _check(hook: Hook, layout: Layout) -> None:
    """Refuse what would compile and then mislead, or fail with no line number."""
    try:
        inspect.signature(hook).bind("e")
    except TypeError:
        raise KheperaError(f"{_place(hook)}: a hook takes one argument, the episode.") from None
    for index, function in enumerate(reach(hook)[1]):
        if _is_users(function.__code__.co_filename):
            for at, problem in _problems(function, layout, is_hook=index == 0):
                line = at.positions.lineno if at.positions else None
                raise KheperaError(f"{_place(function, line)}: {problem}.")


def _problems(
    function: FunctionType, layout: Layout, is_hook: bool
) -> Iterator[tuple[dis.Instruction, str]]:
    scope = vars(builtins) | function.__globals__
    for before, at in pairwise(dis.get_instructions(function)):
        name, returned = at.argval, {"RETURN_VALUE": before, "RETURN_CONST": at}.get(at.opname)
        if is_hook and returned and (returned.argval is not None or "CONST" not in returned.opname):
            yield at, "what a hook returns is not used. Set `e.fitness` or `e.done` instead"
        if at.opname == "LOAD_GLOBAL" and name not in scope:
            yield at, f"{name!r} is not defined. Import it, or correct its spelling"
        value = scope.get(name) if at.opname == "LOAD_GLOBAL" else None
        owner = scope.get(before.argval) if before.opname == "LOAD_GLOBAL" else None
        if inspect.ismodule(owner) and at.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            if not hasattr(owner, name):
                yield at, f"{owner.__name__} has no {name!r}. Correct its spelling"
            value = getattr(owner, name, None)
        if _is_random(value):
            yield at, "these random numbers ignore the seed. Use `uniform(e, low, high)` from sim"
        if at.opname == "STORE_ATTR" and (field := layout.fields.get(name)):
            if not field.per_lane:
                yield (
                    at,
                    f"all episodes share {name!r}, so a hook cannot set it. Set it in the Task",
                )
            if field.length:
                yield at, f"{name!r} holds {field.length} numbers. Set one, as in `e.{name}[0]`"


def _is_random(value: Any) -> bool:
    generator = isinstance(getattr(value, "__self__", None), random.Random | np.random.RandomState)
    return generator or value is random or value is np.random


def _place(function: Hook, line: int | None = None) -> str:
    return f"{function.__code__.co_filename}, line {line or function.__code__.co_firstlineno}"


def _is_users(file: str) -> bool:
    return not any(map(Path(file).resolve().is_relative_to, _PACKAGES))


def _explained(report: str, layout: Layout, hooks: list[Hook]) -> str:
    """The first cause in numba's report, at the first line of the user's that it shows."""
    report = re.sub(r"\x1b\[\d*m", "", report)
    places = re.findall(r'(?:File "| at |Raised from )(.+?\.py)(?:", line | \()(\d+)', report)
    own = (f"{Path(file).resolve()}, line {line}" for file, line in places if _is_users(file))
    place = next(own, " or ".join(map(_place, hooks)))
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


class _Episode:
    """One lane of a block, as a hook that runs uncompiled needs it."""

    def __init__(self, block: Block, lane: int) -> None:
        for name, field in block.layout.fields.items():
            value: Any = getattr(block, name, None)
            if value is not None and field.per_lane:
                value = value[..., lane][()]
            elif value is not None and not (field.length or field.elsewhere):
                value = value[0]
            setattr(self, name, value)


def failure(hook: Hook, block: Block, lane: int) -> KheperaError:
    """Compiled code keeps no line numbers, so run the hook once more as the Python that it is."""
    place, cause = _place(hook), "an exception, most often for an index out of range"
    try:
        with np.errstate(all="ignore"):
            hook(_Episode(block, lane))
    except Exception as error:
        last = traceback.extract_tb(error.__traceback__)[-1]
        if _is_users(last.filename):
            place, cause = f"{last.filename}, line {last.lineno}", repr(error)
    return KheperaError(f"{place}: the hook {hook.__name__} raised {cause}. Correct it.")
