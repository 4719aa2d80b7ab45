"""The options of a `mock://` URL, and the simulated body that they describe."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal
from urllib.parse import unquote

import msgspec
from msgspec import Meta, Struct

from khepera.errors import KheperaError, lookup
from khepera.models import robot_model
from khepera.models.record import MAX_RING_SENSORS
from khepera.profile import Profile, load_profile, stated_model
from khepera.terminal import say

if TYPE_CHECKING:
    from sim.robot import SimulatedRobot

Seconds = Annotated[float, Meta(ge=0, le=1)]
Sensor = Annotated[int, Meta(ge=0, lt=MAX_RING_SENSORS)]

_USUAL_LAG_S = 0.02  # a guess: no measurement has been published


class MockOptions(Struct, frozen=True):
    model: str = "khepera2"
    task: str = "avoid"  # a built-in name, a task file, or `wall` to be calibrated
    engine: Literal["sim", "mujoco"] = "sim"  # mujoco is the second world
    conditions: str = "nominal"
    start: Annotated[int, Meta(ge=0, lt=2**31)] = 0
    seed: Annotated[int, Meta(ge=0, le=2**62)] = 0
    profile: Profile | None = None  # the robot as it really is; in a URL, a path
    motor_lag_s: Seconds | None = None  # by default the profile's, or else _USUAL_LAG_S
    asymmetry: Annotated[float, Meta(ge=-0.5, le=0.5)] | None = None  # the right rolls further
    wheel_base_mm: Annotated[float, Meta(ge=20, le=300)] | None = None  # in place of the profile's
    sensors: str = ""  # .sam tables to read them from: see `measured.MeasuredRobot`
    clock: Literal["real", "virtual"] = "real"
    baud: Annotated[int, Meta(ge=300, le=4_000_000)] | None = None  # by default, the host's
    latency_s: Seconds = 0.0  # before each reply
    faults: Annotated[float, Meta(ge=0, le=1)] = 0.0  # the share of replies that go wrong
    fault_kinds: str = ""  # separated by commas; by default, all
    dead_sensor: Sensor | None = None  # its proximity is always 0
    weak_sensor: Sensor | None = None
    askew_sensor: Sensor | None = None
    old_firmware: bool = False  # a Khepera III before 3.0, with its coarser units


def url_options(url: str) -> dict[str, str]:
    """The options that a URL names itself."""
    query = url.partition("://")[2].lstrip("/").removeprefix("?")
    pairs = (item.partition("=") for item in query.split("&") if item)
    return {key: unquote(value) for key, _, value in pairs}


def mock_options(given: Mapping[str, Any], hints: Mapping[str, Any]) -> MockOptions:
    """`hints` are options, or a `controller` or `logged_task` that stands for its own world."""
    for key in given:
        lookup("mock option", key, dict.fromkeys(MockOptions.__struct_fields__))
    fields = {**_own_world(hints, {**hints, **given}), **hints, **given}
    if "profile" in given:
        fields["profile"] = load_profile(given["profile"])
    if profile := fields.get("profile"):
        if "profile" in given or given.get("model", profile.model) == profile.model:
            stated_model(given.get("model"), profile)
            fields["model"] = profile.model
        else:  # the URL names another robot than was expected
            fields["profile"] = None
    try:
        return msgspec.convert(fields, MockOptions, strict=False)
    except msgspec.ValidationError as error:
        raise KheperaError(f"A mock option is not valid: {error}. Correct that value.") from None


def _own_world(hints: Mapping[str, Any], chosen: Mapping[str, Any]) -> dict[str, Any]:
    """A controller or a log is data: neither ever chooses code to load."""
    from sim.tasks import is_data, own_task

    controller = hints.get("controller")
    task = own_task(controller) if controller else hints.get("logged_task", "")
    own: dict[str, Any] = {"task": task} if is_data(task) else {}
    if not controller:
        return own
    origin = controller.origin
    if "task" not in {*own, *chosen}:
        cause = (
            f"task {origin.task!r} is code, or was not found"
            if origin.task
            else "file names no task"
        )
        say(
            f"The controller's {cause}, so the mock robot is in a plain arena. "
            "To choose its task, use --port 'mock://?task=FILE'."
        )
    own |= {"model": controller.model.name, "profile": origin.profile}
    as_evolved = all(chosen.get(name, value) == value for name, value in own.items())
    at_home = chosen.get("engine", "sim") == "sim"
    if origin.conditions == "paper" and "task" in own and as_evolved and at_home:
        own["conditions"] = "paper"  # a paper's sensor model goes only with its task and robot
    return own


def build_body(options: MockOptions) -> SimulatedRobot:
    from hardware.mock import wall
    from sim.tasks import load_task

    model = robot_model(options.model)
    if options.task == wall.NAME:
        task = replace(wall.wall_task(model), profile=options.profile).under(options.conditions)
    else:
        task = load_task(options.task, model, options.profile, options.conditions)
    names = "start", "seed", "asymmetry", "wheel_base_mm", "weak_sensor", "askew_sensor"
    usual_s = task.robot_profile.motor_lag_s or _USUAL_LAG_S
    lag_s = usual_s if options.motor_lag_s is None else options.motor_lag_s
    return _body_type(options)(task, motor_lag_s=lag_s, **{n: getattr(options, n) for n in names})


def _body_type(options: MockOptions) -> Callable[..., SimulatedRobot]:
    from hardware.mock.measured import MeasuredRobot
    from sim.robot import SimulatedRobot

    if options.engine == "sim":
        return partial(MeasuredRobot, Path(options.sensors)) if options.sensors else SimulatedRobot
    if options.sensors:
        raise KheperaError("The second world has its own sensors. Leave out `sensors` or `engine`.")
    from sim.second_world import MujocoRobot

    return MujocoRobot
