from pathlib import Path

from hardware.autopilot import Autopilot
from hardware.commands.shared import Amount, Cable, Count, Outing, check_log_path
from khepera.khc import load_controller
from khepera.terminal import Json, say


def run(
    file: str,
    /,
    *,
    cable: Cable,
    steps: Count = None,
    seconds: Amount = None,
    log: Path | None = None,
    max_speed: Count = None,
    json: Json = False,
) -> None:
    """Drive a robot from this computer with a controller, until Ctrl-C or a limit.

    With --port mock:// a simulated robot does the controller's own task once, without waiting.

    Args:
        file: A .khc file, or builtin:TASK.
        steps: Stop after this many control steps.
        seconds: Stop after this long.
        log: Write every step to this new MCAP file.
        max_speed: Slow the wheels to at most this, in the robot's speed units.
    """
    loaded = load_controller(file)
    check_log_path(log)
    with cable.connect_for(loaded) as (robot, controller):
        pilot = Autopilot(robot, controller, max_speed=max_speed, counters=bool(log))
        until = None
        if robot.mock and steps is None and seconds is None:
            body = robot.mock.body
            seconds, until = body.task.steps * body.task.period_s, lambda: body.finished
        outing = Outing(pilot, "run", log, file)
        with outing.observer() as observe:
            say(
                f"Driving a {robot.model.name} on {cable.port} at {robot.link.port.baudrate} "
                f"baud, a step every {controller.period_s * 1000:g} ms. Ctrl-C stops it."
            )
            pilot.drive(steps=steps, seconds=seconds, until=until, observe=observe)
    outing.report(json)
