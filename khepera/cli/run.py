from pathlib import Path

from hardware.autopilot import Autopilot
from khepera.cli.cable import Amount, Cable, LoggedLoop, check_log_path
from khepera.errors import an
from khepera.khc import is_shipped, load_controller
from khepera.terminal import Count, Json, say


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
        file: A .khc file, or builtin:TASK for the shipped one that suits the robot.
        steps: Stop after this many control steps.
        seconds: Stop after this long.
        log: Write every step to this new MCAP file.
        max_speed: Slow the wheels to at most this, in the robot's speed units.
    """
    controller = load_controller(file, cable.stated_model())
    check_log_path(log)
    with cable.connect(controller=controller, clock="virtual") as robot:
        if is_shipped(file):  # only now is the robot known
            controller = load_controller(file, robot.model)
        pilot = Autopilot(robot, controller, max_speed=max_speed, counters=bool(log))
        until = None
        if (arena := robot.arena) and steps is None and seconds is None:
            seconds, until = arena.task.steps * arena.task.period_s, lambda: arena.finished
        logged = LoggedLoop(pilot, "run", log, file)
        with logged.observer() as observe:
            say(
                f"Driving {an(robot.model.name)} on {cable.port} at {robot.baud} "
                f"baud, a step every {controller.period_s * 1000:g} ms. Ctrl-C stops it."
            )
            pilot.drive(steps=steps, seconds=seconds, until=until, observe=observe)
    logged.report(json)
