"""Fits a controller to another robot's sensors and wheels.

The result is an ordinary controller, so it runs identically on the host and on board.
"""

from dataclasses import replace
from itertools import pairwise

import msgspec
import numpy as np

from khepera.controller import Controller, Input, Kind, Link, Node
from khepera.errors import KheperaError, an
from khepera.evening import evened
from khepera.infrared import echo
from khepera.models import RobotModel, robot_model
from khepera.profile import Profile, ProximitySensor, nominal_profile
from khepera.robot import Sense

_DISTANCES_MM = np.geomspace(1000, 0.1, 600)
_TOLERANCE = 0.01  # of an input's range
_MAX_RAMPS = 4  # for one input; each costs a Khepera II about 0.1 ms a step
_END_SHARE = 0.1  # of full scale


def require_layout(controller: Controller, model: RobotModel) -> None:
    if model.layout != controller.model.layout:
        raise KheperaError(
            f"The controller is for {an(controller.model.layout)}, whose sensors are laid out "
            f"differently from {an(model.layout)}'s. Evolve one with --model {model.name}."
        )


def adapted(controller: Controller, profile: Profile) -> Controller:
    """A controller that sees and does, on the robot of `profile`, as on the one it expects."""
    require_layout(controller, robot_model(profile.model))
    own, expected = profile.wheels, controller.profile.wheels
    ratio = own.right / own.left * expected.left / expected.right
    return evened(transplanted(controller, profile), ratio)


def transplanted(controller: Controller, profile: Profile) -> Controller:
    """Only its senses are fitted. On another layout, each sensor gives way to the nearest."""
    model, old, expected = robot_model(profile.model), controller.model, controller.profile
    if profile == expected:
        return controller
    if model.output_count != old.output_count:
        raise KheperaError(
            f"The controller drives {old.output_count} outputs, and {an(model.name)} has "
            f"{model.output_count}. Evolve one afresh with --model {model.name}."
        )
    same_layout = model.layout == old.layout
    by_size = 1.0 if same_layout else old.radius_mm / model.radius_mm
    scale = dict(model.distance_scales).get(old.name, by_size)
    inputs: list[Input] = []
    sums: list[Node] = []  # one node stands in for each old input
    for each in controller.inputs:
        was, each = each.sensor, each if same_layout else _moved(each, old, model)
        if each.sense == Sense.PROXIMITY:
            sensors = profile.proximity[each.sensor], expected.proximity[was]
            readings = _equivalents(*sensors, model.full_scale, old.full_scale, scale)
            base, ramps = _ramps(each, np.clip((readings - each.offset) * each.gain, 0, 1))
        else:
            base, ramps = 0.0, [(_rescaled(each, profile, expected), 1.0)]
        links = tuple(Link(len(inputs) + i, height) for i, (_, height) in enumerate(ramps))
        sums.append(Node(Kind.RAMP, links, base))
        inputs += [ramp for ramp, _ in ramps]
    shift = len(inputs)
    nodes = (
        node._replace(links=tuple(k._replace(source=k.source + shift) for k in node.links))
        for node in controller.nodes
    )
    return replace(
        controller,
        model=model,
        top_speed=min(controller.top_speed, model.max_speed),
        inputs=tuple(inputs),
        nodes=(*sums, *nodes),
        outputs=tuple(row + shift for row in controller.outputs),
        origin=msgspec.structs.replace(controller.origin, profile=profile),
    )


def suited(controller: Controller, model: RobotModel, profile: Profile | None) -> Controller:
    """Without a profile, a robot of the controller's own model is taken to be its own robot."""
    if not profile and controller.origin.profile and model == controller.model:
        return controller
    return adapted(controller, profile or nominal_profile(model))


def _moved(source: Input, old: RobotModel, new: RobotModel) -> Input:
    if source.sense == Sense.FLOOR:
        return source._replace(sensor=new.central_floor_sensor)
    if source.sense not in (Sense.PROXIMITY, Sense.LIGHT):
        return source
    return source._replace(sensor=new.nearest_sensor(old.mounts_deg[source.sensor]))


def _rescaled(source: Input, own: Profile, expected: Profile) -> Input:
    if source.sense not in (Sense.LIGHT, Sense.FLOOR):
        return source
    (low, high), (expected_low, expected_high) = (
        (p.light.bright, p.light.dark)
        if source.sense == Sense.LIGHT
        else (p.floor.black, p.floor.white)
        for p in (own, expected)
    )
    slope = (expected_high - expected_low) / (high - low)
    switch = abs(source.gain) >= 1  # an on/off input must stay one
    return source._replace(
        offset=round(low + (source.offset - expected_low) / slope),
        gain=source.gain * (float(np.sign(slope)) if switch else slope),
    )


def _signal(sensor: ProximitySensor, distances_mm: np.ndarray) -> np.ndarray:
    return sensor.gain * echo(distances_mm, 1, sensor.falloff_mm) - sensor.threshold


def _equivalents(
    own: ProximitySensor, expected: ProximitySensor, top: int, expected_top: int, scale: float
) -> np.ndarray:
    """For each raw reading of `own`: what `expected` would read, `scale` times as far away."""
    if not own.gain or own.offset >= top:
        return np.full(top + 1, expected.offset)
    raw = np.arange(top + 1)
    wanted = np.maximum(_signal(expected, scale * _DISTANCES_MM), 0)
    seen = np.interp(np.maximum(raw - own.offset, 0), _signal(own, _DISTANCES_MM), wanted)
    # At either end of its range a sensor says only "nothing" or "very near", and so must these.
    end = _END_SHARE * top
    seen -= seen[0] * np.clip(1 - (raw - own.offset) / end, 0, 1)
    readings = np.minimum(expected.offset + seen, expected_top)
    if expected.gain:
        readings += (expected_top - readings[-1]) * np.clip(1 - (top - raw) / end, 0, 1)
    return readings


def _ramps(source: Input, values: np.ndarray) -> tuple[float, list[tuple[Input, float]]]:
    """A curve over raw readings, as a base value plus a few clamped ramps and their heights."""
    raw = np.arange(len(values))
    moving = np.flatnonzero(np.diff(values))
    if not len(moving):
        return float(values[0]), []
    knots = [int(moving[0]), int(moving[-1]) + 1]
    while len(knots) <= _MAX_RAMPS:
        error = np.abs(values - np.interp(raw, knots, values[knots]))
        if error.max() < _TOLERANCE:
            break
        knots = sorted([*knots, int(error.argmax())])
    return float(values[0]), [
        (source._replace(offset=low, gain=1 / (high - low)), float(values[high] - values[low]))
        for low, high in pairwise(knots)
    ]
