"""A controller at work as an animated GIF."""

import math
from io import BytesIO

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from khepera.controller import Controller
from sim.drawing.arena import (
    View,
    draw_paths,
    draw_robot,
    draw_room,
    draw_things,
    grid_for,
    widest_view,
)
from sim.drawing.pictures import chosen_starts
from sim.drawing.trace import Leg, trace
from sim.task import Task

_WIDTH_IN, _DPI = 9, 90
_FRAME_S, _LAST_FRAME_S = 0.1, 1.5
_MOST_FRAMES = 250


def film(controller: Controller, task: Task, start: int | None = None, seed: int = 0) -> bytes:
    """In real time, or as much faster as fits the episode in 25 s."""
    traces = trace(task, controller, chosen_starts(task, start), seed)
    view = widest_view([leg for each in traces for leg in each.legs])
    rows, columns, height = grid_for(len(traces), view, _WIDTH_IN)
    figure = Figure((_WIDTH_IN, height), _DPI)
    figure.subplots_adjust(0.01, 0.01, 0.99, 1 - 0.3 / height, 0.03, 0.2)
    canvas = FigureCanvasAgg(figure)
    screens = [
        _Screen(figure.add_subplot(rows, columns, place), each.start, each.legs, view)
        for place, each in enumerate(traces, 1)
    ]
    length = max(len(screen.moments) for screen in screens)
    stride = max(round(_FRAME_S / task.period_s), math.ceil(length / _MOST_FRAMES), 1)
    images, rooms = [], None
    for moment in (*range(0, length - 1, stride), length - 1):
        if sum(screen.enter(moment) for screen in screens):
            canvas.draw()
            rooms = canvas.copy_from_bbox(figure.bbox)
        canvas.restore_region(rooms)
        for screen in screens:
            screen.show(moment, task.model.radius_mm)
        images.append(Image.fromarray(np.array(canvas.buffer_rgba())[..., :3]))
    palette = images[-1].quantize(64)
    first, *rest = (each.quantize(palette=palette, dither=Image.Dither.NONE) for each in images)
    frame_ms = 1000 * min(stride * task.period_s, 2 * _FRAME_S)
    durations = [frame_ms] * len(rest) + [1000 * _LAST_FRAME_S]
    buffer = BytesIO()
    first.save(buffer, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    return buffer.getvalue()


class _Screen:
    """One episode's panel. Its room is drawn again only when a new leg begins."""

    def __init__(self, axes: Axes, start: int, legs: list[Leg], view: View) -> None:
        self.axes, self.start, self.legs, self.view = axes, start, legs, view
        self.moments = [(n, i) for n, leg in enumerate(legs) for i in range(len(leg.frames))]
        self._leg = -1

    def _at(self, moment: int) -> tuple[int, int]:
        return self.moments[min(moment, len(self.moments) - 1)]

    def enter(self, moment: int) -> bool:
        leg, _ = self._at(moment)
        if leg == self._leg:
            return False
        self._leg = leg
        self.axes.clear()
        draw_room(self.axes, self.legs[leg].frames[0].scene, self.view, self.legs[leg].reflectance)
        trial = f", trial {leg + 1}" * (len(self.legs) > 1)
        self.axes.set_title(f"start {self.start}{trial}", fontsize=9, pad=2)
        return True

    def show(self, moment: int, radius_mm: float) -> None:
        leg, step = self._at(moment)
        frames = self.legs[leg].frames[: step + 1]
        moving: list[Artist] = draw_things(self.axes, frames[-1].scene)
        moving += draw_paths(self.axes, frames) + draw_robot(self.axes, frames[-1].pose, radius_mm)
        for artist in moving:
            self.axes.draw_artist(artist)
            artist.remove()
