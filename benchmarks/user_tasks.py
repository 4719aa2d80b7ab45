"""Users' tasks against like built-in ones: whole runs, and one batch of the same controllers."""

import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from evolve import Problem, evolve

_EXAMPLES = Path(__file__).parents[1] / "examples"
_PAIRS = {"corridor.toml": "avoid", "custom_task.py": "discriminate"}
_SEARCH = {"network": "layered:10", "algorithm": "es", "population": 64, "generations": 60}


def _run(task: str | Path, seed: int) -> int:
    return evolve(task, threads=1, seed=seed, **_SEARCH).steps


def _batch(task: str | Path, seed: int) -> int:
    problem = Problem(task, "layered:10", threads=1)
    vectors = np.random.default_rng(seed).normal(0, 0.3, (2000, problem.size))
    return problem.evaluate(vectors, seed=seed).steps


def _ratio(work: Callable[[str | Path, int], int], own: Path, builtin: str) -> float:
    """The median over seeds. The two take turns, so that a busy machine slows both alike."""

    def speed(simulate: Callable[[], int]) -> float:
        began = time.process_time()
        return simulate() / (time.process_time() - began)

    work(own, 0), work(builtin, 0)  # may compile
    return statistics.median(
        speed(partial(work, own, seed)) / speed(partial(work, builtin, seed)) for seed in range(7)
    )


def measure() -> dict[str, float]:
    return {
        f"{file}, {what}, % of {builtin}'s speed": 100 * _ratio(work, _EXAMPLES / file, builtin)
        for file, builtin in _PAIRS.items()
        for what, work in (("a whole run", _run), ("a batch", _batch))
    }
