"""What the commands that follow a log through its arena have in common."""

import math
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from cyclopts import Parameter

from khepera.controller import Controller
from khepera.errors import KheperaError, an
from khepera.models import robot_model
from khepera.profile import Profile, nominal_profile

if TYPE_CHECKING:
    from hardware.logs.format import Log
    from sim.simulation import Pose
    from sim.task import Task


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Whereabouts:
    """What is known of where the robot was.

    Args:
        pose: Where a log began: x and y in mm, and the heading in degrees. Default: it is found.
        tracker: A CSV file with the columns time, x and y, from a tracker that watched the drive.
    """

    pose: tuple[float, float, float] | None = None
    tracker: Path | None = None

    def start_in(self, task: Task) -> Pose | None:
        from sim.simulation import Pose

        if not self.pose:
            return None
        (x, y, heading), world = self.pose, task.world
        if not (0 < x < world.width_mm and 0 < y < world.height_mm and math.isfinite(heading)):
            raise KheperaError(
                f"That pose is not in the room, which is {world.width_mm:g} by {world.height_mm:g} "
                "mm. Measure from its lower left corner, as `khepera show` draws it."
            )
        return Pose(*self.pose)


UNKNOWN = Whereabouts()


def logged_profile(log: Log, profile: Profile | None) -> Profile:
    if profile and robot_model(profile.model).layout != log.model.layout:
        raise KheperaError(
            f"The log is of {an(log.header.model)}, and the profile of {an(profile.model)}. "
            "Give the profile of the robot that was logged."
        )
    return profile or log.header.profile


def logged_task(log: Log, name: str | None, profile: Profile | None) -> Task:
    """A mock's log names its own."""
    from sim.tasks import is_data, load_task

    if not (name or is_data(log.header.task)):
        raise KheperaError("Say which arena the robot was in, with --task.")
    robot = logged_profile(log, profile)
    model = robot_model(robot.model)
    own = None if robot == nominal_profile(model) else robot
    return load_task(name or log.header.task, model, own, "varied")


def logged_controller(path: Path, log: Log, task: Task) -> Controller | None:
    """As it ran, if it can still be found and suits the task."""
    from khepera.adapt import adapted
    from khepera.khc import is_shipped, load_controller

    name = log.header.controller
    with suppress(KheperaError):
        if name:
            controller = load_controller(
                name if is_shipped(name) else path.parent / name, log.model
            )
            if controller.period_s == task.period_s:
                return adapted(controller, log.header.profile)
    return None
