import os
from contextlib import closing, suppress

from hardware.mock.options import mock_options, url_options
from khepera.errors import KheperaError
from khepera.signals import Interrupted, stopping_on_signals
from khepera.terminal import Count, Json, Seed, report, say


def mock(
    *,
    model: str | None = None,
    task: str | None = None,
    baud: Count = None,
    seed: Seed | None = None,
    faults: float | None = None,
    options: str = "",
    json: Json = False,
) -> None:
    """Serve a simulated robot on a pseudo-terminal, for any program to use, until Ctrl-C.

    The first line of stdout is the terminal's path.

    Args:
        model: Such as khepera4 or epuck. The default is khepera2.
        task: The world to put it in: a built-in task, or a task file. The default is avoid.
        baud: The robot's baud rate. By default it takes whichever the client sets.
        seed: For the sensors' noise and the faults.
        faults: The share of replies that go wrong, from 0 to 1.
        options: Any options of a mock:// URL, such as 'start=3&latency_s=0.016', or
            engine=mujoco for a body in the second world.
    """
    named = {"model": model, "task": task, "baud": baud, "seed": seed, "faults": faults}
    given = url_options(f"mock://{options.removeprefix('mock://')}")
    given |= {name: str(value) for name, value in named.items() if value is not None}
    chosen = mock_options(given | {"clock": "real"}, {})
    if os.name != "posix":
        raise KheperaError("This system has no pseudo-terminals. Use --port mock:// instead.")
    from hardware.mock.terminal import MockTerminal

    with closing(MockTerminal(chosen)) as terminal:
        body = terminal.device.body
        with suppress(Interrupted), stopping_on_signals(lambda: None):
            report({"port": terminal.path}, terminal.path, json)
            say(
                f"A mock {body.model.name} is in the {body.task.name} world. Try `khepera teleop "
                f"--port {terminal.path}` in another terminal. Ctrl-C ends it."
            )
            terminal.serve()
        say(body.verdict()[1])
