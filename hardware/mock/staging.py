"""Chooses the mock's world for a controller or a log, and tells what the mock did there.

A controller or a log is data: neither ever chooses code to load.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hardware.mock.device import MockDevice
    from khepera.controller import Controller


def task_option(name: str) -> dict[str, Any]:
    """The mock option for a task that a file names, unless it is code or is missing."""
    from sim.tasks import is_data

    return {"task": name} if is_data(name) else {}


def own_world(controller: "Controller", chosen: Mapping[str, object]) -> dict[str, Any]:
    """Options for the mock that a controller was evolved for, beside those already `chosen`."""
    from sim.tasks import own_task

    origin, task = controller.origin, task_option(own_task(controller))
    own = {"model": controller.model.name, "profile": origin.profile, **task}
    as_evolved = all(chosen.get(name, value) == value for name, value in own.items())
    if origin.conditions == "paper" and "task" in own and as_evolved:
        own["conditions"] = "paper"  # a paper's sensor model goes only with its task and robot
    return own | {"clock": "virtual"}


def what_the_mock_did(device: "MockDevice", now_s: float) -> tuple[dict[str, Any], str]:
    """The task's own verdict, as figures and as a sentence."""
    body = device.body
    device.catch_up(now_s + body.task.period_s)  # the task's last step began after ours
    figures = (
        f"{name} {' '.join(f'{v:.4g}' for v in (value if isinstance(value, list) else [value]))}"
        for name, value in body.outcome.items()
    )
    result = {"task": body.task.name, "outcome": body.outcome, "bumps": body.bumps}
    return (
        result | {"pose": body.pose._asdict()},
        f"The mock robot, at {body.task.name}: {', '.join(figures)}.",
    )
