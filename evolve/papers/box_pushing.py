"""The experiment of Spronck, Sprinkhuizen-Kuyper and Postma."""

import warnings
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import ttest_ind

from evolve.dice import new_dice
from evolve.evolution import Outcome
from evolve.genomes import controllers
from evolve.genomes.networks import network
from evolve.papers.anatomy import collapsed, hidden_nodes, largest_weight, recurrent_links
from evolve.papers.report import Claim, Report, Table
from khepera.controller import Controller
from sim.drawing.pictures import WIDTH_IN, draw_starts
from sim.drawing.trace import trace
from sim.evaluator import evaluate
from sim.task import Task

NETWORKS = ("feedforward", "recurrent", "feedforward-small", "recurrent-sigmoid")
RUNS = 7
TEST_TRIALS = 100

# The paper's table 1: the mean and the standard deviation from starts 0 to 8, then overall.
PUBLISHED = {
    "feedforward": (
        (345.7, 333.6, 224.0, 245.8, 387.5, 190.5, 209.9, 307.5, 301.3, 282.9),
        (20.5, 28.1, 43.3, 83.2, 6.0, 39.4, 71.5, 56.5, 22.1, 90.2),
    ),
    "recurrent": (
        (341.2, 336.1, 257.3, 307.1, 376.8, 237.0, 277.9, 336.6, 330.9, 311.2),
        (8.7, 7.1, 15.5, 23.0, 5.5, 20.0, 52.0, 7.5, 21.2, 49.6),
    ),
}

_ALMOST_ALL, _HUNDREDS = 0.9, 100  # how we read two of the paper's phrases
_UNEVOLVED = 100  # random genomes, to compare evolved ones with


class Run(NamedTuple):
    controller: Controller
    by_start: list[float]
    at_full_speed: float  # the share of wheel commands

    @property
    def fitness(self) -> float:
        return fmean(self.by_start)


def analyse(task: Task, outcomes: dict[str, list[Outcome]], threads: int | None) -> Report:
    runs = {
        name: [_tested(each.last, task, threads) for each in arm] for name, arm in outcomes.items()
    }
    some = outcomes["recurrent"]
    return Report(
        "Box pushing (Spronck, Sprinkhuizen-Kuyper and Postma)",
        f"{len(some)} runs of {100 * len(some[0].history):,} births for each network (the paper: 7 "
        f"of 3,500). Each final best was tested on {TEST_TRIALS} trials of fresh noise. A "
        "comparison holds if its 95% interval (Welch's, over runs) lies above zero. The paper "
        "gives no sizes, so the corridor was fitted to the pattern of its table 1, on other seeds.",
        _claims(task, runs, threads),
        [_table_1(runs), _every_run(runs)],
        {
            f"Figure 4: the best {name} controller": _figure_4(task, runs[name])
            for name in PUBLISHED
        },
    )


def _tested(controller: Controller, task: Task, threads: int | None) -> Run:
    by_start = evaluate(controller, task, TEST_TRIALS, threads=threads).by_start[0].tolist()
    traces = trace(task, controller, range(len(task.starts)))
    speeds = np.abs([each.legs[0].speeds for each in traces])
    return Run(controller, by_start, float(np.mean(speeds == controller.top_speed)))


def exceeds(claim: str, more: Sequence[float], less: Sequence[float], paper: str = "") -> Claim:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # from one run, or from equal ones
        low, high = ttest_ind(more, less, equal_var=False).confidence_interval()
    interval = f"by {low:.3g} to {high:.3g}" if np.isfinite(low) else "from too few runs to tell"
    means = f"{np.mean(more):.4g} against {np.mean(less):.4g}"
    return Claim(
        claim, bool(low > 0), f"{means}, {interval}" + f" (the paper: {paper})" * bool(paper)
    )


def _claims(task: Task, runs: dict[str, list[Run]], threads: int | None) -> list[Claim]:
    def fitness(name: str) -> list[float]:
        return [run.fitness for run in runs[name]]

    def spread(name: str) -> list[float]:
        return [float(np.std(run.by_start)) for run in runs[name]]

    def prunes(claim: str, name: str, count: Callable[[Controller], float], paper: str) -> Claim:
        before, after = _unevolved(task, name), (run.controller for run in runs[name])
        return exceeds(claim, [*map(count, before)], [*map(count, after)], paper)

    saturated = {name: fmean(run.at_full_speed for run in runs[name]) for name in PUBLISHED}
    return [
        exceeds(
            "Recurrent networks score more than feedforward ones (4.1)",
            fitness("recurrent"),
            fitness("feedforward"),
            "311.2 against 282.9",
        ),
        exceeds(
            "Feedforward networks vary more from start to start than recurrent ones (4.1)",
            spread("feedforward"),
            spread("recurrent"),
            "90.2 against 49.6, over starts and runs",
        ),
        Claim(
            "Feedforward wheels are almost always at full speed, more than recurrent ones (4.1)",
            saturated["feedforward"] > max(_ALMOST_ALL, saturated["recurrent"]),
            f"{saturated['feedforward']:.0%} of commands, against {saturated['recurrent']:.0%}",
        ),
        prunes(
            "The operators prune hidden nodes: random networks have more than evolved ones (4.2)",
            "feedforward",
            hidden_nodes,
            "2 or 3 of 5 remain",
        ),
        prunes(
            "They prune recurrent links: random networks have more than evolved ones (4.2)",
            "recurrent",
            recurrent_links,
            "3 or 4 of 16 remain",
        ),
        _collapses(task, runs["feedforward"], threads),
        exceeds(
            "The large initial range beats the small one (5.2)",
            fitness("feedforward"),
            fitness("feedforward-small"),
        ),
        exceeds(
            "Sigmoid hidden nodes beat linear ones (5.4)",
            fitness("recurrent-sigmoid"),
            fitness("recurrent"),
        ),
    ]


def _unevolved(task: Task, name: str) -> list[Controller]:
    encoding = network(name, task)
    return controllers(encoding, encoding.random(new_dice(0), _UNEVOLVED))


def _collapses(task: Task, runs: list[Run], threads: int | None) -> Claim:
    flat = [collapsed(run.controller) for run in runs]
    growth = [
        largest_weight(each) / (largest_weight(run.controller) or 1)
        for each, run in zip(flat, runs, strict=True)
    ]
    fitness = np.mean([evaluate(each, task, TEST_TRIALS, threads=threads).fitness for each in flat])
    return Claim(
        "As one layer, a feedforward network's weights can be hundreds of times larger (5.1)",
        max(growth) >= _HUNDREDS,
        f"{min(growth):.0f} to {max(growth):.0f} times, median {np.median(growth):.0f}; the "
        f"single layers score {fitness:.4g} against {np.mean([run.fitness for run in runs]):.4g}",
    )


def _table_1(runs: dict[str, list[Run]]) -> Table:
    header, columns = ["start"], []
    for name, (means, deviations) in PUBLISHED.items():
        scores = np.array([run.by_start for run in runs[name]])
        header += [f"{name} {each}" for each in ("mean", "published", "s.d.", "published s.d.")]
        own_deviations = [*scores.std(axis=0), scores.std()]
        columns += [[*scores.mean(axis=0), scores.mean()], means, own_deviations, deviations]
    rows = list(zip([*range(9), "overall"], *columns, strict=True))
    return Table("table-1", "Table 1, beside the published one", header, rows)


def _every_run(runs: dict[str, list[Run]]) -> Table:
    facts = ("at full speed", "hidden nodes", "recurrent links")
    header = ("network", "seed", "fitness", *(f"start {n}" for n in range(9)), *facts)
    rows = [
        (
            *(name, run.controller.origin.seed, run.fitness, *run.by_start, run.at_full_speed),
            *(hidden_nodes(run.controller), recurrent_links(run.controller)),
        )
        for name, arm in runs.items()
        for run in arm
    ]
    return Table("runs", "Every run", header, rows)


def _figure_4(task: Task, runs: list[Run]) -> Figure:
    best = max(runs, key=lambda run: run.fitness).controller
    figure = Figure((WIDTH_IN, 4.2), layout="constrained")
    draw_starts(figure, task, trace(task, best, range(len(task.starts))))
    return figure
