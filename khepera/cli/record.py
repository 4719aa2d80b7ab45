from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from hardware.loop import ControlLoop
from khepera.cli.cable import Amount, Cable, LoggedLoop, check_log_path
from khepera.errors import an, lookup
from khepera.terminal import Count, Json, say

Rate = Annotated[float | None, Parameter(validator=validators.Number(gte=1e-4, lt=1e6))]


def record(
    *,
    cable: Cable,
    log: Path,
    seconds: Amount = None,
    steps: Count = None,
    senses: str | None = None,
    rate: Rate = None,
    json: Json = False,
) -> None:
    """Log a robot's sensors without moving it, until Ctrl-C or a limit.

    Args:
        log: The new MCAP file.
        seconds: Stop after this long.
        steps: Stop after this many samples.
        senses: What to read, separated by commas. By default all; fewer are read more often.
        rate: Samples a second. By default, as many as the link allows.
    """
    check_log_path(log)
    with cable.connect(clock="virtual" if seconds or steps else "real") as robot:
        names = senses.lower().split(",") if senses else robot.model.senses
        chosen = {lookup("sense", name.strip(), robot.model.senses).name for name in names}
        if rate:
            robot.require_period(chosen, 0, 1 / rate)
        loop = ControlLoop(robot, chosen, 1 / rate if rate else 0)
        logged = LoggedLoop(loop, "record", log)
        with logged.observer() as observe:
            say(f"Recording {an(robot.model.name)} on {cable.port}. Ctrl-C stops it.")
            loop.run(lambda _: None, steps=steps, seconds=seconds, observe=observe)
    logged.report(json)
