"""Writing, reading and exporting logs of every sense, up to a million samples (on Linux)."""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import seconds
from hardware.connection import connect
from hardware.logs.reader import read_log
from hardware.logs.table import export_csv
from hardware.logs.writer import LogWriter, header_for
from hardware.loop import ControlLoop, Sample
from khepera.robot import Sense, WheelSpeeds

SHORT, LONG, MILLION = 10_000, 100_000, 1_000_000
STATUS = "/proc/self/status"


def measure() -> dict[str, float]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        short, long, million = (folder / f"{count}.mcap" for count in (SHORT, LONG, MILLION))
        _write(short, SHORT)
        _write(long, LONG)
        write_s, growth_mb = _write(million, MILLION)
        figures = {
            "write (µs a sample)": 1e6 * write_s / MILLION,
            "write: memory gained over a million samples (MB)": growth_mb,
            "size (bytes a sample)": million.stat().st_size / MILLION,
        }
        for label, work in {"read": read_log, "export": _export}.items():
            figures |= _scaling(label, work, short, long)
        for path in (short, million):
            figures[f"export of {int(path.stem):,} samples: peak memory (MB)"] = _peak_mb(path)
    return figures


def _write(path: Path, count: int) -> tuple[float, float]:
    """The processor time, and the growth of this process's memory."""
    samples: list[Sample] = []
    with connect("mock://?clock=virtual") as robot:
        loop = ControlLoop(robot, set(Sense), 0.05)
        loop.run(lambda _: WheelSpeeds(5, 4), steps=200, observe=samples.append)
    with LogWriter(path, header_for(loop, "run")) as writer:
        start_s, start_mb = time.process_time(), _resident_mb()
        for step in range(count):
            _, readings, speeds, *_ = samples[step % len(samples)]
            time_s = step * 0.050001
            writer.write(Sample(time_s, readings, speeds, time_s + 0.03, time_s + 0.026))
        return time.process_time() - start_s, _resident_mb() - start_mb


def _resident_mb() -> float:
    return _megabytes(Path(STATUS).read_text(), "VmRSS")


def _megabytes(status: str, field: str) -> float:
    return int(status.partition(f"{field}:")[2].split()[0]) / 1000


def _scaling(label: str, work: Callable, short: Path, long: Path) -> dict[str, float]:
    short_s, long_s = seconds(lambda: work(short)), seconds(lambda: work(long))
    return {
        f"{label} (samples a second)": LONG / long_s,
        f"{label}: ten times the log (times the time)": long_s / short_s,
    }


def _export(path: Path) -> None:
    export_csv(path, table := path.with_suffix(".csv"))
    table.unlink()


def _peak_mb(path: Path) -> float:
    """Of the command, in a process of its own."""
    script = f"from khepera.cli import main; main(); print(open('{STATUS}').read())"
    command = sys.executable, "-c", script, "export", path, "--output", path.with_suffix(".csv")
    return _megabytes(subprocess.check_output(command, text=True), "VmHWM")
