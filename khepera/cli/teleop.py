from pathlib import Path

from hardware.loop import ControlLoop, Sample
from hardware.teleop.cockpit import Cockpit, require_terminal
from khepera.cli.cable import Amount, Cable, LoggedLoop, check_log_path
from khepera.terminal import Count, Json

_PERIOD_S = 0.05
_SPEED_MM_S = 80


def teleop(
    *,
    cable: Cable,
    log: Path | None = None,
    speed: Count = None,
    max_speed: Count = None,
    seconds: Amount = None,
    json: Json = False,
) -> None:
    """Drive a robot with the keyboard, and watch its sensors.

    Hold the arrows or WASD to drive. Space stops, + and - set the speed, and q quits.

    Args:
        log: Write every step to this new MCAP file.
        speed: The speed to start with, in the robot's speed units. By default 80 mm/s.
        max_speed: The most that + can reach, in the robot's speed units. By default 240 mm/s.
        seconds: Quit after this long.
    """
    check_log_path(log)
    require_terminal()
    with cable.connect(max_speed) as robot:
        step_s = robot.step_time_s(robot.model.senses, robot.gate.limit)
        loop = ControlLoop(robot, robot.model.senses, max(_PERIOD_S, round(step_s + 0.005, 2)))
        logged = LoggedLoop(loop, "teleop", log)
        speed = speed or round(_SPEED_MM_S / robot.model.speed_unit_mm_s)
        with logged.observer() as write, Cockpit(robot, speed) as cockpit:

            def observe(sample: Sample) -> None:
                if write:
                    write(sample)
                cockpit.show(sample)

            loop.run(cockpit.steer, seconds=seconds, until=lambda: cockpit.done, observe=observe)
    logged.report(json)
