"""Live progress on stderr: a bar on a terminal, and a line now and then in a file."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from khepera.terminal import say

_LINE_EVERY_S = 10


@contextmanager
def progress(unit: str, total: int) -> Iterator[Callable[[int, str], None]]:
    """Yields a function to call with the number of units done, and a status."""
    if not sys.stderr.isatty():
        next_line = time.monotonic() + _LINE_EVERY_S

        def log(done: int, status: str) -> None:
            nonlocal next_line
            if done == total or time.monotonic() > next_line:
                say(f"{unit} {done}/{total}: {status}")
                next_line = time.monotonic() + _LINE_EVERY_S

        yield log
        return
    from rich import progress as rich
    from rich.console import Console

    columns = (
        rich.TextColumn(unit),
        rich.MofNCompleteColumn(),
        rich.BarColumn(20),
        rich.TimeRemainingColumn(elapsed_when_finished=True),
        rich.TextColumn("{task.description}", markup=False),
    )
    with rich.Progress(*columns, console=Console(stderr=True), refresh_per_second=4) as bar:
        task = bar.add_task("", total=total)
        yield lambda done, status: bar.update(task, completed=done, description=status)
