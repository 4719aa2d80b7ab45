"""The experiment of Tuci, Quinn and Harvey."""

import math

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from evolve.curves import draw_curves
from evolve.evolution import Outcome
from evolve.papers.report import Claim, Report, Table
from khepera.controller import Controller
from sim.evaluator import evaluate
from sim.task import Task
from sim.tasks.landmark import TRIALS, success_rates

NETWORKS = ("tagged",)
RUNS = 10
SEASONS = 500  # in each environment
LATE, LEARNED = slice(7, None), 0.8  # a learner's share of successes in trials 8 to 14

_IMPROVED = 0.05  # over two standard errors of a rate from 500 seasons
_PANELS_A_ROW, _MOST_PANELS = 5, 50


def success(controller: Controller, task: Task, threads: int | None = None) -> NDArray:
    """The share of seasons in which each trial succeeds: a row for near, and one for far."""
    trials = 2 * SEASONS // len(task.starts)
    rates = success_rates(evaluate(controller, task, trials, threads=threads))["success"]
    return np.array([rates["near"], rates["far"]])


def learns(rates: NDArray) -> bool:
    return bool(rates[:, LATE].mean(axis=1).min() >= LEARNED)


def analyse(task: Task, outcomes: dict[str, list[Outcome]], threads: int | None) -> Report:
    runs = outcomes["tagged"]
    seeds = [run.controller.origin.seed for run in runs]
    rates = [success(run.last, task, threads) for run in runs]
    fitness = [evaluate(run.last, task, SEASONS, threads=threads).fitness[0] for run in runs]
    summary = [
        (seed, learns(each), score, *each[:, 0], *each[:, LATE].mean(axis=1), run.steps)
        for seed, run, each, score in zip(seeds, runs, rates, fitness, strict=True)
    ]
    by_trial = [
        (seed, environment, *row)
        for seed, each in zip(seeds, rates, strict=True)
        for environment, row in zip(("near", "far"), each, strict=True)
    ]
    columns = ("near, trial 1", "far, trial 1", "near, trials 8-14", "far, trials 8-14")
    trials = [f"trial {n + 1}" for n in range(TRIALS)]
    curves = Figure((11, 3.5), layout="constrained")
    draw_curves(curves.subplots(), [run.history for run in runs[:_MOST_PANELS]])
    return Report(
        "Learning with fixed weights (Tuci, Quinn and Harvey)",
        f"{len(runs)} runs of {len(runs[0].history):,} generations (the paper: 10 of 5,000). The "
        f"best of each last generation was tested on {SEASONS} seasons in each environment. A "
        f"learner succeeds in at least {LEARNED:.0%} of trials 8 to 14 in both. The paper gives no "
        "sizes for its arena, so this one is a reconstruction.",
        claims(rates),
        [
            Table("runs", "Every run", ("seed", "learner", "fitness", *columns, "steps"), summary),
            Table("figure-3", "Success in each trial", ("seed", "environment", *trials), by_trial),
        ],
        {
            "Figure 3: success in each trial of a season": _figure_3(seeds, rates),
            "Fitness in each run": curves,
        },
    )


def claims(rates: list[NDArray]) -> list[Claim]:
    learners = [each for each in rates if learns(each)]
    others = [each for each in rates if not learns(each)]
    followers = sum(each[0, 0] - each[1, 0] > 0.5 for each in learners)  # in the first trial
    improving = sum(each[:, LATE].mean() > each[:, 0].mean() + _IMPROVED for each in others)
    return [
        Claim(
            "Half of the runs learn in both environments",
            2 * len(learners) >= len(rates),
            f"{len(learners)} of {len(rates)} (the paper: 5 of 10)",
        ),
        Claim(
            "Most learners begin by going towards the light",
            bool(2 * followers > len(learners)),
            f"{followers} of {len(learners)} (the paper: 4 of 5)",
        ),
        Claim(
            "The other runs all improve over a season too",
            bool(others and improving == len(others)),
            f"{improving} of {len(others)} gain over {_IMPROVED:.0%} (the paper: 5 of 5)",
        ),
    ]


def _figure_3(seeds: list[int | None], rates: list[NDArray]) -> Figure:
    count = min(len(rates), _MOST_PANELS)
    rows = math.ceil(count / _PANELS_A_ROW)
    figure = Figure((11, 1.9 * rows + 0.6), layout="constrained")
    trials = range(1, TRIALS + 1)
    for place, (seed, each) in enumerate(zip(seeds[:count], rates, strict=False), 1):
        axes = figure.add_subplot(rows, _PANELS_A_ROW, place)
        lines = axes.plot(trials, each[0], "--", trials, each[1], "-")
        axes.set(ylim=(-0.05, 1.05), xticks=(1, 7, 14), yticks=(0, 0.5, 1))
        axes.set_title(f"seed {seed}" + ": learns" * learns(each), fontsize=10)
    labels = "goal near the light", "goal far from the light"
    figure.legend(lines, labels, loc="outside upper center", ncols=2, frameon=False)
    figure.supxlabel("trial", fontsize=10)
    figure.supylabel("share of successes", fontsize=10)
    return figure
