from pathlib import Path

from hardware.commands.shared import Cable, Count, Outing, check_log_path
from hardware.logs.reader import read_log
from hardware.logs.replay import replay_log
from hardware.loop import ControlLoop
from hardware.mock.staging import task_option
from hardware.ports import is_mock
from khepera.errors import KheperaError
from khepera.models import robot_model
from khepera.robot import Sense
from khepera.terminal import Json, say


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
    header, model = source.header, robot_model(source.header.model)
    world = task_option(header.task) if is_mock(cable.port) else {}
    with cable.connect(model=model.name, clock="virtual", **world) as robot:
        if robot.model.layout != model.layout:
            raise KheperaError(
                f"{file} is from a {model.layout}, whose speeds mean something else on this "
                f"{robot.model.layout}. Replay it on the model that it came from."
            )
        robot.limit_speed(max_speed or header.max_speed)
        senses = {sense for sense in Sense if log and getattr(source, sense).size}
        if header.period_s:
            robot.require_period(senses, robot.gate.limit, header.period_s)
        loop = ControlLoop(robot, senses, header.period_s)
        outing = Outing(loop, "replay", log)
        with outing.observer() as observe:
            say(f"Replaying {len(source):,} steps on {cable.port}. Ctrl-C stops it.")
            replay_log(loop, source, observe)
    outing.report(json)
