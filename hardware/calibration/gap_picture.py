"""A log beside the simulator's prediction, as a picture."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from hardware.calibration.gap import Gap
from hardware.calibration.wheels import WheelResponse
from khepera.figures import literal

_WHEEL_STEPS = 150  # more would hide the delay


def draw(gap: Gap, title: str) -> Figure:
    """Panels that the log has no data for are left out."""
    log = gap.log
    heights = [2.4] + [3.2] * (gap.predicted is not None) + [2.2] * bool(gap.wheels)
    figure = Figure(figsize=(11, 0.4 + sum(heights)), layout="constrained")
    parts = list(figure.subfigures(len(heights), height_ratios=heights, squeeze=False)[:, 0])
    timing, *sensors = parts.pop(0).subplots(1, 3 if log.proximity.size else 1, squeeze=False)[0]
    _draw_timing(timing, gap)
    for panel, name in zip(sensors, ("lowest level", "noise"), strict=False):
        _draw_findings(panel, gap, name)
    if gap.wheels:
        _draw_wheels(parts.pop(), gap.wheels)
    if gap.predicted is not None:
        _draw_sensors(parts.pop(), gap, gap.predicted)
    figure.suptitle(literal(f"{title} (blue) beside the simulator (grey)"))
    return figure


def _draw_timing(panel: Axes, gap: Gap) -> None:
    steps_ms, period_ms = np.diff(gap.log.time_s) * 1000, gap.log.header.period_s * 1000
    panel.hist(steps_ms, 61, range=(0, max(2 * period_ms, 1.05 * steps_ms.max(), 1)), log=True)
    if period_ms:
        panel.axvline(period_ms, color="0.5", linestyle="--")
    panel.set_ylim(bottom=0.5)
    panel.set(xlabel="length of a step (ms)", ylabel="steps")


def _draw_findings(panel: Axes, gap: Gap, name: str) -> None:
    found = [each for each in gap.findings if each.name.endswith(name)]
    for index, each in enumerate(found):
        panel.bar(index, each.high - each.low, bottom=each.low, color="0.85")
        panel.plot(index, each.measured, "o", color="C3" if each.departs else "C0", clip_on=False)
    panel.set(xlabel="sensor", ylabel=name, xticks=range(len(found)))


def _draw_wheels(part: SubFigure, wheels: WheelResponse) -> None:
    steps = slice(_WHEEL_STEPS)
    times_s = wheels.times_s[steps]
    for wheel, panel in enumerate(part.subplots(1, 2, sharey=True)):
        panel.step(times_s, wheels.ordered_mm_s[steps, wheel], color="0.6", label="ordered")
        panel.plot(times_s, wheels.measured_mm_s[steps, wheel], ".", markersize=3, label="counted")
        panel.set(xlabel="time (s)", ylabel=f"{('left', 'right')[wheel]} wheel (mm/s)")
    panel.legend(fontsize=8)


def _draw_sensors(part: SubFigure, gap: Gap, predicted: np.ndarray) -> None:
    steps, ring = predicted.shape
    panels = part.subplots(2, -(-ring // 2), sharex=True, sharey=True).ravel()
    for index, panel in enumerate(panels[:ring]):
        panel.plot(gap.log.time_s[:steps], predicted[:, index], color="0.6")
        panel.plot(gap.log.time_s[:steps], gap.log.proximity[:steps, index], ".", markersize=3)
        panel.set_title(f"sensor {index}", fontsize=9)
    for spare in panels[ring:]:
        spare.set_axis_off()
    part.supxlabel("time (s)", fontsize=10)
