from pathlib import Path
from typing import TYPE_CHECKING

from hardware.logs.format import Log
from hardware.logs.reader import read_log
from hardware.ports import known_start
from khepera.cli.logged import UNKNOWN, Whereabouts, logged_profile, logged_task
from khepera.errors import KheperaError
from khepera.figures import save_figure
from khepera.files import require_new, unused_name
from khepera.profile import Profile, load_profile
from khepera.terminal import Json, Seed, report

if TYPE_CHECKING:
    from hardware.calibration.gap import Gap, Start

_LEAST_STEPS = 5


def compare(
    log: Path,
    /,
    *,
    profile: Path | None = None,
    task: str | None = None,
    start: Seed | None = None,
    where: Whereabouts = UNKNOWN,
    output: Path | None = None,
    json: Json = False,
) -> None:
    """Show where a log departs from the simulator, and say what to change.

    Args:
        log: An MCAP file from `khepera run`, `teleop`, `replay` or `record`.
        profile: Simulate this robot. Default: the one that the log was made with.
        task: The world that the robot was in, so that its sensors can be predicted too.
        start: Which of the task's starts the robot began at. Default: it is found.
        output: A new .png or .svg file. Default: a new PNG in this folder.
    """
    output = output or unused_name(Path(f"{log.stem}-gap.png"))
    require_new(output)
    logged = read_log(log)
    if len(logged) < _LEAST_STEPS:
        raise KheperaError(f"{log} has {len(logged)} steps, too few to compare. Log for longer.")
    if logged.header.baud < 0 or (logged.time_s[1:] < logged.time_s[:-1]).any():
        raise KheperaError(f"The log {log} is damaged (its times are not sound). Use another copy.")
    robot = logged_profile(logged, load_profile(profile) if profile else None)

    from hardware.calibration.gap import reality_gap
    from hardware.calibration.gap_picture import draw

    gap = reality_gap(logged, robot, _start(logged, robot, task, start, where))
    save_figure(draw(gap, log.name), output)
    _report(gap, output, json)


def _start(
    log: Log, robot: Profile, task: str | None, start: int | None, where: Whereabouts
) -> Start | None:
    """A mock's log says where it began."""
    from hardware.calibration.gap import Start
    from sim.tasks import is_data

    seed, is_told = 0, bool(task or start is not None or where != UNKNOWN)
    if not is_told:
        known = known_start(log.header.port)
        if not (known and is_data(log.header.task)):
            return None
        start, seed = known if log.header.command != "trial" else (None, 0)
    world = logged_task(log, task, robot)
    episode = None if start is None else start % 2**31
    return Start(world, episode, seed, where.start_in(world), where.tracker)


def _report(gap: Gap, picture: Path, as_json: bool) -> None:
    facts = {
        "steps": len(gap.log),
        "figures": {
            each.name: {
                "measured": float(each.measured),
                "simulated": [float(each.low), float(each.high)],
                "departs": each.departs,
            }
            for each in gap.findings
        },
        "advice": gap.advice,
        "picture": str(picture),
    }
    rows = (
        f"{each.name:<33}{each.measured:>8.4g}   {each.low:.3g} to {each.high:.3g}"
        + "   <- departs" * each.departs
        for each in gap.findings
    )
    left_out = [
        "The log has no wheel orders with counters, so wheels are left out." * (not gap.wheels),
        "To have the path found and the sensors predicted, give --task."
        * (gap.predicted is None and bool(gap.log.proximity.size)),
    ]
    verdict = gap.advice or ["Nothing departs from what the simulator covers."]
    lines = [f"{'':<33}{'log':>8}   simulator", *rows, "", *verdict, *filter(None, left_out)]
    report(facts, "\n".join([*lines, f"Drew {picture}."]), as_json)
