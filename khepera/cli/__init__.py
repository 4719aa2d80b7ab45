"""The `khepera` command. It is the top floor: it may import anything, and nothing imports it.

Each command is a function in the module of its name, which is imported only when it is asked for.
"""

import os
import sys
from collections.abc import Sequence
from importlib import import_module

from khepera.errors import KheperaError, lookup

COMMANDS = {
    "demo": "The whole story in a minute: evolve, save, draw, drive",
    "evolve": "Evolve a controller for a task",
    "evaluate": "Score a controller on fresh noise",
    "reproduce": "Run a paper's whole experiment",
    "tasks": "List the built-in tasks",
    "new": "Write a task file to start from",
    "inspect": "Say what a controller, log or profile holds",
    "show": "Draw a controller, run, task, world or log",
    "export": "Write a log as CSV, or a controller as C or JSON",
    "ports": "List serial ports",
    "doctor": "Find a robot's baud, model and faults",
    "run": "Drive a robot from this computer with a controller",
    "flash": "Put a controller on the robot itself",
    "teleop": "Drive a robot with the keyboard",
    "record": "Log a robot's sensors without moving",
    "replay": "Drive a log's wheel speeds again",
    "mock": "Serve a simulated robot on a pseudo-terminal",
    "calibrate": "Measure a robot into a profile",
    "compare": "Set a real log beside the simulator",
}


def usage() -> str:
    rows = (f"  {name:<10} {summary}" for name, summary in COMMANDS.items())
    return "\n".join(
        [
            "Usage: khepera COMMAND [OPTIONS]\n",
            "Evolve a controller in simulation, then run it on a Khepera robot.\n",
            *rows,
            "\n`khepera COMMAND --help` lists a command's options. New here? Try `khepera demo`.",
        ]
    )


def execute(arguments: Sequence[str]) -> None:
    """Run one command line, letting its errors through."""
    name, *options = arguments or ["--help"]
    if name in ("-h", "--help", "help"):
        print(usage())
        return
    if name == "--version":
        from importlib.metadata import version

        print(version("khepera"))
        return
    from cyclopts import App, CycloptsError, Parameter

    lookup("command", name, COMMANDS)
    app = App(
        name=f"khepera {name}",
        default_command=getattr(import_module(f"{__name__}.{name}"), name),
        default_parameter=Parameter(negative=()),
        version_flags=(),
        result_action="return_value",
    )
    try:
        app(options, exit_on_error=False, print_error=False)
    except CycloptsError as error:
        raise KheperaError(f"{error} See `khepera {name} --help`.") from None


def main(arguments: Sequence[str] | None = None) -> None:
    """The one place where expected failures become messages."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin against ours
    try:
        execute(sys.argv[1:] if arguments is None else arguments)
    except KheperaError as error:
        sys.exit(f"khepera: {error}")
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except OSError as error:
        place = f" {error.filename}:" if error.filename else ""
        sys.exit(f"khepera:{place} {error.strerror or error}. Check the path and its permissions.")
    except KeyboardInterrupt:
        print("khepera: interrupted.", file=sys.stderr)
        sys.exit(130)
