"""One room, drawn as people draw it, gives the same walls."""

import io

import numpy as np
import pytest
from matplotlib.cbook import get_sample_data
from PIL import Image, ImageDraw, ImageFilter

from khepera.errors import KheperaError
from sim import read_plan


def drawing(outer="black", inner="black", block="black", paper="white", floor=None, **options):
    """1,000 by 700 mm, smoothed to 2 mm a pixel: a room, a slanted wall and a block."""
    image = Image.new("RGB", (2000, 1400), paper)
    draw, width = ImageDraw.Draw(image), options.get("width", 20)
    draw.rectangle((200, 200, 1800, 1200), floor)
    for at in range(0, 2000, 60) if "grid" in options else ():
        draw.line((at, 0, at, 1400), options["grid"], 3)
        draw.line((0, at, 2000, at), options["grid"], 3)
    draw.line((700, 200, 840, 800), inner, width)
    draw.rectangle((1200, 500, 1560, 860), block)
    draw.rectangle((200, 200, 1800, 1200), None, outer, width)
    return image.resize((500, 350), Image.Resampling.LANCZOS)


def jpeg(image, quality):
    image.save(file := io.BytesIO(), "JPEG", quality=quality)
    return Image.open(file)


def scanned(image):
    shaded = image.filter(ImageFilter.GaussianBlur(0.7)) * np.linspace(1, 0.85, 500)[:, None]
    grain = np.random.default_rng(0).normal(0, 4, (350, 500, 1))
    return Image.fromarray((shaded + grain).clip(0, 255).astype(np.uint8))


def on_nothing(colour):
    image = Image.new("RGBA", (500, 350), colour)
    image.putalpha(drawing(width=4).convert("L").point(lambda grey: 255 - grey))
    return image


COLOURS = "grey", "silver", "lightgrey", "orange", "lime", "skyblue", "yellow", "pink"
DRAWINGS = {
    **{colour: lambda colour=colour: drawing(colour, colour, colour) for colour in COLOURS},
    "dark and light": lambda: drawing("black", "lightgrey", "skyblue"),
    "a quarter of a pixel thin": lambda: drawing(width=1),
    "thin and pale": lambda: drawing("skyblue", "skyblue", width=4),
    "brown paper": lambda: drawing("black", "blue", "red", paper="#c8a878"),
    "tinted floor": lambda: drawing("black", "grey", "orange", floor="#fff2cc"),
    "blue floor": lambda: drawing(floor="skyblue"),
    "squared paper": lambda: drawing("black", "orange", "skyblue", grid="#aaaaaa"),
    "jpeg": lambda: jpeg(drawing("black", "silver", "lime"), 60),
    "scan": lambda: scanned(drawing("#333333", "#999999", "orange", paper="#f0ece0")),
    "palette": lambda: drawing("black", "orange", "lime").convert("P"),
    "16 bits": lambda: Image.fromarray(np.uint16(drawing("silver").convert("L")) * 257),
    "transparent": lambda: on_nothing("orange"),
}


def walls_of(tmp_path, image):
    image.save(tmp_path / "plan.png")
    return np.array(read_plan(str(tmp_path / "plan.png")).walls)


def distance_mm(walls, x, y):
    return np.hypot(np.clip(x, walls[:, 0], walls[:, 2]) - x, walls[:, 1] - y).min()


@pytest.mark.parametrize("name", DRAWINGS)
def test_every_wall_is_there_and_the_floor_is_clear(tmp_path, name):
    walls = walls_of(tmp_path, DRAWINGS[name]())
    for t in np.linspace(0.03, 0.97, 30):
        sides = (
            (100 + 800 * t, 100),
            (100 + 800 * t, 600),
            (100, 100 + 500 * t),
            (900, 600 - 500 * t),
        )
        for point in (*sides, (350 + 70 * t, 600 - 300 * t), (600 + 180 * t, 270 + 180 * t)):
            assert distance_mm(walls, *point) < 4, point
    clear_mm = {(230, 300): 120, (500, 190): 80, (840, 400): 50, (50, 50): 70}
    for point, drawn_mm in clear_mm.items():
        assert distance_mm(walls, *point) > drawn_mm - 6, point


def test_the_coarse_grid_of_a_chart_is_floor(tmp_path):
    image = Image.new("L", (500, 500), 255)
    draw = ImageDraw.Draw(image)
    for at in range(0, 500, 80):
        draw.line((at, 0, at, 500), 176)
        draw.line((0, at, 500, at), 176)
    draw.rectangle((10, 10, 490, 490), None, 0)
    assert distance_mm(walls_of(tmp_path, image), 500, 500) == pytest.approx(480, abs=3)


def test_smoothing_does_not_thicken_a_black_wall(tmp_path):
    pixels = np.full((50, 500), 255, np.uint8)
    pixels[:, 99:104] = 160, 0, 0, 100, 230
    walls = walls_of(tmp_path, Image.fromarray(pixels))
    assert {tuple(ends) for ends in walls[:, [0, 2]]} == {(201, 205)}


def test_each_large_pixel_is_a_wall_whatever_its_neighbours(tmp_path):
    pixels = np.full((20, 20), 255, np.uint8)
    pixels[0, :2] = 0, 192
    assert {tuple(ends) for ends in walls_of(tmp_path, Image.fromarray(pixels))[:, [0, 2]]} == {
        (1, 99)
    }


@pytest.mark.parametrize("fill", ["black", "darkgrey"])
def test_a_corridor_cut_from_a_fill_is_no_inverted_plan(tmp_path, fill):
    image = Image.new("RGB", (500, 500), fill)
    ImageDraw.Draw(image).line((50, 250, 450, 250), "white", 50)
    walls = walls_of(tmp_path, image)
    assert distance_mm(walls, 500, 500) == pytest.approx(50, abs=4)
    assert distance_mm(walls, 500, 800) < 2


@pytest.mark.parametrize("paper", ["black", "#1450a0"])
@pytest.mark.parametrize("line", ["white", "lime"])
def test_an_inverted_plan_is_told_so(tmp_path, paper, line):
    with pytest.raises(KheperaError, match="light walls on a dark floor, invert it"):
        walls_of(tmp_path, drawing(line, line, line, paper))


@pytest.mark.parametrize("contrast", [1, 0.3])
def test_a_photo_is_told_so(tmp_path, contrast):
    photo = Image.open(get_sample_data("grace_hopper.jpg", asfileobj=False))
    with pytest.raises(KheperaError, match="photo"):
        walls_of(tmp_path, photo.point(lambda level: 128 + (level - 128) * contrast))
