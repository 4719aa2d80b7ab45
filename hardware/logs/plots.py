"""A log as a picture."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from hardware.logs.format import Log, channels
from hardware.logs.reader import read_log
from hardware.odometry import dead_reckon
from khepera.errors import KheperaError, an
from khepera.figures import literal
from khepera.models import Channel, RobotModel

_MAX_POINTS = 3000  # more than a picture has columns


def draw(path: Path) -> Figure:
    log = read_log(path)
    if len(log) < 2:
        raise KheperaError(f"{path} has {len(log)} samples, too few to draw. Log for longer.")
    model = log.model
    drawn = {c.name: c for c in channels(model).values() if not c.sides}  # all but the wheels'
    panels = [name for name in drawn if log.columns[name].size]
    panels += ["wheels"] * bool(log.speeds.size or log.counters.size) + ["timing"]
    moved = bool(log.counters.size and np.ptp(log.counters, axis=0).any())
    figure = Figure(figsize=(9 + 3.5 * moved, 1.2 + 1.6 * len(panels)), layout="constrained")
    grid: list = [[name, "path"][: 1 + moved] for name in panels]
    axes = figure.subplot_mosaic(grid, width_ratios=[2.6, 1][: 1 + moved])
    for name in panels:
        panel = axes[name]
        if name in drawn:
            _draw_channel(panel, log, drawn[name], model)
        elif name == "wheels":
            _draw_wheels(panel, log, model)
        else:
            panel.plot(*_thinned(log.time_s[1:], np.diff(log.time_s) * 1000), "k", linewidth=0.8)
            panel.set(ylabel="step (ms)", xlabel="time (s)", ylim=(0, 1.2 * panel.get_ylim()[1]))
        panel.sharex(axes[panels[0]])
        panel.tick_params(labelbottom=name == "timing")
        panel.margins(x=0)
    if moved:
        _draw_path(axes["path"], log, model)
    header = log.header
    figure.suptitle(literal(f"{path.name}: {header.command} on {an(model.name)}, {header.started}"))
    figure.align_ylabels()
    return figure


def _draw_channel(panel: Axes, log: Log, channel: Channel, model: RobotModel) -> None:
    name, count, low, high, unit, _ = channel
    values = log.columns[name]
    for index, column in enumerate(values.T):
        place = f": {model.mounts_deg[index]:g}°" if count == model.ring_size else ""
        panel.plot(*_thinned(log.time_s, column), linewidth=0.9, label=f"{index}{place}")
    panel.set(ylabel=f"{name}\n({unit})" if unit else name, ylim=(low, high + 0.04 * (high - low)))
    if values.shape[1] > 1:
        _legend(panel)


def _draw_wheels(panel: Axes, log: Log, model: RobotModel) -> None:
    for wheel, side in enumerate(("left", "right")):
        if log.speeds.size:
            ordered = _thinned(log.applied_s, log.speeds[:, wheel] * model.speed_unit_mm_s)
            panel.step(*ordered, where="post", color=f"C{wheel}", linewidth=1, label=side)
        if log.counters.size:
            steps_s = np.maximum(np.diff(log.read_s), 1e-6)
            measured = np.diff(log.counters[:, wheel]) * model.count_mm / steps_s
            points = _thinned(log.read_s[1:] - steps_s / 2, measured)
            panel.plot(*points, ".", color=f"C{wheel}", markersize=2.5, label=f"{side}, measured")
    panel.set(ylabel="wheels (mm/s)")
    _legend(panel)


def _draw_path(panel: Axes, log: Log, model: RobotModel) -> None:
    poses = dead_reckon(log.counters, model.count_mm, log.header.profile.wheel_base_mm)
    ahead, left, _ = poses[:: -(-len(poses) // (10 * _MAX_POINTS))].T
    panel.plot(-left, ahead, "k", linewidth=1)
    panel.plot(0, 0, "^", color="C2", label="start")
    panel.plot(-poses[-1, 1], poses[-1, 0], "s", color="C3", label="end")
    panel.set(title="path by the counters", xlabel="right (mm)", ylabel="ahead (mm)")
    panel.set_aspect("equal", adjustable="datalim")
    panel.legend(fontsize=8, loc="upper left")


def _legend(panel: Axes) -> None:
    panel.legend(
        loc="upper left", bbox_to_anchor=(1, 1.03), fontsize=7, labelspacing=0.25, frameon=False
    )


def _thinned(times: NDArray, values: NDArray) -> tuple[NDArray, NDArray]:
    """Fewer points that look the same: each stretch keeps its lowest and its highest value."""
    if len(values) <= _MAX_POINTS:
        return times, values
    starts = np.linspace(0, len(values), _MAX_POINTS // 2, endpoint=False).astype(int)
    extremes = np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
    return np.repeat(times[starts], 2), np.column_stack(extremes).ravel()
