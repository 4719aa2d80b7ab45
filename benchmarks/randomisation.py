"""What domain randomisation costs the simulator."""

from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks.timing import seconds
from khepera.controller import Controller
from khepera.khc import load_controller
from sim.evaluator import Evaluator
from sim.task import Task
from sim.tasks import load_task

_STEPS = 4_000_000


def _work(task: Task, controller: Controller, trials: int) -> tuple[float, int]:
    """Processor seconds, and robot steps."""
    run = partial(Evaluator(task, controller, 1), np.array([controller.parameters()]), trials)
    return seconds(run, 5), run().steps


def measure() -> dict[str, float]:
    """Nominal conditions run the same code with empty ranges, so their ratio shows little.

    The second figure bounds the draws from above: episodes of one step still make them all.
    """
    figures = {}
    for name in ("box-pushing", "avoid", "landmark"):
        controller, task = load_controller(f"builtin:{name}"), load_task(name, conditions="varied")
        trials = _STEPS // (task.steps * len(task.starts))
        varied_s, steps = _work(task, controller, trials)
        nominal_s, nominal_steps = _work(task.under("nominal"), controller, trials)
        starting_s, _ = _work(replace(task, steps=1), controller, trials)
        ratio = steps / varied_s / (nominal_steps / nominal_s)
        figures[f"{name}: speed varied (% of nominal)"] = 100 * ratio
        figures[f"{name}: starting episodes, draws included (% of time)"] = (
            100 * starting_s / varied_s
        )
    return figures
