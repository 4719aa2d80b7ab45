from dataclasses import replace

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image
from random_controllers import random_controller
from simple_controllers import cruiser

from khepera.controller import Origin
from khepera.khc import load_controller, save_controller
from sim import Box, Polygon
from sim.drawing.arena import draw_room, draw_things
from sim.drawing.trace import trace
from sim.evaluator import evaluate
from sim.simulation import Scene
from sim.tasks import task_for


def shows(path, colour):
    pixels = np.asarray(Image.open(path).convert("RGB"))
    return (pixels == colour).all(axis=-1).any()


@pytest.mark.parametrize("name", ["box-pushing", "landmark"])
def test_a_drawn_episode_is_the_one_that_is_scored(name):
    controller = load_controller(f"builtin:{name}")
    task = task_for(controller)
    traces = trace(task, controller, range(len(task.starts)), seed=4)
    assert [each.fitness for each in traces] == evaluate(controller, task, 1, 4).by_start[
        0
    ].tolist()
    assert len(traces[0].legs) == (14 if name == "landmark" else 1)


@pytest.mark.parametrize(
    ("name", "colour"),
    [("builtin:box-pushing", (217, 130, 43)), ("builtin:landmark", (242, 194, 0))],
)
def test_a_picture_holds_the_box_or_the_light(khepera, tmp_path, name, colour):
    khepera("show", name, "--start", 0, "--output", tmp_path / "a.png")
    assert shows(tmp_path / "a.png", colour)


def test_a_film_moves(khepera, tmp_path):
    khepera("show", "builtin:box-pushing", "--start", 4, "--output", tmp_path / "a.gif")
    assert Image.open(tmp_path / "a.gif").n_frames > 40


def test_an_earlier_picture_is_kept(khepera, refused, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert [khepera("show", "maze")["output"] for _ in range(2)] == ["maze.png", "maze-2.png"]
    assert "already exists" in refused("show", "maze", "--output", "maze.png")


def test_a_controller_with_no_task_shows_its_network_and_its_text_stays_text(khepera, tmp_path):
    controller = replace(random_controller(3), origin=Origin(task=r"$\nonsense{$ <b>"))
    save_controller(controller, tmp_path / "c.khc")
    khepera("show", tmp_path / "c.khc", "--output", tmp_path / "c.svg")
    assert "<b>" not in (tmp_path / "c.svg").read_text("utf-8")


def test_a_start_that_does_not_exist(refused, tmp_path):
    save_controller(cruiser(), tmp_path / "c.khc")
    assert "0 to 8" in refused("show", tmp_path / "c.khc", "--start", 9)


def test_polygons_turned_boxes_and_reflectances_are_drawn():
    squares = [
        Polygon(((x, 0), (x + 100, 0), (x + 100, 100), (x, 100)), reflectance)
        for x, reflectance in ((0, 0.5), (100, 1), (200, 4))
    ]
    scene = Scene(400, 400, (), (Box(200, 250, 200, 20, 90),), (), (), tuple(squares))
    canvas = FigureCanvasAgg(Figure((4, 4), 100))
    axes = canvas.figure.add_subplot()
    draw_room(axes, scene)
    draw_things(axes, scene)
    canvas.draw()

    def colour(*point):
        column, row = axes.transData.transform(point).astype(int)
        return np.asarray(canvas.buffer_rgba())[400 - row, column, :3].tolist()

    # Half of 140; 140; and an eighth of the way back from white to it.
    assert [colour(x, 50)[0] for x in (50, 150, 250)] == [70, 140, 241]
    assert (colour(200, 330), colour(280, 250)) == ([217, 130, 43], [250] * 3)
