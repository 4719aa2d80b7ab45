from pathlib import Path
from typing import Any

from hardware.classic_robot import ClassicRobot
from hardware.commands.shared import Amount, Cable, Count, Outing, check_log_path, what_the_mock_did
from hardware.link import LinkError
from hardware.loop import ControlLoop
from hardware.mock.options import url_options
from hardware.ports import is_mock
from hardware.serial_robot import SerialRobot
from khepera.adapt import adapted, require_layout
from khepera.controller import Controller
from khepera.errors import KheperaError
from khepera.khc import load_controller
from khepera.robot import Sense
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
    controller = load_controller(file)
    check_log_path(log)
    mock = _own_world(controller, cable) if is_mock(cable.port) else {}
    with cable.connect(**mock) as robot:
        controller = _fitted(controller, robot, cable)
        robot.limit_speed(max_speed or controller.top_speed)
        senses = controller.senses | ({Sense.COUNTERS} if log else set())
        robot.require_period(senses, controller.top_speed, controller.period_s)
        _warn_of_latency(robot, senses, controller)
        if Sense.FLOOR in senses and isinstance(robot, ClassicRobot):
            _check_floor_sensor(robot)

        from khepera.network import Runner  # numba is slow to load, so refusals come first

        runner, loop = Runner(controller), ControlLoop(robot, senses, controller.period_s)
        until = None
        if robot.mock and steps is None and seconds is None:
            body = robot.mock.body
            seconds, until = body.task.steps * body.task.period_s, lambda: body.finished
        outing = Outing(loop, "run", log, file)
        say(
            f"Driving a {robot.model.layout} on {cable.port} at {robot.link.port.baudrate} baud, "
            f"a step every {controller.period_s * 1000:g} ms. Ctrl-C stops it."
        )
        with outing.observer() as observe:
            loop.run(runner.step, steps=steps, seconds=seconds, until=until, observe=observe)
    outing.report(json)


def _own_world(controller: Controller, cable: Cable) -> dict[str, Any]:
    """The mock that the controller was evolved for. Its file never chooses code to load."""
    from sim.tasks import BUILTIN

    origin, given = controller.origin, url_options(cable.port)
    options = {"model": controller.model.name, "profile": origin.profile, "clock": "virtual"}
    if origin.task in BUILTIN:
        another = cable.model or cable.profile or given.keys() & {"model", "profile", "task"}
        if origin.conditions == "paper" and not another:  # the paper's own sensor model
            options["conditions"] = "paper"
        return options | {"task": origin.task}
    if "task" not in given:
        cause = f"task {origin.task!r} is not built in" if origin.task else "file names no task"
        say(
            f"The controller's {cause}, so the mock robot is in a plain arena. "
            "To choose its task, use --port 'mock://?task=FILE'."
        )
    return options


def _fitted(controller: Controller, robot: SerialRobot, cable: Cable) -> Controller:
    """Adapt to what the user has said of the robot, and never to a guess."""
    require_layout(controller, robot.model)
    stated = cable.model or is_mock(cable.port)
    if cable.profile or (stated and robot.model != controller.model):
        return adapted(controller, robot.profile)
    robot.model, robot.profile = controller.model, controller.profile
    return controller


def _warn_of_latency(robot: SerialRobot, senses: frozenset[Sense], controller: Controller) -> None:
    link = robot.link
    wire_s = robot.step_time_s(senses, controller.top_speed, link.port.baudrate)
    if wire_s + (len(senses) + 1) * link.latency_s > controller.period_s:
        say(
            f"Each reply takes an extra {link.latency_s * 1000:.0f} ms, so steps may overrun. "
            "A USB adapter's latency timer is the usual cause: set it to 1 ms."
        )


def _check_floor_sensor(robot: ClassicRobot) -> None:
    """It is an add-on. An open analog input cannot be told from one, so say what is assumed."""
    floor = robot.profile.floor
    try:
        reading = robot.analog(floor.channel)
    except LinkError as error:
        raise KheperaError(
            f"The controller needs a floor sensor, and this robot gives no reading on analog "
            f"channel {floor.channel}. {error}"
        ) from None
    if not robot.mock:
        say(
            f"The floor sensor on analog channel {floor.channel} reads {reading}; white should be "
            f"near {floor.white} and black near {floor.black}. If not, use `khepera calibrate`."
        )


def _what_happened(robot: SerialRobot, device: Any) -> tuple[dict[str, Any], str]:
    return what_the_mock_did(device, robot.clock.now())
