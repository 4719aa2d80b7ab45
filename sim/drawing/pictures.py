"""Whole figures: a task, a controller at work, and a season trial by trial."""

import math
from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase, SubFigure

from khepera.controller import Controller, Kind
from khepera.errors import an
from khepera.figures import literal
from khepera.files import text_name
from sim.drawing.arena import draw_leg, grid_for, widest_view
from sim.drawing.network import draw_network, row_names
from sim.drawing.trace import MAX_STEPS, Trace, counts_trials, trace
from sim.evaluator import evaluate, trials_to_report
from sim.task import Task

WIDTH_IN = 11
_MOST_STARTS, _MOST_SEASONS, _MOST_TRIALS = 9, 2, 28
_TRIALS_A_ROW = 7
_DETAIL_IN = 3.4
_MOST_STEPS_TO_SCORE = 200_000_000  # a few seconds

Panel = Callable[[Axes], None]


def chosen_starts(task: Task, start: int | None) -> list[int]:
    if start is None:
        return list(range(len(task.starts)))[
            : _MOST_SEASONS if counts_trials(task) else _MOST_STARTS
        ]
    task.require_start(start)
    return [start]


def draw_task(task: Task, start: int | None = None, seed: int = 0) -> Figure:
    traces = trace(task, None, chosen_starts(task, start), seed)
    figure = Figure((WIDTH_IN, _starts_height(traces) + 0.5), layout="constrained")
    draw_starts(figure, task, traces)
    world = task.world
    size = f"{world.width_mm:.0f} by {world.height_mm:.0f} mm"
    figure.suptitle(literal(f"{text_name(task.name)}: {size}, with {an(task.model.name)}"))
    return figure


def draw_controller(
    controller: Controller,
    task: Task | None,
    start: int | None = None,
    seed: int = 0,
    beside: Panel | None = None,
) -> Figure:
    """What it does from each start, above its network and one more panel."""
    traces = trace(task, controller, chosen_starts(task, start), seed) if task else []
    seasons = bool(task and counts_trials(task))
    heights = [_season_height(each, controller) for each in traces] if seasons else []
    heights += [_starts_height(traces), _DETAIL_IN] if traces and not seasons else [_DETAIL_IN]
    figure = Figure((WIDTH_IN, sum(heights) + 0.5), layout="constrained")
    *parts, detail = figure.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    if task and seasons:
        for part, each in zip(parts, traces, strict=True):
            _draw_season(part, task, controller, each)
    elif task:
        draw_starts(parts[0], task, traces)
    panels = detail.subplots(1, 1 + bool(beside), squeeze=False)[0]
    draw_network(panels[0], controller)
    if beside:
        beside(panels[1])
    name = text_name(task.name if task else controller.origin.task or "A controller")
    score = _score(controller, task, seed)
    figure.suptitle(literal(f"{name} on {an(controller.model.name)}{score}"))
    return figure


def _score(controller: Controller, task: Task | None, seed: int) -> str:
    """Measured in the task that is drawn: the stored fitness may be from another."""
    if not task:
        stored = controller.origin.fitness
        return "" if stored is None else f", fitness {stored:.4g} when it was saved"
    trials = trials_to_report(task)
    if trials * task.steps * len(task.starts) > _MOST_STEPS_TO_SCORE:
        return ""
    return f", fitness {evaluate(controller, task, trials, seed).fitness[0]:.4g} on fresh noise"


def _starts_height(traces: list[Trace]) -> float:
    return grid_for(len(traces), widest_view([each.legs[0] for each in traces]), WIDTH_IN)[2]


def draw_starts(part: FigureBase, task: Task, traces: list[Trace]) -> None:
    view = widest_view([each.legs[0] for each in traces])
    rows, columns, _ = grid_for(len(traces), view, WIDTH_IN)
    for place, each in enumerate(traces, 1):
        axes = part.add_subplot(rows, columns, place)
        draw_leg(axes, each.legs[0], task.model.radius_mm, view)
        axes.set_title(_caption(each), fontsize=9)


def _caption(each: Trace) -> str:
    if each.fitness is not None:
        return f"start {each.start}: {each.fitness:.3g}"
    return f"start {each.start}" + f", {MAX_STEPS} steps" * (len(each.legs[0].frames) > 1)


def _season_height(season: Trace, controller: Controller) -> float:
    rows = math.ceil(len(season.legs[:_MOST_TRIALS]) / _TRIALS_A_ROW)
    return 1.2 * rows + _activity_height(controller) + 0.8


def _activity_height(controller: Controller) -> float:
    return min(0.13 * len(_telling_rows(controller)) + 0.4, 5)


def _telling_rows(controller: Controller) -> list[int]:
    """The inputs, the wheels and the neurons. Linear nodes are only the sums that feed those."""
    nodes = enumerate(controller.nodes, len(controller.inputs))
    neurons = [row for row, node in nodes if node.kind != Kind.LINEAR or row in controller.outputs]
    return [*range(len(controller.inputs)), *neurons]


def _draw_season(part: SubFigure, task: Task, controller: Controller, season: Trace) -> None:
    legs = season.legs[:_MOST_TRIALS]
    rows, view = math.ceil(len(legs) / _TRIALS_A_ROW), widest_view(legs)
    heights = [1.2 * rows, _activity_height(controller)]
    above, below = part.subfigures(2, squeeze=False, height_ratios=heights)[:, 0]
    success = np.atleast_1d(season.reports.get("success", []))
    for trial, leg in enumerate(legs):
        axes = above.add_subplot(rows, _TRIALS_A_ROW, trial + 1)
        draw_leg(axes, leg, task.model.radius_mm, view)
        verdict, colour = "", "black"
        if trial < len(success):
            verdict, colour = (": right", "#2a7d2e") if success[trial] else (": wrong", "#c8402f")
        axes.set_title(f"trial {trial + 1}{verdict}", fontsize=8, color=colour, pad=1)
    shown, names = _telling_rows(controller), row_names(controller)
    activity = np.transpose([step[shown] for leg in legs for step in leg.activity])
    axes = below.subplots()
    axes.imshow(activity, aspect="auto", cmap="RdBu", vmin=-1, vmax=1, interpolation="nearest")
    edges = np.cumsum([0, *(len(leg.activity) for leg in legs)]) - 0.5
    axes.vlines(edges[1:-1], -0.5, len(activity) - 0.5, color="#d9822b", linewidth=1)
    axes.set_xticks((edges[:-1] + edges[1:]) / 2, [str(n + 1) for n in range(len(legs))])
    axes.set_yticks(range(len(activity)), [names[row] for row in shown], fontsize=7)
    axes.tick_params(length=0)
    axes.set_xlabel("activity through each trial: blue is 1, white 0, red -1", fontsize=8)
    start = task.starts[season.start]
    varied = (name for name in start if any(each.get(name) != start[name] for each in task.starts))
    settings = (f"{name} = {start[name]}" for name in varied)
    part.suptitle(literal(", ".join([_caption(season), *settings])), fontsize=10)
