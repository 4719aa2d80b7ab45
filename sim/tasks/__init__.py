"""The built-in tasks, one file each, and the way to load any task."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path

from khepera.errors import KheperaError, lookup
from khepera.models import KHEPERA1, KHEPERA2, RobotModel, robot_model
from khepera.profile import Profile
from sim.task import Task

BUILTIN = {
    name: f"sim.tasks.{name.replace('-', '_')}" for name in ("box-pushing", "landmark", "avoid")
}


def load_task(
    name: str | Path,
    model: RobotModel | None = None,
    profile: Profile | None = None,
    conditions: str = "varied",
) -> Task:
    """A built-in task by name, or the task in a file, set up for a robot."""
    if profile and model and profile.model != model.name:
        raise KheperaError(
            f"The profile is of a {profile.model}, not a {model.name}. Leave the model out."
        )
    model = robot_model(profile.model) if profile else model
    if conditions == "paper":
        if profile or model not in (None, KHEPERA1):
            raise KheperaError(
                "The papers simulate one Khepera I of their own. For another robot, add "
                "--conditions varied."
            )
        model = KHEPERA1
    task = import_module(lookup("built-in task", str(name), BUILTIN)).task(model or KHEPERA2)
    return replace(task, profile=profile).under(conditions)


def scale_for(model: RobotModel) -> float:
    """How much to enlarge a world made for a Khepera I or II, so that this model fits it alike."""
    return max(1.0, model.radius_mm / KHEPERA2.radius_mm)
