"""The built-in tasks, one file each, and the way to load any task."""

import os
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

from khepera.controller import Controller
from khepera.errors import KheperaError, lookup
from khepera.models import KHEPERA1, KHEPERA2, RobotModel, robot_model
from khepera.profile import Profile
from sim.task import Task

BUILTIN = {
    "box-pushing": "sim.tasks.box_pushing:task",
    "landmark": "sim.tasks.landmark:task",
    "avoid": "sim.tasks.avoid:task",
    "light-seeking": "sim.tasks.light_seeking:task",
    "discriminate": "sim.tasks.discriminate:task",
    "homing": "sim.tasks.homing:task",
    "maze": "sim.tasks.maze:task",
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
    task = resolve_name(lookup("built-in task", str(name), BUILTIN))(model or KHEPERA2)
    return replace(task, profile=profile).under(conditions)


def task_for(
    controller: Controller, name: str | None = None, conditions: str | None = None
) -> Task:
    """A task set up for a controller's robot: the named one, or the one that it was evolved for."""
    origin = controller.origin
    # A controller file is data: it may point at a TOML task, but never at code.
    own_file = Path(origin.task).suffix.lower() == ".toml" and os.path.isfile(origin.task)  # noqa: PTH113
    if not name and origin.task not in BUILTIN and not own_file:
        known = f"was evolved for {origin.task!r}" if origin.task else "names no task"
        raise KheperaError(f"The controller {known}. Say which task to use with --task.")
    name = name or origin.task
    if not conditions:
        inherited = origin.conditions != "paper" or name == origin.task
        conditions = (inherited and origin.conditions) or "varied"
    return load_task(name, controller.model, origin.profile, conditions)


def scale_for(model: RobotModel) -> float:
    """How much to enlarge a world made for a Khepera I or II, so that this model fits it alike."""
    return max(1.0, model.radius_mm / KHEPERA2.radius_mm)
