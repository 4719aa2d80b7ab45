"""Line drawings in Braille characters, each of which is two dots wide and four high."""

import cmath
import math
from itertools import pairwise

_DOT_BITS = ((0x01, 0x08), (0x02, 0x10), (0x04, 0x20), (0x40, 0x80))


class Canvas:
    """Points are complex numbers, x + iy with y up. All from 0 to `corner` fits, to scale."""

    def __init__(self, most_columns: int, most_rows: int, corner: complex) -> None:
        self._scale = min((2 * most_columns - 1) / corner.real, (4 * most_rows - 1) / corner.imag)
        self._top = round(corner.imag * self._scale)
        self.columns, self.rows = round(corner.real * self._scale) // 2 + 1, self._top // 4 + 1
        self.cells: dict[tuple[int, int], tuple[int, str]] = {}  # dots and colour

    def line(self, start: complex, end: complex, colour: str = "") -> None:
        count = min(int(abs(end - start) * self._scale) + 1, 1000)
        for step in range(count + 1):
            point = (start + (end - start) * step / count) * self._scale
            row, down = divmod(self._top - round(point.imag), 4)
            column, across = divmod(round(point.real), 2)
            dots, _ = self.cells.get((row, column), (0, ""))
            self.cells[row, column] = dots | _DOT_BITS[down][across], colour

    def polygon(self, corners: list[complex], colour: str = "") -> None:
        for start, end in pairwise([*corners, corners[0]]):
            self.line(start, end, colour)

    def circle(self, centre: complex, radius: float, colour: str = "") -> None:
        self.polygon([centre + cmath.rect(radius, i * math.tau / 24) for i in range(24)], colour)

    def box(self, centre: complex, width: float, height: float, colour: str = "") -> None:
        signs = (1, 1), (-1, 1), (-1, -1), (1, -1)
        self.polygon([centre + complex(x * width, y * height) / 2 for x, y in signs], colour)

    def glyphs(self) -> list[list[tuple[str, str]]]:
        """Row by row, each character and its colour."""
        cells = [
            [self.cells.get((row, column), (0, "")) for column in range(self.columns)]
            for row in range(self.rows)
        ]
        return [[(chr(0x2800 + dots) if dots else " ", c) for dots, c in row] for row in cells]
