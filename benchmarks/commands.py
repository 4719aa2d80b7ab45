"""How long a user waits for a command, in seconds."""

from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import command

_LINES = (
    "--help",
    "ports",
    "inspect builtin:box-pushing",
    "evaluate builtin:box-pushing --trials 3",
    "run builtin:box-pushing --port mock://",
    "show builtin:box-pushing --output .png",
    "show builtin:landmark --output .png",
    "show builtin:box-pushing --output .gif",
    "export builtin:box-pushing --output .c",
    "flash builtin:box-pushing --output .s37",
)


def measure() -> dict[str, float]:
    with TemporaryDirectory() as scratch:
        fresh = (Path(scratch, str(n)) for n in count())

        def wait(line: str) -> float:
            words = (f"{next(fresh)}{each}" if each[0] == "." else each for each in line.split())
            return command(*words)[1].elapsed_s

        figures = {line: min(wait(line), wait(line)) for line in _LINES}
        cache = str(next(fresh))
        for label in "the first demo, compiling", "the next demo":
            figures[label] = command("demo", "--out", next(fresh), NUMBA_CACHE_DIR=cache)[
                1
            ].elapsed_s
    return figures
