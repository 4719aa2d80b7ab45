import math
from pathlib import Path
from typing import TYPE_CHECKING

from hardware.logs.format import Log
from hardware.logs.reader import read_log
from hardware.ports import known_start
from khepera.errors import KheperaError, an
from khepera.figures import save_figure
from khepera.files import require_new, unused_name
from khepera.models import robot_model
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
    pose: tuple[float, float, float] | None = None,
    output: Path | None = None,
    json: Json = False,
) -> None:
    """Show where a log departs from the simulator, and say what to change.

    Args:
        log: An MCAP file from `khepera run`, `teleop`, `replay` or `record`.
        profile: Simulate this robot. Default: the one that the log was made with.
        task: The world that the robot was in, so that its sensors can be predicted too.
        start: Which of the task's starts the robot began at.
        pose: Or where it began: x and y in mm, and the heading in degrees.
        output: A new .png or .svg file. Default: a new PNG in this folder.
    """
    output = output or unused_name(Path(f"{log.stem}-gap.png"))
    require_new(output)
    logged = read_log(log)
    if len(logged) < _LEAST_STEPS:
        raise KheperaError(f"{log} has {len(logged)} steps, too few to compare. Log for longer.")
    if logged.header.baud < 0 or (logged.time_s[1:] < logged.time_s[:-1]).any():
        raise KheperaError(f"The log {log} is damaged (its times are not sound). Use another copy.")
    robot = load_profile(profile) if profile else logged.header.profile
    if robot_model(robot.model).layout != logged.model.layout:
        raise KheperaError(
            f"The log is of {an(logged.header.model)}, and the profile of {an(robot.model)}. "
            "Give the profile of the robot that was logged."
        )

    from hardware.calibration.gap import reality_gap
    from hardware.calibration.gap_picture import draw

    gap = reality_gap(logged, robot, _start(logged, robot, task, start, pose))
    save_figure(draw(gap, log.name), output)
    _report(gap, output, json)


def _start(
    log: Log, robot: Profile, task: str | None, start: int | None, pose: tuple | None
) -> Start | None:
    """A mock's log says where it began. For a real robot, the user must."""
    from hardware.calibration.gap import Start
    from sim.simulation import Pose
    from sim.tasks import is_data, load_task

    seed, placed = 0, start is not None or pose is not None
    known = known_start(log.header.port)
    if known and not task and not placed and is_data(log.header.task):
        task, (start, seed) = log.header.task, known
    elif bool(task) != placed:
        raise KheperaError(
            "To predict the sensors, give both the world and where the robot began in it: --task, "
            "and --start N or --pose X Y DEGREES."
        )
    if not task:
        return None
    world = load_task(task, profile=robot)
    if pose:
        size = world.world.width_mm, world.world.height_mm
        if not (0 < pose[0] < size[0] and 0 < pose[1] < size[1] and math.isfinite(pose[2])):
            raise KheperaError(
                f"That pose is not in the room, which is {size[0]:g} by {size[1]:g} mm. Measure "
                "from its lower left corner, as `khepera show` draws it."
            )
    return Start(world, (start or 0) % 2**32, seed, Pose(*pose) if pose else None)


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
        "To have the sensors predicted too, give --task with --start or --pose."
        * (gap.predicted is None and bool(gap.log.proximity.size)),
    ]
    verdict = gap.advice or ["Nothing departs from what the simulator covers."]
    lines = [f"{'':<33}{'log':>8}   simulator", *rows, "", *verdict, *filter(None, left_out)]
    report(facts, "\n".join([*lines, f"Drew {picture}."]), as_json)
