"""The built-in tasks, one file each, and the way to load any task."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

from khepera.controller import Controller
from khepera.errors import KheperaError, suggest
from khepera.models import KHEPERA1, KHEPERA2, RobotModel, robot_model
from khepera.profile import Profile, nominal_profile, stated_model
from sim.conditions import NOMINAL, VARIED
from sim.digest import digest
from sim.task import Source, Task, checksum
from sim.taskfile.copies import FOLDER, data_files

BUILTIN = {
    "box-pushing": "sim.tasks.box_pushing:task",
    "landmark": "sim.tasks.landmark:task",
    "avoid": "sim.tasks.avoid:task",
    "light-seeking": "sim.tasks.light_seeking:task",
    "discriminate": "sim.tasks.discriminate:task",
    "homing": "sim.tasks.homing:task",
    "maze": "sim.tasks.maze:task",
    "box-pushing-local-external": "sim.tasks.box_fitnesses:local_external",
    "box-pushing-global-internal": "sim.tasks.box_fitnesses:global_internal",
    "box-pushing-local-internal": "sim.tasks.box_fitnesses:local_internal",
}

_DATA_READERS = {
    ".toml": "sim.taskfile.toml:read_task",
    ".png": "sim.taskfile.toml:plan_task",
    ".world": "sim.taskfile.toml:plan_task",
}
_READERS = _DATA_READERS | {".py": "sim.taskfile.python:run_task_file"}


def load_task(
    name: str | Path,
    model: RobotModel | None = None,
    profile: Profile | None = None,
    conditions: str | None = None,
) -> Task:
    """A built-in task by name, or the task in a file, set up for a robot.

    A .py file is run. Whatever is left out here is the task's own choice.
    """
    model = stated_model(model.name if model else None, profile) if profile else model
    if conditions == "paper":
        if profile or model not in (None, KHEPERA1):
            raise KheperaError(
                "The papers simulate one Khepera I of their own. For another robot, add "
                "--conditions varied."
            )
        model = KHEPERA1
    name, suffix = str(name), Path(name).suffix.lower()
    files: Mapping[str, bytes] = {}
    if name in BUILTIN:
        task = resolve_name(BUILTIN[name])(model or KHEPERA2)
    elif suffix in _READERS:
        name = os.path.abspath(name)  # noqa: PTH100
        task = resolve_name(_READERS[suffix])(Path(name), model)
        files = data_files(Path(name)) if suffix in _DATA_READERS else task.files
    else:
        raise KheperaError(
            f"There is no built-in task {name!r}, and a task file's name ends in one of "
            f"{', '.join(_READERS)}. {suggest(name, BUILTIN)}"
        )
    task = replace(task, name=name, profile=profile or task.profile, source=None)
    return replace(task, source=Source(task, files)).under(conditions)


def as_task(
    task: str | Path | Task,
    model: str | None = None,
    profile: Profile | None = None,
    conditions: str | None = None,
) -> Task:
    """What a user gave as a task: a name or file to load with these options, or a finished Task."""
    if not isinstance(task, Task):
        return load_task(task, robot_model(model) if model else None, profile, conditions)
    if model or profile or conditions:
        raise KheperaError("A Task holds its own model, profile and conditions. Set them there.")
    if not task.source or task.name != task.source.loaded.name:
        return replace(task, source=None)
    with suppress(KheperaError):  # the conditions are the user's own
        named = replace(task.source.loaded, profile=task.profile).under(task.conditions.name)
        if digest(task) == digest(named):
            return task
    return replace(task, source=task.source._replace(changed=True))


def is_data(name: str) -> bool:
    """Whether a task that a controller or a log names may be loaded unasked: it runs no code."""
    return name in BUILTIN or (Path(name).suffix.lower() in _DATA_READERS and os.path.isfile(name))  # noqa: PTH113


def own_task(controller: Controller) -> str:
    """The task that a controller was evolved for, if it is data and can be found unchanged."""
    name, wanted = controller.origin.task, controller.origin.task_checksum
    if not wanted:
        return name if is_data(name) and (name in BUILTIN or Path(name).is_absolute()) else ""
    for folder in controller.folder / FOLDER, controller.folder, Path.cwd():
        path = folder / Path(name).name
        with suppress(KheperaError):
            if is_data(str(path)) and checksum(data_files(path)) == wanted:
                return str(path)
    return ""


def task_for(
    controller: Controller, name: str | None = None, conditions: str | None = None
) -> Task:
    """A task set up for a controller's robot: the named one, or the one that it was evolved for."""
    origin, name = controller.origin, name or own_task(controller)
    if not name:
        raise KheperaError(_no_task(controller))
    same = Path(name).name == Path(origin.task).name
    if same or origin.conditions in (VARIED.name, NOMINAL.name):
        conditions = conditions or origin.conditions
    typical = not origin.profile and controller.profile == nominal_profile(controller.model)
    return load_task(name, controller.model, None if typical else controller.profile, conditions)


def _no_task(controller: Controller) -> str:
    name, way_on = controller.origin.task, "Say which task to use with --task."
    if not name:
        return f"The controller names no task. {way_on}"
    why = "which was not found as it was then"
    if name.lower().endswith(".py"):
        why = "and a Python file runs only if you name it"
        if os.path.isfile(copy := controller.folder / FOLDER / Path(name).name):  # noqa: PTH113
            way_on = f"If you trust the run's copy, add --task {copy}"
    return f"The controller was evolved for {name!r}, {why}. {way_on}"


def scale_for(model: RobotModel) -> float:
    """How much to enlarge a world made for a Khepera I or II, so that this model fits it alike."""
    return max(1.0, model.radius_mm / KHEPERA2.radius_mm)
