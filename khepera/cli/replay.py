from pathlib import Path

from hardware.logs.reader import read_log
from hardware.logs.replay import replay_log
from hardware.loop import ControlLoop
from khepera.cli.cable import Cable, LoggedLoop, check_log_path
from khepera.errors import KheperaError, an
from khepera.terminal import Count, Json, say


def replay(
    file: Path,
    /,
    *,
    cable: Cable,
    log: Path | None = None,
    max_speed: Count = None,
    json: Json = False,
) -> None:
    """Drive a log's wheel speeds again, at the same times. The robot does not look where it goes.

    Args:
        file: A log from `khepera run` or `khepera teleop`.
        log: Write the replay, with the same senses, to this new MCAP file.
        max_speed: Slow the wheels to at most this, in the robot's speed units.
    """
    source = read_log(file)
    if not source.speeds.size:
        raise KheperaError(
            f"{file} holds no wheel speeds. Replay a log from `khepera run` or `khepera teleop`."
        )
    check_log_path(log)
    header, model = source.header, source.model
    with cable.connect(model=model.name, clock="virtual", logged_task=header.task) as robot:
        if robot.model.layout != model.layout:
            raise KheperaError(
                f"{file} is from {an(model.layout)}, whose speeds mean something else on this "
                f"{robot.model.layout}. Replay it on the model that it came from."
            )
        robot.limit_speed(max_speed or header.max_speed)
        senses = {sense for sense in model.senses if log and source.columns[sense].size}
        if header.period_s:
            robot.require_period(senses, robot.gate.limit, header.period_s)
        loop = ControlLoop(robot, senses, header.period_s)
        logged = LoggedLoop(loop, "replay", log)
        with logged.observer() as observe:
            say(f"Replaying {len(source):,} steps on {cable.port}. Ctrl-C stops it.")
            replay_log(loop, source, observe)
    logged.report(json)
