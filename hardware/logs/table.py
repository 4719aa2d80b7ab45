"""A log as CSV."""

from collections.abc import Iterator
from pathlib import Path

import msgspec
import numpy as np

from hardware.logs.format import TIMES, channels
from hardware.logs.reader import LogReader
from khepera.files import require_new


def export_csv(path: Path, output: Path) -> None:
    """One row for each step, with a column for each value that was logged."""
    require_new(output)
    reader = LogReader(path)
    file = output.open("xb")
    try:
        with file:
            file.writelines(_lines(reader))  # as it is read, because a log may outgrow memory
    except BaseException:
        output.unlink()  # half a table would pass for the whole
        raise


def _lines(reader: LogReader) -> Iterator[bytes]:
    for index, part in enumerate(reader):
        groups = {c: part.columns[c.name] for c in channels(part.model).values()}
        if index == 0:
            names = (
                c.sides[i] if c.sides else f"{c.name}_{i}"
                for c, values in groups.items()
                for i in range(values.shape[1])
            )
            yield f"{','.join([*TIMES, *names])}\n".encode()
        columns = *(getattr(part, name)[:, None] for name in TIMES), *groups.values()
        # A row of numbers in JSON is a row of CSV in brackets, and is much quicker to write.
        rows = np.concatenate(columns, axis=1, dtype=object).tolist()
        yield msgspec.json.Encoder().encode_lines(rows).translate(None, b"[]")
