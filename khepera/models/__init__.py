"""The robots that khepera knows. docs/architecture.md says how to add one."""

from functools import cache

from khepera.errors import lookup
from khepera.models.epuck import EPUCK
from khepera.models.kheperas import KHEPERA1, KHEPERA2, KHEPERA3, KHEPERA4
from khepera.models.record import Channel, RobotModel

__all__ = [
    "EPUCK",
    "KHEPERA1",
    "KHEPERA2",
    "KHEPERA3",
    "KHEPERA4",
    "MODELS",
    "Channel",
    "RobotModel",
]

MODELS = {model.name: model for model in (KHEPERA1, KHEPERA2, KHEPERA3, KHEPERA4, EPUCK)}


@cache
def load_other_robots() -> None:
    """Import the installed modules that add robots of their own to our registries."""
    from importlib.metadata import entry_points

    for each in entry_points(group="khepera.robots"):
        each.load()


def robot_model(name: str) -> RobotModel:
    if name not in MODELS:
        load_other_robots()
    return lookup("robot model", name, MODELS)
