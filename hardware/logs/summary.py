"""A log in a few figures."""

from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from hardware.logs.format import channels
from hardware.logs.reader import LogReader
from khepera.models import robot_model


def describe(path: Path) -> dict[str, Any]:
    reader = LogReader(path)
    samples, first_s, longest_gap_s, travel = 0, 0.0, 0.0, 0.0
    last_times, last_middle = np.empty(0), np.empty(0)
    ranges: dict[str, list[int]] = {}
    for part in filter(len, reader):
        first_s = first_s if samples else part.time_s[0]
        samples += len(part)
        gaps = np.diff(part.time_s, prepend=last_times)
        longest_gap_s, last_times = gaps.max(initial=longest_gap_s), part.time_s[-1:]
        middle = part.counters.sum(axis=1) / 2
        travel += np.abs(np.diff(middle, prepend=last_middle)).sum()
        last_middle = middle[-1:]
        for name in channels(part.model):
            if (values := getattr(part, name)).size:
                seen = [int(values.min()), int(values.max()), *ranges.get(name, ())]
                ranges[name] = [min(seen), max(seen)]
    seconds = float(last_times[0] - first_s) if samples else 0.0
    header = msgspec.to_builtins(reader.header)
    del header["profile"]
    count_mm = robot_model(reader.header.model).count_mm
    return {
        "kind": "log",
        **header,
        "wheel_base_mm": reader.header.profile.wheel_base_mm,
        "samples": samples,
        "seconds": round(seconds, 4),
        "rate_hz": round((samples - 1) / seconds, 3) if seconds else 0.0,
        "longest_gap_s": round(float(longest_gap_s), 4),
        "travel_mm": round(float(travel) * count_mm, 1) if "counters" in ranges else None,
        "ranges": ranges,
        "complete": reader.complete,
    }
