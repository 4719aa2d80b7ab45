"""A profile as a picture: each sensor beside a typical one, and what it was fitted to."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from hardware.calibration.sensors import Sweep, predicted, turn_between
from khepera.models import RobotModel, robot_model
from khepera.profile import Profile, nominal_profile

_HEAD_ON_DEG = 6
_ACROSS_DEG = np.linspace(-100, 100, 101)
_MOST_GAPS = 6


def draw(profile: Profile, sweep: Sweep | None = None) -> Figure:
    """With a sweep, its readings are drawn as dots on the curves that were fitted to them."""
    model = robot_model(profile.model)
    columns = -(-model.ring_size // 2)
    figure = Figure(figsize=(2.6 * columns + 4.2, 6.4), layout="constrained")
    ((left, right),) = figure.subfigures(1, 2, squeeze=False, width_ratios=[4.2, 2.6 * columns])
    ring, head_on = left.subplots(2, height_ratios=[1.15, 1])
    _draw_ring(ring, model, profile)
    _draw_head_on(head_on, model, profile, sweep)
    panels = right.subplots(2, columns, sharex=True, sharey=True).ravel()
    for index in range(model.ring_size):
        _draw_lobes(panels[index], model, profile, index, sweep)
    for spare in panels[model.ring_size :]:
        spare.set_axis_off()
    gaps = panels[0].get_legend_handles_labels()
    right.legend(*gaps, title="gap (mm)", fontsize=8, title_fontsize=8, loc="outside right upper")
    right.supxlabel("direction of the wall from the sensor's axis (degrees)", fontsize=10)
    figure.suptitle(
        f"The {profile.model}: wheel base {profile.wheel_base_mm:g} mm, latency "
        f"{profile.latency_s * 1000:.0f} ms" + ". Dots are measured, lines fitted" * bool(sweep)
    )
    return figure


def _furthest_mm(model: RobotModel) -> float:
    return 2 * model.radius_mm


def _draw_ring(panel: Axes, model: RobotModel, profile: Profile) -> None:
    """Around the body: how near a wall must be, in each direction, to add 10% of full scale."""
    gaps = np.linspace(0, 2 * _furthest_mm(model), 400)[:, None]
    panel.add_patch(Circle((0, 0), model.radius_mm, color="0.9", zorder=2))
    for index, sensor in enumerate(profile.proximity):
        directions = sensor.bearing_deg + _ACROSS_DEG
        signal = predicted(model, index, sensor, gaps, directions) - sensor.offset
        reach = model.radius_mm + (gaps * (signal > 0.1 * model.full_scale)).max(axis=0)
        outline = reach * np.exp(1j * np.radians(directions + 90))
        panel.fill(outline.real, outline.imag, color=f"C{index}", alpha=0.3)
        label = 0.78 * model.radius_mm * np.exp(1j * np.radians(model.mounts_deg[index] + 90))
        panel.text(label.real, label.imag, str(index), ha="center", va="center", fontsize=8)
    panel.set(title="where a wall adds 10% (mm, nose up)", aspect="equal")
    panel.title.set_fontsize(10)


def _draw_head_on(panel: Axes, model: RobotModel, profile: Profile, sweep: Sweep | None) -> None:
    gaps = np.linspace(0, _furthest_mm(model), 200)
    for index, sensor in enumerate(profile.proximity):
        curve = predicted(model, index, sensor, gaps, sensor.bearing_deg)
        panel.plot(gaps, curve, color=f"C{index}", linewidth=1, label=str(index))
        if sweep:
            near = np.abs(turn_between(sensor.bearing_deg, sweep.direction_deg)) < _HEAD_ON_DEG
            dots = sweep.gap_mm[near], sweep.readings[near, index]
            panel.plot(*dots, ".", color=f"C{index}", markersize=2)
    typical = nominal_profile(model).proximity[1]
    curve = predicted(model, 1, typical, gaps, typical.bearing_deg)
    panel.plot(gaps, curve, "k--", linewidth=1, label="typical")
    panel.set(xlabel="gap to a wall, head-on (mm)", ylabel="reading", xlim=gaps[[0, -1]])
    panel.legend(fontsize=7, ncols=2)


def _draw_lobes(
    panel: Axes, model: RobotModel, profile: Profile, index: int, sweep: Sweep | None
) -> None:
    sensor = profile.proximity[index]
    for shade, gap_mm in enumerate(_gaps_to_show(model, sweep)):
        curve = predicted(model, index, sensor, gap_mm, sensor.bearing_deg + _ACROSS_DEG)
        panel.plot(_ACROSS_DEG, curve, color=f"C{shade}", linewidth=1, label=f"{gap_mm:.0f}")
        if sweep:
            there = np.abs(sweep.gap_mm - gap_mm) < 1
            across = turn_between(sensor.bearing_deg, sweep.direction_deg[there])
            panel.plot(across, sweep.readings[there, index], ".", color=f"C{shade}", markersize=2)
    state = f"{sensor.bearing_deg:.0f}°, idles at {sensor.offset:.0f}" if sensor.gain else "dead"
    panel.set_title(f"{index}: {state}", fontsize=10, color="k" if sensor.gain else "C3")
    panel.set(xlim=_ACROSS_DEG[[0, -1]], ylim=(0, 1.05 * model.full_scale))


def _gaps_to_show(model: RobotModel, sweep: Sweep | None) -> np.ndarray:
    if not sweep:
        return np.linspace(0.15, 0.55, _MOST_GAPS) * _furthest_mm(model)
    shares = (np.arange(_MOST_GAPS) + 0.6) / (_MOST_GAPS + 0.1)  # one in each spin
    return np.quantile(sweep.gap_mm, shares, method="nearest")
