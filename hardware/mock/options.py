"""The options of a `mock://` URL, and the simulated body that they describe."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal
from urllib.parse import unquote

import msgspec
from msgspec import Meta, Struct

from khepera.errors import KheperaError, lookup
from khepera.models import robot_model
from khepera.profile import Profile, load_profile

if TYPE_CHECKING:
    from sim.robot import SimulatedRobot

Seconds = Annotated[float, Meta(ge=0, le=1)]


class MockOptions(Struct, frozen=True):
    model: str = "khepera2"
    task: str = "avoid"  # a built-in name, a task file, or `wall` to be calibrated
    conditions: str = "nominal"
    start: Annotated[int, Meta(ge=0, lt=2**31)] = 0
    seed: Annotated[int, Meta(ge=0, le=2**62)] = 0
    profile: Profile | None = None  # the robot as it really is; in a URL, a path
    motor_lag_s: Seconds = 0.02  # a guess: no measurement has been published
    asymmetry: Annotated[float, Meta(ge=-0.5, le=0.5)] = 0.0  # the right wheel rolls further
    wheel_base_mm: Annotated[float, Meta(ge=20, le=300)] | None = None  # in place of the profile's
    sensors: str = ""  # .sam tables to read them from: see `measured.MeasuredRobot`
    clock: Literal["real", "virtual"] = "real"
    baud: Annotated[int, Meta(ge=300, le=4_000_000)] | None = None  # by default, the host's
    latency_s: Seconds = 0.0  # before each reply
    faults: Annotated[float, Meta(ge=0, le=1)] = 0.0  # the share of replies that go wrong
    fault_kinds: str = ""  # separated by commas; by default, all
    dead_sensor: Annotated[int, Meta(ge=0, le=8)] | None = None  # its proximity is always 0
    old_firmware: bool = False  # a Khepera III before 3.0, with its coarser units


def url_options(url: str) -> dict[str, str]:
    """The options that a URL names itself."""
    query = url.partition("://")[2].lstrip("/").removeprefix("?")
    pairs = (item.partition("=") for item in query.split("&") if item)
    return {key: unquote(value) for key, _, value in pairs}


def mock_options(given: Mapping[str, Any], defaults: Mapping[str, Any]) -> MockOptions:
    for key in given:
        lookup("mock option", key, dict.fromkeys(MockOptions.__struct_fields__))
    fields = {**defaults, **given}
    if "profile" in given:
        fields["profile"] = load_profile(given["profile"])
    if profile := fields.get("profile"):
        if "model" not in given:
            fields["model"] = profile.model
        elif given["model"] != profile.model:
            if "profile" in given:
                raise KheperaError(
                    f"The mock's profile is for a {profile.model}, not a {given['model']}. "
                    "Give only one of them."
                )
            fields["profile"] = None
    try:
        return msgspec.convert(fields, MockOptions, strict=False)
    except msgspec.ValidationError as error:
        raise KheperaError(f"A mock option is not valid: {error}. Correct that value.") from None


def build_body(options: MockOptions) -> "SimulatedRobot":
    from hardware.calibration import bench
    from hardware.mock.measured import MeasuredRobot
    from sim.robot import SimulatedRobot
    from sim.tasks import load_task

    model = robot_model(options.model)
    if options.task == bench.NAME:
        task = replace(bench.wall_task(model), profile=options.profile).under(options.conditions)
    else:
        task = load_task(options.task, model, options.profile, options.conditions)
    own = ("start", "seed", "motor_lag_s", "asymmetry", "wheel_base_mm")
    body = partial(MeasuredRobot, Path(options.sensors)) if options.sensors else SimulatedRobot
    return body(task, **{name: getattr(options, name) for name in own})
