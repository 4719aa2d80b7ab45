"""Scoring controllers on one core, in times the yardstick."""

import json
from functools import partial

import numpy as np

from benchmarks.timing import command, times_yardstick, yardstick
from evolve import Problem
from khepera.khc import load_controller, shipped_tasks
from khepera.models import MODELS
from sim import evaluate, load_task
from sim.tasks import task_for

_STEPS = 10_000_000


def _shipped(name: str) -> int:
    controller = load_controller(f"builtin:{name}")
    task = task_for(controller)
    return evaluate(controller, task, _STEPS // (task.steps * len(task.starts)), threads=1).steps


def population_speed(problem: Problem, size: int = 2000, trials: int = 1) -> float:
    vectors = np.random.default_rng(0).normal(0, 0.3, (size, problem.size))
    return times_yardstick(lambda: problem.evaluate(vectors, trials).steps)


def measure() -> dict[str, float]:
    figures = {
        f"builtin:{name}": times_yardstick(partial(_shipped, name)) for name in shipped_tasks()
    }
    for task, network in (
        ("discriminate", "layered:10"),
        ("box-pushing", "recurrent"),
        ("box-pushing", "mirrored:2"),
    ):
        figures[f"{task}, random {network} networks"] = population_speed(Problem(task, network, 1))
    for name, model in MODELS.items():
        problem = Problem(load_task("box-pushing", model), "mirrored:5", 1)
        figures[f"box-pushing, random mirrored:5 networks on a {name}"] = population_speed(problem)
    for trials in 20_000, 200_000:
        options = "--trials", trials, "--threads", 1, "--json"
        printed, used = command("evaluate", "builtin:box-pushing", *options)
        label = f"`evaluate builtin:box-pushing --trials {trials}`"
        figures[f"{label}, start-up included"] = (
            json.loads(printed)["steps"] / used.processor_s / yardstick()
        )
        figures[f"{label}, peak memory (MB)"] = used.megabytes
    return figures
