"""Worlds from bitmaps: PNG floor plans, and Khepera Simulator's .world files."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from khepera.errors import KheperaError
from khepera.files import read_text
from khepera.models import KHEPERA1
from sim.world import MAX_LAMPS, MAX_WALLS, Lamp, Point, Wall, World

MAX_WORLD_BYTES = 1_000_000
USUAL_SIDE_MM = 1000  # of every .world, and the longer side of a picture that is given no size

_FINEST_PIXEL_MM, _MOST_PIXELS_A_SIDE = 2, 1000
_SIDE, _STRIPS, _HEADER_LINES, _LIT_LAMP = 500, 16, 7, 1  # of a .world
_WORD = re.compile(r"\s*[0-9a-fA-F]{1,16}\s*")
_OBJECT = re.compile(r"([0-3]),(-?\d{1,6}),(-?\d{1,6}),-?\d{1,6},([01])", re.ASCII)


def read_plan(
    path: Path | str, width_mm: float | None = None, height_mm: float | None = None
) -> World:
    """Either side sets the scale. If both are given, they must fit the plan's shape."""
    path = Path(path)
    if path.suffix.lower() == ".png":
        from sim.taskfile.ink import read_picture, solid_pixels  # slow to import

        picture = read_picture(path)
        room = _room(picture.size, width_mm, height_mm, path)
        solid, lamps = solid_pixels(picture, room.width_mm / picture.width), list[Point]()
        if not solid.any():
            raise KheperaError(f"{path} is all light. Draw walls that are darker than the floor.")
        advice = "If it shows light walls on a dark floor, invert it: dark is read as wall."
    elif path.suffix.lower() == ".world":
        solid, lamps = _read_world(path)
        room = _room(solid.shape, width_mm, height_mm, path)
        advice = "Remove bricks in Khepera Simulator, scan the world, and save it again."
    else:
        raise KheperaError(f"A plan is a .png or a .world file, and {path} is neither.")
    grid = _resampled(solid, room)
    if solid.mean() > 0.5 and not _has_floor(grid, room.width_mm / grid.shape[1]):
        raise KheperaError(
            f"{path} is {solid.mean():.0%} wall, and at {room.width_mm:.0f} mm wide its floor is "
            f"too narrow for a robot. {advice}"
        )
    lit = tuple(Lamp(x * room.width_mm, y * room.height_mm) for x, y in lamps)
    return replace(room, walls=_walls(grid, room, path), lamps=lit)


def _room(
    pixels: tuple[int, ...], width_mm: float | None, height_mm: float | None, path: Path
) -> World:
    columns, rows = pixels
    scales = [mm / count for mm, count in ((width_mm, columns), (height_mm, rows)) if mm]
    pixel_mm = scales[0] if scales else USUAL_SIDE_MM / max(rows, columns)
    width, height = width_mm or columns * pixel_mm, height_mm or rows * pixel_mm
    if abs(height / (rows * pixel_mm) - 1) > 0.01:
        raise KheperaError(
            f"{path} is {columns} by {rows} pixels, so at {width:g} mm wide it is "
            f"{rows * pixel_mm:.0f} mm high, not {height:g}. Give only one of the two sides."
        )
    return World(width, height, is_plan=True)


def _read_world(path: Path) -> tuple[NDArray[np.bool_], list[Point]]:
    """The bitmap, which is all that its simulator collides with, and lit lamps within 0..1."""
    lines = [
        line for line in read_text(path, "world", MAX_WORLD_BYTES).splitlines() if line.strip()
    ]
    *words, rest = "\n".join(lines[_HEADER_LINES:]).split(",", _STRIPS * _SIDE)
    objects = [_OBJECT.fullmatch(line) for line in rest.split()]
    things = [tuple(map(int, each.groups())) for each in objects if each]
    more_follow = [lines[0].strip()[0] == "1", *(thing[3] for thing in things)] if lines else []
    whole = len(words) == _STRIPS * _SIDE and all(map(_WORD.fullmatch, words)) and all(objects)
    if not whole or more_follow[-1]:
        raise KheperaError(
            f"{path} is not a whole Khepera Simulator world: 7 header lines, 8,000 hexadecimal "
            "words, then one object a line. Copy it again."
        )
    # 64-bit builds of that simulator wrote stray high bits.
    strips = np.array([int(word, 16) & 0xFFFFFFFF for word in words], "<u4").reshape(_STRIPS, _SIDE)
    solid = np.unpackbits(strips.T.copy().view(np.uint8), axis=1, bitorder="little")[:, :_SIDE]
    if not solid.any() and any(kind in (0, 2) for kind, *_ in things):
        raise KheperaError(
            f"{path} lists bricks or corks, but its bitmap is empty. Scan the world in Khepera "
            "Simulator, and save it again."
        )
    lamps = [(x / USUAL_SIDE_MM, 1 - y / USUAL_SIDE_MM) for k, x, y, _ in things if k == _LIT_LAMP]
    if len(lamps) > MAX_LAMPS:
        raise KheperaError(f"{path} has {len(lamps)} lit lamps. Keep at most {MAX_LAMPS}.")
    return solid.astype(bool), lamps


def _resampled(solid: NDArray[np.bool_], room: World) -> NDArray[np.bool_]:
    """On a grid that loses no thin line, with the lowest row first."""
    width, height = room.width_mm, room.height_mm
    pitch = max(_FINEST_PIXEL_MM, max(width, height) / _MOST_PIXELS_A_SIDE)
    size = max(round(width / pitch), 1), max(round(height / pitch), 1)
    cover = Image.fromarray(solid).convert("F").resize(size, Image.Resampling.BOX)
    return np.asarray(cover)[::-1] > 0


def _has_floor(grid: NDArray[np.bool_], pitch_mm: float) -> bool:
    """Whether the smallest robot can get to a fair share of the walls' faces.

    In an inverted plan it can stand on a block, but most faces belong to thin strokes.
    """
    from scipy.ndimage import binary_dilation, distance_transform_edt

    radius = KHEPERA1.radius_mm / pitch_mm
    fits = distance_transform_edt(np.pad(~grid, 1))[1:-1, 1:-1] > radius
    faces = binary_dilation(grid) & ~grid
    return fits.any() and (distance_transform_edt(~fits)[faces] < 1.5 * radius).mean() > 0.25


def _walls(grid: NDArray[np.bool_], room: World, path: Path) -> tuple[Wall, ...]:
    """One wall for each run of solid pixels in a row."""
    rows, edges = np.nonzero(np.diff(grid, prepend=False, append=False))
    if len(edges) > 2 * MAX_WALLS:
        raise KheperaError(f"{path} has too much detail. Draw solid black walls on plain white.")
    across, up = room.width_mm / grid.shape[1], room.height_mm / grid.shape[0]
    x0, x1, y = (edges[::2] + 0.5) * across, (edges[1::2] - 0.5) * across, (rows[::2] + 0.5) * up
    return tuple(Wall(a, c, b, c, up) for a, b, c in np.column_stack([x0, x1, y]).tolist())
