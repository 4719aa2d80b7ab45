"""Refuses a hook that would compile and then mislead, or fail with no line number."""

import builtins
import dis
import inspect
import random
from collections.abc import Iterator
from itertools import pairwise
from types import FunctionType
from typing import Any

import numpy as np

from khepera.compute.block import Layout
from khepera.compute.jit import reach
from khepera.errors import KheperaError
from sim.hooks.blame import is_users, place_of
from sim.task import Hook


def check(hook: Hook, layout: Layout) -> None:
    try:
        inspect.signature(hook).bind("e")
    except TypeError:
        raise KheperaError(f"{place_of(hook)}: a hook takes one argument, the episode.") from None
    for index, function in enumerate(reach(hook)[1]):
        if is_users(function.__code__.co_filename):
            for at, problem in _problems(function, layout, is_hook=index == 0):
                line = at.positions.lineno if at.positions else None
                raise KheperaError(f"{place_of(function, line)}: {problem}.")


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
