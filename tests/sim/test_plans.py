"""PNG floor plans and Khepera Simulator's .world files."""

import numpy as np
import pytest
from PIL import Image

from khepera.errors import KheperaError
from sim import Lamp, Wall, load_task, read_plan
from sim.simulation import Simulation


def solid_area_mm2(world):
    return sum((w.x1 - w.x0 + w.thickness_mm) * w.thickness_mm for w in world.walls)


def plan_of(tmp_path, image, *sides):
    image.save(tmp_path / "plan.png")
    return read_plan(tmp_path / "plan.png", *sides)


def corner_block():
    """40 by 20 pixels, with 10 by 5 black ones at the top left."""
    pixels = np.full((20, 40), 255, np.uint8)
    pixels[:5, :10] = 0
    return Image.fromarray(pixels)


def test_a_plan_is_scaled_and_the_right_way_up(tmp_path):
    world = plan_of(tmp_path, corner_block(), 800)
    assert (world.width_mm, world.height_mm) == (800, 400)
    assert world.walls == tuple(Wall(1, y, 199, y, 2) for y in range(301, 400, 2))
    assert plan_of(tmp_path, corner_block(), None, 400) == world
    assert plan_of(tmp_path, corner_block()).width_mm == 1000


def test_every_kind_of_png_gives_the_same_walls(tmp_path):
    grey = corner_block()
    light = np.asarray(grey) > 0
    on_clear = Image.new("RGBA", grey.size)  # its floor is transparent black
    on_clear.putalpha(Image.fromarray(~light).convert("L"))
    deep = Image.fromarray(np.where(light, 60_000, 3000).astype(np.uint16))
    expected = plan_of(tmp_path, grey)
    for image in (*map(grey.convert, ("1", "P", "RGB", "LA")), on_clear, deep):
        assert plan_of(tmp_path, image) == expected, image.mode


@pytest.mark.parametrize("column", range(1000, 1007))
def test_a_hairline_in_a_large_picture_is_kept(tmp_path, column):
    pixels = np.ones((100, 3333), bool)
    pixels[:, column] = False
    walls = plan_of(tmp_path, Image.fromarray(pixels), 1000).walls
    assert len(walls) == 15
    assert all(abs(wall.x0 - column * 1000 / 3333) < 2 for wall in walls)


def test_no_random_start_is_inside_the_black(tmp_path):
    pixels = np.zeros((100, 100), bool)
    pixels[:, 70:] = True
    Image.fromarray(pixels).save(tmp_path / "plan.png")
    simulation = Simulation(load_task(tmp_path / "plan.png"))
    simulation.begin(0, range(32))
    assert simulation.block.x.min() > 700 + 35


def test_a_task_file_finds_its_plan_from_any_folder(tmp_path):
    expected = plan_of(tmp_path, corner_block(), 800)
    (tmp_path / "task.toml").write_text(
        'duration_s = 1\nfitness.forward = 1\nworld = { plan = "plan.png", width_mm = 800 }'
    )
    assert load_task(tmp_path / "task.toml").world == expected


def test_pictures_that_are_no_plan(tmp_path):
    noise = np.random.default_rng(0).random((1000, 1000)) < 0.5
    for image, sides, message in [
        (corner_block(), (800, 800), "400 mm high, not 800"),
        (corner_block(), (20_000,), "at most 10000 mm"),
        (Image.new("L", (9, 9), 255), (), "all light"),
        (Image.new("L", (9, 9), 0), (), "100% wall"),
        (Image.new("1", (5001, 5000)), (), "over 25,000,000 pixels"),
        (Image.fromarray(noise), (2000,), "too much detail"),
    ]:
        with pytest.raises(KheperaError, match=message):
            plan_of(tmp_path, image, *sides)
    path = tmp_path / "plan.png"
    for data in path.read_bytes()[:500], b"", b"GIF89a":
        path.write_bytes(data)
        with pytest.raises(KheperaError, match="not a whole PNG"):
            read_plan(path)


def world_text(words, objects="1,100,200,0,1\n3,5,5,0,1\n0,70,20,90,0\n"):
    bitmap = "".join(f"{words.get(index, '0')}," for index in range(8000))
    return f"{int(bool(objects))},1\nbrick\n180\nlamp\n0\ncork\n0\n{bitmap}{objects}"


def test_a_world_file_gives_its_bitmap_and_lit_lamps(tmp_path):
    path = tmp_path / "a.world"
    path.write_text(world_text({500 + 10: "ffffffff00000006"}))  # pixels 33 and 34 of row 10
    world = read_plan(path)
    assert world.walls == (Wall(67, 979, 69, 979, 2),)
    assert world.lamps == (Lamp(100, 800),)
    path.write_text(world_text({}, objects=""))
    assert read_plan(path).walls == ()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not a whole"),
        (world_text({0: "1"})[:9000], "not a whole"),
        (world_text({0: "1"}, "1,100,200,0,1\n"), "not a whole"),
        (world_text({0: "xyz"}), "not a whole"),
        (world_text(dict.fromkeys(range(8000), "ffffffff")), "100% wall.*Remove bricks"),
        (world_text({}), "bitmap is empty"),
        (world_text({}, "1,9,9,0,1\n" * 8 + "1,9,9,0,0\n"), "9 lit lamps"),
    ],
    ids=range(7),
)
def test_a_broken_world_file(tmp_path, text, message):
    (tmp_path / "a.world").write_text(text)
    with pytest.raises(KheperaError, match=message):
        read_plan(tmp_path / "a.world")


@pytest.mark.parametrize(("name", "pixels", "lamps"), [("T", 12_650, 3), ("maze", 50_064, 0)])
def test_the_simulators_own_worlds(outside_data, name, pixels, lamps):
    world = read_plan(outside_data / "worlds" / f"{name}.world")
    assert (solid_area_mm2(world), len(world.lamps)) == (4 * pixels, lamps)
