"""Compiles a task's hooks."""

from functools import lru_cache

from khepera.compute.block import Layout
from khepera.compute.jit import Phase
from khepera.errors import KheperaError
from sim.engine import lifecycle
from sim.hooks.blame import explained, is_users
from sim.hooks.checks import check
from sim.task import Hook, nothing


@lru_cache(maxsize=64)
def compiled_hooks(layout: Layout, start: Hook, step: Hook, finish: Hook) -> Phase:
    own = [hook for hook in (start, step, finish) if hook is not nothing]
    for hook in own:
        if is_users(hook.__code__.co_filename):
            check(hook, layout)
    phase = lifecycle.hooks(layout, start, step, finish)
    try:
        _ = phase.address
    except Exception as error:  # numba lets some out as they are
        raise KheperaError(explained(str(error) or repr(error), layout, own)) from None
    return phase
