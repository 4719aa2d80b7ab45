"""`khepera demo`: the whole story, told by running the real commands."""

import shlex
from pathlib import Path

from khepera.cli import execute
from khepera.files import unused_name
from khepera.terminal import say


def demo(*, out: Path | None = None) -> None:
    """Evolve a box pusher, draw it, and drive a mock Khepera with it over the serial protocol.

    Args:
        out: A new folder for all that it makes. Default: khepera-demo.
    """
    out = out or unused_name(Path("khepera-demo"))
    best, log = out / "best.khc", out / "mock.mcap"
    story = {
        "Evolve a box pusher. The first time, numba also compiles the simulator for about 10 s.": (
            f"evolve box-pushing --out {shlex.quote(str(out))}"
        ),
        "Draw what it does from its nine starts, with its network and the fitness curve.": (
            f"show {shlex.quote(str(out))} --output {shlex.quote(str(out / 'picture.png'))}"
        ),
        "Drive a mock Khepera II with the saved file, through the real serial protocol.": (
            f"run {shlex.quote(str(best))} --port mock:// --log {shlex.quote(str(log))}"
        ),
    }
    for number, (telling, command) in enumerate(story.items(), 1):
        say(f"\n{number}. {telling}\n   $ khepera {command}")
        execute(shlex.split(command))
    best_name = shlex.quote(str(best))
    next_steps = {
        f"show {best_name} --output pushing.gif": "watch it push",
        "show builtin:landmark": "see a robot learn with fixed weights",
        "teleop --port mock://": "drive the mock with the arrow keys",
        "new my-task.toml": "start an experiment of your own",
        f"run {best_name} --port /dev/ttyUSB0": "drive a real Khepera",
    }
    width = max(map(len, next_steps))
    say("\nTry next:")
    for command, purpose in next_steps.items():
        say(f"  khepera {command:<{width}}  # {purpose}")
