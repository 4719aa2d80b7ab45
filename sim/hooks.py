"""Compiles a task's hooks, and points at the user's line when that or running them fails."""

import dis
import inspect
import re
import traceback
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.errors import NumbaError, UnsupportedBytecodeError

import khepera
import sim
from khepera.compute.block import Block, Layout
from khepera.compute.jit import Phase
from khepera.errors import KheperaError, suggest
from sim.engine import lifecycle
from sim.task import Hook, nothing

_PACKAGES = [Path(inspect.getfile(each)).resolve().parent for each in (khepera, sim, numba, np)]


@lru_cache(maxsize=64)
def compiled_hooks(layout: Layout, start: Hook, step: Hook, finish: Hook) -> Phase:
    own = [hook for hook in (start, step, finish) if hook is not nothing]
    for hook in own:
        _require_hook(hook)
    phase = lifecycle.hooks(layout, start, step, finish)
    try:
        _ = phase.address
    except (NumbaError, UnsupportedBytecodeError) as error:
        raise KheperaError(_explained(str(error), layout, own)) from None
    return phase


def _require_hook(hook: Hook) -> None:
    code = hook.__code__
    try:
        inspect.signature(hook).bind("e")
    except TypeError:
        raise KheperaError(f"{_place(hook)}: a hook takes one argument, the episode.") from None
    for before, each in pairwise(dis.get_instructions(code)):
        returned = {"RETURN_VALUE": before, "RETURN_CONST": each}.get(each.opname)
        if returned and not (returned.opname.endswith("_CONST") and returned.argval is None):
            raise KheperaError(
                f"{_place(hook, each.positions and each.positions.lineno)}: what a hook returns "
                "is not used. Set `e.fitness` or `e.done` instead."
            )


def _place(hook: Hook, line: int | None = None) -> str:
    return f"{hook.__code__.co_filename}, line {line or hook.__code__.co_firstlineno}"


def _is_users(file: str) -> bool:
    path = Path(file).resolve()
    return not any(map(path.is_relative_to, _PACKAGES))


def _explained(report: str, layout: Layout, hooks: list[Hook]) -> str:
    """The first cause in numba's report, at the first line of the user's that it shows."""
    lines = re.sub(r"\x1b\[\d*m", "", report).splitlines()
    cause = next(line for line in lines if line.strip() and not line.startswith("Failed in "))
    unknown = re.search(r"attribute '(\w+)' of type Episode|setattr: \(Episode\)\.(\w+)", cause)
    if unknown and (name := unknown[1] or unknown[2]) not in layout.fields:
        hint = suggest(name, layout.fields).partition("Choose")[0]
        cause = f"an episode has no field {name!r}. {hint}Declare your own fields in `memory`"
    places = (re.match(r'File "(.*)", line (\d+)', line) for line in lines)
    own = (f"{Path(at[1]).resolve()}, line {at[2]}" for at in places if at and _is_users(at[1]))
    place = next(own, " or ".join(map(_place, hooks)))
    return f"{place}: cannot be compiled: {cause.strip(' .')}."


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
