"""Fills a block from a task: the robot, the world, the conditions and the starts."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from khepera.compute.block import Block, Layout, rows, zero_rows
from khepera.compute.lanes import LANES
from khepera.controller import Input
from khepera.errors import KheperaError, lookup
from khepera.infrared import place_deg
from khepera.models import RobotModel
from khepera.network import think
from khepera.robot import Sense
from sim.conditions import Infrared
from sim.engine.lifecycle import begin, judge
from sim.engine.light import see_light
from sim.engine.motors import pace
from sim.engine.paper_sensors import SIMULATOR_2_POSES
from sim.engine.scenery import mover, set_world
from sim.engine.sensors import SENSE
from sim.engine.shapes import CORNER_MM
from sim.engine.state import NOISES, SIM
from sim.engine.wall_echoes import DIRECTIONS
from sim.task import Task
from sim.view import Episode
from sim.world import Box, Patch

LONGEST_MOVE = 0.75  # of the smallest body's radius
PATH_SPAN = "_path_span"  # a report for searches, which is measured only when it is asked for

_MAX_MEMORY = 1024  # numbers for each episode
_WITH_MEMORY = SIM.extended(own=rows(_MAX_MEMORY))
_CLEARED = "fitness", "steps", "done", "bumped", "left", "right"
_WHEEL_STATE = "left_motor", "right_motor", "left_speed", "right_speed"


def view_of(task: Task) -> Layout:
    """What the task's hooks see: the public fields, its model's channels, and its own memory."""
    fields = {name: SIM.part(name) for name in Episode.__annotations__ if name in SIM.fields}
    for name in (*task.model.inputs, *(each.name for each in task.model.other_outputs)):
        place = task.model.rows[name]
        fields[name] = SIM.part("channels", place.start, len(place))
    if PATH_SPAN in task.reports:
        fields[PATH_SPAN] = SIM.part("path_span")
    for name in task.memory.keys() & {*fields, "heading_deg"}:
        raise KheperaError(f"An episode already has a field {name!r}. Rename it in `memory`.")
    if min(task.memory.values(), default=1) < 1 or sum(task.memory.values()) > _MAX_MEMORY:
        raise KheperaError(f"`memory` takes lengths of at least 1, and {_MAX_MEMORY} in all.")
    row = 0
    for name, length in task.memory.items():
        fields[name] = _WITH_MEMORY.part("own", row, length if length > 1 else 0)
        row += length
    return Layout(SIM, **fields)


def new_block(task: Task, view: Layout, inputs: Iterable[Input], hooks_address: int) -> Block:
    block = Block(SIM.extended(own=rows(sum(task.memory.values()))))
    block.set(
        own_address=block.address,
        numbers=block.memory.view(np.float32),
        max_steps=task.steps,
        begin=begin.address,
        sense=SENSE[task.conditions.infrared].address,
        think=think.address,
        move=mover(task.world).address,
        judge=judge.address,
        hooks=hooks_address,
    )
    _set_robot(block, task)
    _set_conditions(block, task)
    set_world(block, task)
    _set_starts(block, task, view)
    use_sensors(block, [(each.sense, each.sensor) for each in (*task.inputs, *inputs)])
    _set_reports(block, task, view)
    return block


def use_sensors(block: Block, sensors: list[tuple[str, int]]) -> None:
    """Simulate only these."""
    proximity, light, floor = (
        sorted({index for kind, index in sensors if kind == sense})
        for sense in (Sense.PROXIMITY, Sense.LIGHT, Sense.FLOOR)
    )
    block.set(proximity_used=proximity, proximity_count=len(proximity))
    block.set(see_light=see_light.address if light else 0)
    block.set(light_used=light, light_count=len(light), floor_count=max(floor, default=-1) + 1)


def set_pace(block: Block, task: Task, dt_s: float, top_speed: float) -> None:
    """Cut a move into substeps too short for a body to get halfway into anything."""
    boxes = (
        CORNER_MM if isinstance(d, Box) else d.radius_mm for d in task.world.discs if d.movable
    )
    smallest = min([task.model.radius_mm, *boxes])
    longest_mm = 1.25 * top_speed * task.model.speed_unit_mm_s * dt_s  # with room for noise
    block.dt[0], block.substeps[0] = dt_s, max(1, math.ceil(longest_mm / (LONGEST_MOVE * smallest)))
    pace(block.address)


def point_sensor(block: Block, index: int, bearing_deg: float) -> None:
    """For the episodes that are under way."""
    block.axis_cos[index] = math.cos(math.radians(bearing_deg))
    block.axis_sin[index] = math.sin(math.radians(bearing_deg))
    block.axis_index[index] = bearing_deg / 360 * DIRECTIONS


def place_sensor(block: Block, model: RobotModel, index: int, bearing_deg: float) -> None:
    mount_deg = model.mounts_deg[index]
    place = np.radians(
        place_deg(mount_deg, mount_deg + (bearing_deg - mount_deg + 180) % 360 - 180)
    )
    block.place_x[index] = model.radius_mm * np.cos(place)
    block.place_y[index] = model.radius_mm * np.sin(place)


def _set_robot(block: Block, task: Task) -> None:
    model, profile = task.model, task.robot_profile
    sensors = profile.proximity
    bearings = np.array([sensor.bearing_deg for sensor in sensors])
    for index, bearing_deg in enumerate(bearings):
        place_sensor(block, model, index, bearing_deg)
    if task.conditions.infrared != Infrared.FITTED:  # both papers draw an idealised ring
        x, y, bearings = np.transpose(SIMULATOR_2_POSES)
        block.set(place_x=x, place_y=y)
    floor_x, floor_y = np.transpose(model.floor_sensors_mm)
    block.set(
        radius=model.radius_mm,
        speed_unit=model.speed_unit_mm_s,
        full_scale=model.full_scale,
        reading_step=model.reading_step,
        ring_size=model.ring_size,
        proximity_row=model.rows[Sense.PROXIMITY].start,
        light_row=model.rows[Sense.LIGHT].start,
        floor_row=model.rows[Sense.FLOOR].start,
        own_cos=np.cos(np.radians(bearings)),
        own_sin=np.sin(np.radians(bearings)),
        own_index=bearings / 360 * DIRECTIONS,
        own_gain=[sensor.gain for sensor in sensors],
        own_offset=[sensor.offset for sensor in sensors],
        falloff=[sensor.falloff_mm for sensor in sensors],
        own_threshold=[sensor.threshold for sensor in sensors],
        idle_noise=[sensor.noise * math.sqrt(3) for sensor in sensors],  # a uniform half-width
        floor_x=floor_x,
        floor_y=floor_y,
        dark=profile.light.dark,
        bright=profile.light.bright,
        white=profile.floor.white,
        black=profile.floor.black,
    )


def _set_conditions(block: Block, task: Task) -> None:
    conditions = asdict(task.conditions)
    block.set(**{name: conditions[name] for name in (*NOISES, "contact_lever", "contact_tries")})
    block.set(**{f"vary_{name}": bounds for name, bounds in conditions["variation"].items()})
    block.vary_friction[:] *= task.world.friction
    block.vary_wheel_base[:] *= task.conditions.wheel_base_mm or task.robot_profile.wheel_base_mm
    block.vary_latency_s[:] += task.robot_profile.latency_s
    block.vary_motor_lag_s[:] += task.robot_profile.motor_lag_s
    block.set(own_left=task.robot_profile.wheels.left, own_right=task.robot_profile.wheels.right)
    count = math.ceil(block.vary_latency_s[1] / task.period_s - 1e-6)
    block.set(earlier_orders=zero_rows(2 * count), earlier_count=count)


def _set_reports(block: Block, task: Task, view: Layout) -> None:
    own = {name: field for name, field in view.fields.items() if field.per_lane}
    places: list[int] = []
    for name in "fitness", "steps", *task.reports:
        lookup("episode field", name, own)
        places += _places(view, name)
    block.set(report_places=places, report_size=len(places), spans_path=PATH_SPAN in own)


def _set_starts(block: Block, task: Task, view: Layout) -> None:
    world = task.world
    defaults: dict[str, Any] = {
        **dict.fromkeys(_CLEARED, 0),
        **{c.name: [0] * c.count for c in (*task.model.other_senses, *task.model.other_outputs)},
        **{name: [0] * length for name, length in task.memory.items()},
        "x": world.width_mm / 2,
        "y": world.height_mm / 2,
        "heading_deg": 90,
        "width": world.width_mm,
        "height": world.height_mm,
    }
    kinds: dict[str, Any] = {
        "disc": (world.discs, ("x", "y", "radius_mm")),
        "lamp": (world.lamps, ("x", "y", "reach_mm", "length_mm")),
        "patch": (world.patches, Patch._fields),
    }
    for prefix, (things, names) in kinds.items():
        for name in names if things else ():
            defaults[f"{prefix}_{name.removesuffix('_mm')}"] = [getattr(t, name) for t in things]
    if world.discs:
        turns = np.radians([getattr(each, "heading_deg", 0) for each in world.discs])
        defaults |= {"disc_cos": np.cos(turns), "disc_sin": np.sin(turns)}
    starts = [_start_fields(defaults, start) for start in task.starts]
    values = np.array([np.concatenate(list(start.values()), None) for start in starts], float)
    if not (np.abs(values) < 1e30).all():
        raise KheperaError(f"A start of {task.name} holds NaN or a number that is too large.")
    places = [
        place
        for name, value in starts[0].items()
        for place in _places(view, name)[: np.size(value)]
    ] + [_places(SIM, name)[0] for name in _WHEEL_STATE]
    block.set(start_places=places, start_size=len(places))
    block.set(
        start_values=np.pad(values, [(0, 0), (0, len(_WHEEL_STATE))]), start_count=len(starts)
    )


def _start_fields(defaults: dict[str, Any], start: Mapping) -> dict[str, Any]:
    for name, value in start.items():
        size = np.size(lookup("field that a start can set called", name, defaults))
        if np.size(value) != size:
            raise KheperaError(f"A start's {name!r} takes {size} numbers, not {np.size(value)}.")
    fields = defaults | dict(start)
    heading = math.radians(fields.pop("heading_deg"))
    return fields | {"cos": math.cos(heading), "sin": math.sin(heading)}


def _places(layout: Layout, name: str) -> range:
    """Where lane 0 of each row of a field is, counted in float32s from the block's start."""
    first = layout.offsets[name] // 4
    return range(first, first + (layout.fields[name].length or 1) * LANES, LANES)
