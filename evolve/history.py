"""A run's history, and tables as CSV."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from khepera.errors import KheperaError
from khepera.files import read_bytes

HISTORY = "history.csv"
MAX_BYTES = 100_000_000  # over 2 million generations


class Record(NamedTuple):
    """A row of a run's history."""

    generation: int
    steps: int
    best: float
    mean: float
    revision: int = 1  # of the simulator


def read_histories(folder: Path, most: int = 50) -> list[list[Record]]:
    """Of the run in a folder, or of its several runs."""
    paths = [*folder.glob(HISTORY), *sorted(folder.glob(f"seed-*/{HISTORY}"))]
    return [decode_history(read_bytes(path, "history", MAX_BYTES), path) for path in paths[:most]]


def decode_history(data: bytes, path: Path) -> list[Record]:
    rows = csv.reader(data.decode(errors="replace").splitlines()[1:])
    try:
        return msgspec.convert(list(filter(None, rows)), list[Record], strict=False)
    except (msgspec.ValidationError, csv.Error) as error:
        raise KheperaError(
            f"{path} is not as `khepera evolve` wrote it ({error}). Delete it, and --resume "
            "writes it again."
        ) from None


def as_csv(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(header)
    writer.writerows([f"{x:.6g}" if isinstance(x, float) else x for x in row] for row in rows)
    return text.getvalue().encode()
