"""Speed on one core as the population, trials, network and walls grow, in times the yardstick."""

import math
from dataclasses import replace
from functools import partial

from benchmarks.evaluation import population_speed
from benchmarks.timing import times_yardstick
from evolve import Problem, evolve
from khepera.khc import load_controller
from sim import World, evaluate, load_task
from sim.world import polyline

_EVALUATIONS = 20_000


def _run(population: int) -> int:
    generations = _EVALUATIONS // population
    settings = {"algorithm": "es", "population": population, "generations": generations}
    return evolve("box-pushing", threads=1, **settings).steps


def _round_room(walls: int) -> World:
    angles = (2 * math.pi * i / walls for i in range(walls + 1))
    corners = ((700 + 690 * math.cos(each), 700 + 690 * math.sin(each)) for each in angles)
    return World(1400, 1400, polyline(corners))


def measure() -> dict[str, float]:
    figures = {
        f"a run with a population of {size}": times_yardstick(partial(_run, size), 2)
        for size in (20, 100, 1000, 10_000)
    }
    controller, task = load_controller("builtin:box-pushing"), load_task("box-pushing")
    for trials in 100, 1000, 10_000:
        figures[f"{trials} trials"] = times_yardstick(
            lambda trials=trials: evaluate(controller, task, trials, threads=1).steps
        )
    for nodes in 2, 6, 20, 64:
        problem = Problem(task, f"layered:{nodes}", 1)
        figures[f"{nodes} hidden nodes, {10 * nodes} links"] = population_speed(problem, 500)
    for walls in 4, 40, 400, 4000:
        starts = [{"x": 700, "y": 700, "heading_deg": 40 * n} for n in range(9)]
        room = replace(task, name="room", world=_round_room(walls), starts=starts)
        figures[f"{walls} walls"] = population_speed(Problem(room, "layered:10", 1), 500)
    return figures
