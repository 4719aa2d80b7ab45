"""Tells the walls of a drawn plan from its paper.

Ink is how far a pixel falls short of the paper's colour, which is that of most light pixels. It is
0 to 255, as a mean over red, green and blue, so that yellow counts as well as grey.
"""

import io
import warnings
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops, ImageOps, ImageStat
from scipy import ndimage
from skimage.filters import threshold_triangle

from khepera.errors import KheperaError
from khepera.files import read_bytes

MAX_PNG_BYTES = 20_000_000
MAX_PIXELS = 25_000_000

_FILL_INK = 37  # light grey and pink have more, and the pastel tints of drawing programs less
_LINE_INK = 20  # the ripples of a JPEG stay below it, or are specks
_LEAST_MARK = 16  # pixels
_WIDEST_LINE = 1 / 30  # of the longer side
_TILE_MM = 10  # pixels as large as this are set one by one, and each is meant
# In bits of grey. Most photos have over 7. A grainy scan has about 6, but its paper is bright.
_MOST_ENTROPY, _MOST_ENTROPY_IF_DIM, _DIM = 6.6, 4.5, 160

Mask = NDArray[np.bool_]


def read_picture(path: Path) -> Image.Image:
    """In RGB, with white behind whatever is transparent."""
    data = io.BytesIO(read_bytes(path, "floor plan", MAX_PNG_BYTES))
    too_large = KheperaError(f"{path} has over {MAX_PIXELS:,} pixels. Save it smaller.")
    try:
        with warnings.catch_warnings(action="ignore"):  # about sizes that are refused below
            image: Image.Image = Image.open(data, formats=["PNG"])
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            image = ImageOps.exif_transpose(image)
        if image.mode.startswith("I"):  # Pillow would clip these to 8 bits, not scale them
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        image = image.convert("RGBA")
    except Image.DecompressionBombError:
        raise too_large from None
    except OSError, SyntaxError, ValueError:
        raise KheperaError(f"{path} is not a whole PNG picture. Save it again as PNG.") from None
    picture = Image.new("RGB", image.size, "white")
    picture.paste(image, mask=image)
    grey = picture.convert("L")
    is_dim = ImageStat.Stat(grey).median[0] < _DIM
    if grey.entropy() > (_MOST_ENTROPY_IF_DIM if is_dim else _MOST_ENTROPY):
        raise KheperaError(
            f"{path} has the many shades of a photo. Trace its walls onto a plain white "
            "background, and save that."
        )
    return picture


def solid_pixels(picture: Image.Image, pixel_mm: float) -> Mask:
    """Whatever is darker than mid-grey, and any lighter fill or line that stands out."""
    dark = np.asarray(picture.convert("L")) < 128
    if dark.all():
        return dark
    paper = ImageStat.Stat(picture, Image.fromarray(~dark).convert("L")).median
    solid = dark | _marks(_ink(picture, paper), pixel_mm)
    if not solid.any():  # what seemed to be paper may be a fill, with a lighter floor cut from it
        solid = _marks(_ink(picture, np.asarray(picture).max(axis=(0, 1)).tolist()), pixel_mm)
    if _is_ruled(solid):
        solid = dark | ndimage.grey_opening(solid, max(3, max(picture.size) // 200))
    return solid


def _ink(picture: Image.Image, paper: list[int]) -> NDArray[np.uint8]:
    short = ImageChops.subtract(Image.new("RGB", picture.size, tuple(paper)), picture)
    return np.asarray(short.convert("L", (1 / 3, 1 / 3, 1 / 3, 0)))


def _marks(ink: NDArray[np.uint8], pixel_mm: float) -> Mask:
    # A line is measured against its own surroundings, so that shade and tints do not count.
    contrast = ndimage.white_tophat(ink, max(3, round(_WIDEST_LINE * max(ink.shape))))
    grain = threshold_triangle(contrast)  # the foot of the peak that bare paper makes
    lines = contrast > max(grain, _LINE_INK)
    fills = ink > max(grain, _FILL_INK)
    if pixel_mm >= _TILE_MM:
        return lines | fills
    # Smoothing leaves a paler fringe round a wall, which must not thicken it.
    cores = ink > ndimage.maximum_filter(ink, 3) // 2
    labels, _ = ndimage.label((lines | fills) & cores, np.ones((3, 3)))
    is_mark = np.bincount(labels.ravel()) >= _LEAST_MARK
    is_mark[0] = False
    return is_mark[labels]


def _is_ruled(solid: Mask) -> bool:
    """Squared paper: over a quarter of the floor lies in small closed cells."""
    joined = ndimage.maximum_filter(solid, 3)  # a pale line stops a pixel short of a dark one
    areas = np.bincount(ndimage.label(~joined)[0].ravel())[1:]
    return bool(areas[areas < solid.size / 25].sum() > areas.sum() / 4)
