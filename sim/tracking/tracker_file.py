"""Reads the CSV file of a lab's own tracker, whatever its separator and its column names."""

import csv
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from khepera.errors import KheperaError
from khepera.files import read_text
from sim.tracking.drive import Array

MAX_BYTES = 100_000_000

_HEADER_LINES = 50
_TIME = re.compile(r"t|time|timestamp|stamp|elapsed|elapsedtime|seconds|secs?")
_UNITS = re.compile(r"\(.*\)|\[.*\]|[ _](mm|cm|m|in|px|s|ms|us|ns|sec)$")
_ROBOT = re.compile(r"(robot|khepera|epuck|pos|position|pose|cent(er|re|roid)|field)*")


def read_columns(path: Path) -> dict[str, Array]:
    """By plain names: time, x, y, boxx and so on. Lines above the header are passed over."""
    lines = read_text(path, "tracker's CSV file", MAX_BYTES).splitlines()
    for number, line in enumerate(lines[:_HEADER_LINES]):
        for delimiter in ",;\t":
            names = [
                _plain(name) for name in next(csv.reader([line[:9999]], delimiter=delimiter), [])
            ]
            if all(name in names for name in ("time", "x", "y")):
                return _numbers(path, names, csv.reader(lines[number + 1 :], delimiter=delimiter))
    raise KheperaError(
        f"{path} has no line that names the columns time, x and y. Add one, as in "
        "`time,x,y,box_x,box_y`."
    )


def _plain(name: str) -> str:
    plain = re.sub(r"[^a-z0-9]", "", _UNITS.sub("", name.strip().lower()))
    if _TIME.fullmatch(plain):
        return "time"
    return plain[-1] if plain[-1:] in ("x", "y") and _ROBOT.fullmatch(plain[:-1]) else plain


def _numbers(path: Path, names: list[str], rows: Iterable[list[str]]) -> dict[str, Array]:
    def number(cell: str) -> float:
        try:
            return float(cell.replace(",", "."))
        except ValueError:  # a frame that was lost, or a line of units
            return np.nan

    if max(map(names.count, ("x", "y"))) > 1:
        raise KheperaError(f"{path} has several columns for x or y. Name a box's box_x and box_y.")
    try:
        padded = ([*row, *[""] * len(names)][: len(names)] for row in rows)
        table = np.array([list(map(number, row)) for row in padded]).reshape(-1, len(names))
    except csv.Error as error:
        raise KheperaError(f"{path} is not a valid CSV file: {error}. Export it again.") from None
    table = table[np.isfinite(table[:, names.index("time")])]
    columns = {name: table[:, names.index(name)] for name in names}
    if np.isfinite(columns["x"] + columns["y"]).sum() < 2 or not np.ptp(columns["time"]):
        raise KheperaError(f"{path} has no rows with numbers for time, x and y. Export it again.")
    if (np.diff(columns["time"]) < 0).any():
        raise KheperaError(f"The times in {path} run backwards somewhere. Give one recording.")
    return columns
