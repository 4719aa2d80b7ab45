"""A world seen from above, with robots and the paths that they took."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.colors import to_hex, to_rgb
from matplotlib.patches import Circle, Patch, Polygon, Rectangle
from matplotlib.path import Path

from sim.drawing.trace import Frame, Leg
from sim.simulation import Pose, Scene
from sim.world import Box, Disc, Wall

ROBOT, BOX, WALL, LAMP, FLOOR = "#1f6fb2", "#d9822b", "#444444", "#f2c200", "#222222"
_SOLID = "#8c8c8c"  # at a reflectance of 1: mid-grey leaves room for darker and for brighter
_MARGIN = 0.03  # of the longer side


class View(NamedTuple):
    """The part of a room to show, in mm."""

    width: float
    height: float


def _shade(colour: str, reflectance: float) -> str:
    """Black at a reflectance of 0, the colour itself at 1, and ever nearer white above that."""
    rgb = np.array(to_rgb(colour))
    shaded = rgb * reflectance if reflectance <= 1 else 1 - (1 - rgb) / reflectance**1.5
    return to_hex(tuple(shaded))


def draw_room(axes: Axes, scene: Scene, view: View | None = None, reflectance: float = 1) -> None:
    """All that never moves during a leg. The reflectance is that of the room's own sides."""
    width, height = view or (scene.width_mm, scene.height_mm)
    margin = _MARGIN * max(width, height)
    axes.set(xlim=(-margin, width + margin), ylim=(-margin, height + margin), aspect="equal")
    axes.set_axis_off()
    sides = _shade(_SOLID, reflectance)
    axes.add_patch(Rectangle((0, 0), *scene[:2], fc="#fafafa", ec=sides, linewidth=2, zorder=0))
    for points, own in scene.polygons:
        axes.add_patch(Polygon(points, facecolor=_shade(_SOLID, own), edgecolor=WALL, lw=0.6))
    # A dark rim under them all shows even a bright wall, and no seams between a plan's pieces.
    _draw_walls(axes, scene.walls, WALL, rim=1)
    for own in sorted({wall.reflectance for wall in scene.walls}):
        _draw_walls(axes, [w for w in scene.walls if w.reflectance == own], _shade(_SOLID, own))


def _draw_walls(axes: Axes, walls: Sequence[Wall], colour: str, rim: float = 0) -> None:
    lines = [(wall[:2], wall[2:4]) for wall in walls]
    strokes = LineCollection(lines, colors=colour, linewidths=1 + rim, zorder=1)
    axes.add_collection(strokes, autolim=False)
    thick = [_outline(wall) for wall in walls if wall.thickness_mm]
    # With an edge, or a plan's thin upright line, which is a column of dots, would fade away.
    shapes = PathCollection(thick, facecolors=colour, edgecolors=colour, linewidths=0.3 + rim)
    shapes.set_transform(axes.transData)
    axes.add_collection(shapes, autolim=False)


def _outline(wall: Wall) -> Path:
    along = math.atan2(wall.y1 - wall.y0, wall.x1 - wall.x0)
    angles = along + np.linspace(-math.pi / 2, math.pi / 2, 13)
    cap = wall.thickness_mm / 2 * np.column_stack([np.cos(angles), np.sin(angles)])
    return Path(np.concatenate([wall[2:4] + cap, wall[:2] - cap]))


def _rounded(centre: tuple[float, float], half: tuple[float, float], radius: float) -> np.ndarray:
    angles = (np.arange(64) + 0.5) * (math.pi / 32)
    around = np.column_stack([np.cos(angles), np.sin(angles)])
    return centre + np.sign(around) * half + radius * around


def draw_things(axes: Axes, scene: Scene) -> list[Artist]:
    """Patches, lamps and discs, which a task or the robot may move."""
    drawn: list[Artist] = []
    for x, y, width, height, radius in scene.patches:
        if radius or (width and height):
            outline = _rounded((x, y), (width / 2, height / 2), radius).clip(0, scene[:2])
            drawn.append(axes.add_patch(Polygon(outline, facecolor=FLOOR, alpha=0.3, lw=0)))
    for x, y, reach, length, _ in scene.lamps:
        if reach and length:
            drawn += axes.plot([x, x], [y - length / 2, y + length / 2], color=LAMP, linewidth=4)
        elif reach:
            drawn += axes.plot(x, y, "*", color=LAMP, markersize=14, markeredgecolor=WALL, mew=0.4)
    for disc in scene.discs:
        colour, edge = (BOX, BOX) if disc.movable else (_SOLID, WALL)
        body = _body(disc, facecolor=_shade(colour, disc.reflectance), edgecolor=edge, lw=0.6)
        drawn.append(axes.add_patch(body))
    return drawn


def _body(disc: Disc | Box, **style: Any) -> Patch:
    if isinstance(disc, Box):
        return Polygon(disc.corners, **style)
    return Circle((disc.x, disc.y), disc.radius_mm, **style)


def draw_robot(axes: Axes, pose: Pose, radius_mm: float, ghost: bool = False) -> list[Artist]:
    x, y, heading = pose.x_mm, pose.y_mm, math.radians(pose.heading_deg)
    body = Circle((x, y), radius_mm, edgecolor=ROBOT, facecolor="none" if ghost else ROBOT)
    nose = [x, x + radius_mm * math.cos(heading)], [y, y + radius_mm * math.sin(heading)]
    body.set_zorder(3)
    colour = ROBOT if ghost else "white"
    return [axes.add_patch(body), *axes.plot(*nose, color=colour, linewidth=1, zorder=4)]


def draw_paths(axes: Axes, frames: list[Frame]) -> list[Artist]:
    """The robot's track, and each box's."""
    drawn: list[Artist] = []
    drawn += axes.plot(*np.transpose([each.pose[:2] for each in frames]), color=ROBOT, linewidth=1)
    for k, disc in enumerate(frames[0].scene.discs):
        if disc.movable:
            track = [each.scene.discs[k][:2] for each in frames]
            drawn += axes.plot(*np.transpose(track), color=BOX, linewidth=1)
    return drawn


def draw_leg(axes: Axes, leg: Leg, radius_mm: float, view: View | None = None) -> None:
    """Outlines where the robot and the boxes began, and solid shapes where they ended."""
    first, last = leg.frames[0], leg.frames[-1]
    draw_room(axes, last.scene, view, leg.reflectance)
    draw_things(axes, last.scene)
    for disc in first.scene.discs:
        if disc.movable:
            axes.add_patch(_body(disc, edgecolor=BOX, facecolor="none"))
    draw_paths(axes, leg.frames)
    draw_robot(axes, first.pose, radius_mm, ghost=True)
    draw_robot(axes, last.pose, radius_mm)


def widest_view(legs: list[Leg]) -> View:
    scenes = [leg.frames[-1].scene for leg in legs]
    return View(max(each.width_mm for each in scenes), max(each.height_mm for each in scenes))


def grid_for(count: int, view: View, width_in: float) -> tuple[int, int, float]:
    """Rows and columns of equal panels that fill a wide picture, and its height in inches."""
    shape = view.height / view.width
    rows = min(max(round(math.sqrt(count * 0.4 / shape)), 1), count)
    columns = math.ceil(count / rows)
    rows = math.ceil(count / columns)
    return rows, columns, rows * (min(width_in / columns * shape, 5) + 0.3)
