"""Evorobot's .sam tables: a Khepera's readings at many angles and distances from one object."""

from functools import lru_cache
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec
import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from khepera.errors import KheperaError, an
from khepera.files import read_text
from khepera.models import KHEPERA1, KHEPERA2, RobotModel

MAX_BYTES = 2 << 20  # the published tables are under 130 KB

_HEADER = tuple[
    Annotated[int, Meta(ge=KHEPERA1.ring_size, le=KHEPERA1.ring_size)],
    Annotated[int, Meta(ge=12, le=3600)],
    Annotated[int, Meta(ge=2, le=1000)],
    Annotated[float, Meta(ge=0, le=1000)],
    Annotated[float, Meta(ge=0.1, le=1000)],
]
_HEADER_MEANING = "8 sensors, 12 or more angles, 2 or more distances, the first one and their step"
_ROW = Annotated[
    list[Annotated[int, Meta(ge=0, le=KHEPERA1.full_scale)]],
    Meta(min_length=KHEPERA1.ring_size, max_length=KHEPERA1.ring_size),
]


class Table(NamedTuple):
    gaps_mm: NDArray[np.float64]  # from the robot's rim to the object, evenly spaced
    readings: NDArray[np.float64]  # by gap, angle and sensor

    @property
    def directions_deg(self) -> NDArray[np.float64]:
        """Where the object is at each angle. The table runs clockwise, and our angles do not."""
        return -np.linspace(0, 360, self.readings.shape[1], endpoint=False)


def model_of(readings: NDArray[np.float64]) -> RobotModel:
    return KHEPERA1 if (readings % KHEPERA2.reading_step).any() else KHEPERA2


def require_its_layout(model: RobotModel) -> None:
    if model.layout != KHEPERA1.layout:
        raise KheperaError(
            f"A .sam table is of {an(KHEPERA1.layout)}, not {an(model.name)}. Name one of those."
        )


def read_sam(path: Path | str) -> Table:
    return parse_sam(read_text(Path(path), ".sam table", MAX_BYTES), str(path))


@lru_cache(maxsize=8)  # a study opens the same mock thousands of times
def parse_sam(text: str, name: str) -> Table:
    numbered = enumerate(map(str.split, text.splitlines()), 1)
    lines = [(n, words) for n, words in numbered if words and words[0] not in ("TURN", "END")]

    def parsed(number: int, words: list[str], form: object, meaning: str) -> tuple:
        try:
            return msgspec.convert(words, form, strict=False)
        except msgspec.ValidationError:
            raise KheperaError(
                f"Line {number} of {name} is {' '.join(words)[:60]!r}, where a .sam table has "
                f"{meaning}. Correct that line, or give a table as Evorobot saves it."
            ) from None

    header = lines[0] if lines else (1, [])
    _, angles, gaps, first_mm, step_mm = parsed(*header, _HEADER, _HEADER_MEANING)
    rows = [parsed(*line, _ROW, "8 whole numbers from 0 to 1023") for line in lines[1:]]
    if len(rows) != angles * gaps or text.split()[-1] != "END":
        raise KheperaError(
            f"{name} should have {angles * gaps} rows of readings and then END, but it has "
            f"{len(rows)} and ends in {text.split()[-1][:20]!r}. Use a complete copy."
        )
    readings = np.array(rows, float).reshape(gaps, angles, -1)
    readings.flags.writeable = False
    return Table(first_mm + step_mm * np.arange(gaps), readings)
