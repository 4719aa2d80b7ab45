"""What the driver sees, as lines of text."""

import cmath
import math
from collections import deque
from itertools import zip_longest
from typing import Any

from hardware.loop import Sample
from hardware.odometry import dead_reckon
from hardware.teleop.canvas import Canvas
from hardware.teleop.pilot import Pilot
from khepera.robot import STOP, Arena, Robot

_PANEL_WIDTH = 48
_KEYS = "arrows or WASD drive · space stops · + and - set the speed · q quits"


class View:
    def __init__(self, terminal: Any, robot: Robot, pilot: Pilot) -> None:
        self.terminal, self.robot, self.pilot = terminal, robot, pilot
        self.pose = 0.0, 0.0, 0.0
        self._recent: deque[Sample] = deque(maxlen=20)

    def update(self, sample: Sample) -> None:
        self._recent.append(sample)
        counters = [each.readings.counters for each in list(self._recent)[-2:]]
        geometry = self.robot.model.count_mm, self.robot.profile.wheel_base_mm
        self.pose = tuple(dead_reckon(counters, *geometry, self.pose)[-1])

    def lines(self, width: int, height: int) -> list[str]:
        terminal, robot = self.terminal, self.robot
        beside = zip_longest(self._painted(self._ring()), self._status(), fillvalue="")
        panel = [*self._sensors(), "", *(f"{terminal.ljust(a, 17)} {b}" for a, b in beside)]
        picture = []
        if (arena := robot.arena) and width > _PANEL_WIDTH + 8 and height > 8:
            picture = self._painted(self._arena(arena, width - _PANEL_WIDTH - 1, height - 3))
        rows = zip_longest(panel, picture, fillvalue="")
        lines = [
            terminal.bold(f"{robot.model.name} on {robot.port_name} at {robot.baud} baud"),
            _KEYS,
            "",
            *(terminal.ljust(left, _PANEL_WIDTH) + right for left, right in rows),
        ]
        fits = width > max(_PANEL_WIDTH + 8, len(_KEYS), terminal.length(lines[0]))
        return [line if fits else terminal.truncate(line, width - 1) for line in lines[:height]]

    def _sensors(self) -> list[str]:
        model, readings = self.robot.model, self._recent[-1].readings
        light = self.robot.profile.light
        rows = ["   angle  proximity           light"]
        for index, angle in enumerate(model.mounts_deg):
            near, lit = readings.proximity[index], readings.light[index]
            brightness = (lit - light.dark) / (light.bright - light.dark)
            rows.append(
                f"{index:<2} {angle:4g}°  {near:4} {self._bar(near / model.full_scale, 13, 'red')}"
                f"  {lit:4} {self._bar(brightness, 10, 'yellow')}"
            )
        return rows

    def _bar(self, share: float, width: int, colour: str) -> str:
        filled = round(max(0, min(share, 1)) * width)
        return getattr(self.terminal, colour)("■" * filled) + "·" * (width - filled)

    def _status(self) -> list[str]:
        first, last = self._recent[0], self._recent[-1]
        span_s, unit = last.time_s - first.time_s, self.robot.model.speed_unit_mm_s
        left, right, *_ = last.speeds or STOP
        others = "floor", *(each.name for each in self.robot.model.other_senses)
        x_mm, y_mm, heading = self.pose
        return [
            f"speed   {self.pilot.speed} ({self.pilot.speed * unit:.0f} mm/s)",
            f"wheels  {left}, {right}" if left or right else "wheels  stopped",
            *(f"{name:<7} {' '.join(map(str, last.readings[name]))}" for name in others),
            f"ahead   {round(x_mm)} mm, left {round(y_mm)} mm",
            f"heading {round(math.degrees(math.remainder(heading, math.tau)))}°",
            f"loop    {(len(self._recent) - 1) / (span_s or 1):.1f} Hz, "
            f"{self.robot.retries} retries",
            f"stops   {'on release' if self.pilot.releases_reported else 'when keys go quiet'}",
        ]

    def _ring(self) -> Canvas:
        """The robot from above, facing up, with a ray as long as each reading."""
        model, canvas, centre = self.robot.model, Canvas(17, 8, 2 + 2j), 1 + 1j
        canvas.circle(centre, 0.4)
        canvas.line(centre, centre + 0.4j)
        for angle, near in zip(model.mounts_deg, self._recent[-1].readings.proximity, strict=True):
            way, share = cmath.rect(1, math.radians(90 + angle)), near / model.full_scale
            colour = "red" if share > 0.25 else "green"
            canvas.line(centre + 0.55 * way, centre + (0.55 + 0.45 * share) * way, colour)
        return canvas

    def _arena(self, arena: Arena, columns: int, rows: int) -> Canvas:
        scene, (x_mm, y_mm, heading_deg) = arena.scene(), arena.pose
        corner = complex(scene.width_mm, scene.height_mm)
        canvas = Canvas(columns, rows, corner)
        for x, y, width, height, radius in scene.patches:
            if width or height:
                canvas.box(complex(x, y), width + 2 * radius, height + 2 * radius, "blue")
            elif radius:
                canvas.circle(complex(x, y), radius, "blue")
        canvas.box(corner / 2, corner.real, corner.imag)
        for x0, y0, x1, y1, thickness, _ in scene.walls:
            start, end = complex(x0, y0), complex(x1, y1)
            if start == end:
                canvas.circle(start, thickness / 2)
            else:
                side = (end - start) / abs(end - start) * 0.5j * thickness
                canvas.polygon([start + side, end + side, end - side, start - side])
        for polygon in scene.polygons:
            canvas.polygon([complex(*point) for point in polygon.points])
        for disc in scene.discs:
            colour = "magenta" if disc.movable else ""
            if hasattr(disc, "corners"):  # a Box: teleop on a real port must not import `sim`
                canvas.polygon([complex(*point) for point in disc.corners], colour)
            else:
                canvas.circle(complex(disc.x, disc.y), disc.radius_mm, colour)
        for x, y, reach, length, _ in scene.lamps:
            if reach:
                canvas.box(complex(x, y), 10, length + 10, "yellow")
        here, radius = complex(x_mm, y_mm), self.robot.model.radius_mm
        canvas.circle(here, radius, "cyan")
        canvas.line(here, here + cmath.rect(radius, math.radians(heading_deg)), "cyan")
        return canvas

    def _painted(self, canvas: Canvas) -> list[str]:
        return [
            "".join(
                getattr(self.terminal, colour)(glyph) if colour else glyph for glyph, colour in row
            )
            for row in canvas.glyphs()
        ]
