"""Worlds from bitmaps: black-and-white PNG floor plans, and Khepera Simulator's .world files."""

import io
import re
import warnings
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from khepera.errors import KheperaError
from khepera.files import read_bytes, read_text
from sim.world import MAX_LAMPS, MAX_WALLS, Lamp, Wall, World

MAX_PNG_BYTES = 20_000_000
MAX_PIXELS = 25_000_000
MAX_WORLD_BYTES = 1_000_000
USUAL_SIDE_MM = 1000  # of every .world, and the longer side of a picture that is given no size

_FINEST_PIXEL_MM, _MOST_PIXELS_A_SIDE = 2, 1000
_SIDE, _STRIPS, _HEADER_LINES, _LIT_LAMP = 500, 16, 7, 1  # of a .world
_WORD = re.compile(r"\s*[0-9a-fA-F]{1,16}\s*")
_OBJECT = re.compile(r"([0-3]),(-?\d{1,6}),(-?\d{1,6}),-?\d{1,6},([01])", re.ASCII)


def read_plan(path: Path, width_mm: float | None = None, height_mm: float | None = None) -> World:
    """Either side sets the scale. If both are given, they must fit the plan's shape."""
    if path.suffix.lower() not in (".png", ".world"):
        raise KheperaError(f"A plan is a .png or a .world file, and {path} is neither.")
    solid, lamps = _read_world(path) if path.suffix.lower() == ".world" else (_read_png(path), [])
    rows, columns = solid.shape
    scales = [mm / pixels for mm, pixels in ((width_mm, columns), (height_mm, rows)) if mm]
    pixel_mm = scales[0] if scales else USUAL_SIDE_MM / max(rows, columns)
    width, height = width_mm or columns * pixel_mm, height_mm or rows * pixel_mm
    if abs(height / (rows * pixel_mm) - 1) > 0.01:
        raise KheperaError(
            f"{path} is {columns} by {rows} pixels, so at {width:g} mm wide it is "
            f"{rows * pixel_mm:.0f} mm high, not {height:g}. Give only one of the two sides."
        )
    World(width, height)  # refuses a size before any work is done at it
    walls = _walls(solid, width, height, path)
    return World(width, height, walls, lamps=tuple(Lamp(x * width, y * height) for x, y in lamps))


def _read_png(path: Path) -> NDArray[np.bool_]:
    """Pixels darker than mid-grey are solid. Transparent ones are floor."""
    data = io.BytesIO(read_bytes(path, "floor plan", MAX_PNG_BYTES))
    too_large = KheperaError(f"{path} has over {MAX_PIXELS:,} pixels. Save it smaller.")
    try:
        with warnings.catch_warnings(action="ignore"):  # about sizes that are refused below
            image: Image.Image = Image.open(data, formats=["PNG"])
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            image = ImageOps.exif_transpose(image)
        if image.mode == "I;16":  # Pillow would clip these to 8 bits, not scale them
            solid = np.asarray(image) < 2**15
        else:
            coloured = image.convert("RGBA")
            paper = Image.new("L", image.size, 255)
            paper.paste(coloured.convert("L"), mask=coloured)
            solid = np.asarray(paper) < 128
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, SyntaxError, ValueError):
        raise KheperaError(f"{path} is not a whole PNG picture. Save it again as PNG.") from None
    if solid.all() or not solid.any():
        raise KheperaError(
            f"{path} is all {'dark' if solid.all() else 'light'}. Draw black walls on white."
        )
    return solid


def _read_world(path: Path) -> tuple[NDArray[np.bool_], list[tuple[float, float]]]:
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


def _walls(solid: NDArray[np.bool_], width: float, height: float, path: Path) -> tuple[Wall, ...]:
    """One wall for each run of solid pixels in a row, on a grid that loses no thin line."""
    pitch = max(_FINEST_PIXEL_MM, max(width, height) / _MOST_PIXELS_A_SIDE)
    size = max(round(width / pitch), 1), max(round(height / pitch), 1)
    cover = Image.fromarray(solid).convert("F").resize(size, Image.Resampling.BOX)
    rows, edges = np.nonzero(np.diff(np.asarray(cover)[::-1] > 0, prepend=False, append=False))
    if len(edges) > 2 * MAX_WALLS:
        raise KheperaError(f"{path} has too much detail. Draw solid black walls on plain white.")
    across, up = width / size[0], height / size[1]
    x0, x1, y = (edges[::2] + 0.5) * across, (edges[1::2] - 0.5) * across, (rows[::2] + 0.5) * up
    return tuple(map(Wall._make, np.column_stack([x0, y, x1, y, np.full_like(y, up)]).tolist()))
