"""Proximity, light and floor readings, from rays and from tables of real sensors."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from khepera.compute.block import State, block_at, one_lane
from khepera.compute.jit import Kernel
from khepera.robot import Sense
from sim.engine.state import SIM
from sim.second_world.published import CURVE_STEP_MM, recorded_curve, stated_curve
from sim.second_world.shapes import (
    REFLECTANCE,
    ROOM_WALLS,
    Array,
    Shapes,
    arrange,
    cast,
    gap_to_point,
    is_outside,
)
from sim.task import Task

# The fan's width is fitted to a recorded Khepera I at a wall and at a cylinder.
_FAN = np.exp(1j * np.radians(np.linspace(-30, 30, 11)))
_RIPPLE = 0.09  # of an echo: that recording's scatter from one angle to the next
_RECESS_MM = 1.0  # rays start inside the rim, so that a wall that it presses on is still ahead

# The same robot and a bulb. Beyond saturation its readings fall as an inverse square.
_LOBE_STEP_DEG = 8
_LOBE = np.array([1, 0.98, 0.95, 0.86, 0.73, 0.59, 0.46, 0.33, 0.18, 0.06, 0.02, 0])
_LIGHT_NOISE = 0.012  # of the span from dark to bright: one of the steps that it reads in
_BAR_POINTS = 15
_BOUNCED = (0.0, 0.15)  # a guess: the share of a lamp's light that reaches a sensor anyhow
_FLOOR_NOISE = 0.03  # a guess, of the span from white to black

_MOUNT_X, _MOUNT_Y, _OWN_GAIN, _IDLE_NOISE = range(4)


class Sensors:
    """Those that nothing reads stay 0, as hooks expect."""

    def __init__(
        self,
        task: Task,
        shapes: Shapes,
        fields: dict[str, NDArray[np.float32]],
        used: Iterable[tuple[str, int]],
    ) -> None:
        self._task, self._shapes, self._fields = task, shapes, fields
        own, mounts = task.robot_profile.proximity, np.radians(task.model.mounts_deg)
        gains, noises = [each.gain or 1 for each in own], [each.noise for each in own]
        self._ring = np.column_stack([np.cos(mounts), np.sin(mounts), gains, noises])
        recorded = None if task.profile else recorded_curve(task.model.proximity)
        curves = np.array([stated_curve(each) if recorded is None else recorded for each in own])
        audible = np.flatnonzero(curves.max(axis=0) >= 0.5).max(initial=0)
        self._curves = np.ascontiguousarray(curves[:, : audible + 2])
        self._floor_places = np.array(task.model.floor_sensors_mm, float)
        wanted = set(used)
        self._proximity, self._light, self._floor = (
            np.array(sorted(i for kind, i in wanted if kind == sense), np.int64)
            for sense in (Sense.PROXIMITY, Sense.LIGHT, Sense.FLOOR)
        )
        self._raised = np.array([lamp.raised for lamp in task.world.lamps], bool)
        self._near = np.empty(len(shapes.capsules), np.int64)

    def begin(self, random: np.random.Generator) -> None:
        self._random, self._bounced = random, random.uniform(*_BOUNCED)

    def read(self, address: int) -> None:
        model, world, fields = self._task.model, self._task.world, self._fields
        capsules, parts = self._shapes.capsules, self._shapes.parts
        noise = self._random.standard_normal((3, max(model.ring_size, len(self._floor_places))))
        _read_proximity(
            *(address, parts, capsules, self._near, self._ring, self._curves, model.reading_step),
            *(self._proximity, noise[0], fields[Sense.PROXIMITY]),
        )
        if len(self._light):
            _read_light(
                *(address, capsules, self._ring, self._raised, self._bounced),
                *(self._light, noise[1], fields[Sense.LIGHT]),
            )
        if len(self._floor):
            _read_floor(
                *(address, self._floor_places, len(world.patches)),
                *(self._floor, noise[2], fields[Sense.FLOOR]),
            )


def _reading(e: State, value: float, step: int) -> float:
    return min(max(np.rint(value / step) * step, 0.0), e.full_scale)


def _between(table: Array, place: float) -> float:
    row = int(place)
    return table[row] + (table[row + 1] - table[row]) * (place - row)


def _sensor(e: State, ring: Array, i: int) -> tuple[complex, complex]:
    """Where its rays start, and the way that it looks."""
    heading = complex(e.cos, e.sin)
    mount = complex(ring[i, _MOUNT_X], ring[i, _MOUNT_Y]) * (e.radius - _RECESS_MM)
    return complex(e.x, e.y) + heading * mount, heading * complex(e.axis_cos[i], e.axis_sin[i])


@Kernel
def _read_proximity(
    address: int,
    parts: Array,
    capsules: Array,
    near: NDArray,
    ring: Array,
    curves: Array,
    reading_step: int,
    used: NDArray,
    noise: Array,
    readings: NDArray,
) -> None:
    e = one_lane(block_at(address, SIM), 0)
    arrange(e, parts, capsules)
    last = curves.shape[1] - 1
    sight_mm, count = e.radius + last * CURVE_STEP_MM / _FAN[0].real, 0
    for j in range(1, len(capsules)):
        if not is_outside(
            capsules, j, e.x - sight_mm, e.y - sight_mm, e.x + sight_mm, e.y + sight_mm
        ):
            near[count] = j
            count += gap_to_point(capsules, j, e.x, e.y) < sight_mm
    for i in used:
        origin, axis = _sensor(e, ring, i)
        echo = 0.0
        for spread in _FAN:
            reach, cosine, hit = _first_hit(capsules, near, count, origin, axis * spread)
            # Depth and slant count from those of a wall met head-on, where the curve was taken.
            place = max(reach * spread.real - _RECESS_MM, 0.0) / CURVE_STEP_MM
            if place < last:
                drawn = e.disc_reflectance if hit <= len(parts) else e.wall_reflectance
                slant = cosine / spread.real  # Lambert's law
                echo += _between(curves[i], place) * slant * capsules[hit, REFLECTANCE] * drawn
        echo *= e.gain[i] / ring[i, _OWN_GAIN] / len(_FAN)
        scatter = math.hypot(ring[i, _IDLE_NOISE], _RIPPLE * echo)
        readings[i, 0] = _reading(e, e.offset[i] + echo + scatter * noise[i], reading_step)


def _first_hit(
    capsules: Array, near: NDArray, count: int, origin: complex, way: complex
) -> tuple[float, float, int]:
    first = math.inf, 0.0, 0
    for n in range(count):
        reach, cosine = cast(capsules, near[n], origin.real, origin.imag, way.real, way.imag)
        if reach < first[0]:
            first = reach, cosine, near[n]
    return first


@Kernel
def _read_light(
    address: int,
    capsules: Array,
    ring: Array,
    raised: NDArray,
    bounced: float,
    used: NDArray,
    noise: Array,
    readings: NDArray,
) -> None:
    e = one_lane(block_at(address, SIM), 0)
    for i in used:
        origin, axis = _sensor(e, ring, i)
        lit = 0.0
        for k in range(len(raised)):
            if e.lamp_reach[k] > 0:
                lit += _from_lamp(e, k, capsules, origin, axis, bounced, raised[k])
        share = min(lit * e.light_gain[i], 1.0) + _LIGHT_NOISE * noise[i]
        readings[i, 0] = _reading(e, e.dark + (e.bright - e.dark) * share, 1)


def _from_lamp(
    e: State, k: int, capsules: Array, origin: complex, axis: complex, bounced: float, raised: bool
) -> float:
    """A bar is as bright as its brightest point in view."""
    points, brightest = _BAR_POINTS if e.lamp_length[k] > 0 else 1, 0.0
    for n in range(points):
        lamp = complex(e.lamp_x[k], e.lamp_y[k] + e.lamp_length[k] * ((n + 0.5) / points - 0.5))
        # The recording took its angles at the robot's centre, and its distances from the rim.
        seen = (lamp - complex(e.x, e.y)) * axis.conjugate()
        strength = (e.lamp_reach[k] / max(abs(seen) - e.radius, e.lamp_reach[k])) ** 2
        place = math.degrees(math.atan2(abs(seen.imag), seen.real)) / _LOBE_STEP_DEG
        lobe = _between(_LOBE, place) if place < len(_LOBE) - 1 else 0.0
        direct = strength * (bounced + (1 - bounced) * lobe)
        in_view = lobe > 0 and direct > brightest
        if in_view and (raised or not _is_shaded(capsules, origin, lamp)):
            brightest = direct
        brightest = max(brightest, strength * bounced)
    return brightest


def _is_shaded(capsules: Array, origin: complex, lamp: complex) -> bool:
    """The room's own walls cast no shadow, nor does a thing that the lamp stands on."""
    distance = abs(lamp - origin) + 1e-9
    way = (lamp - origin) / distance
    for j in range(1, len(capsules) - ROOM_WALLS):
        reach = cast(capsules, j, origin.real, origin.imag, way.real, way.imag)[0]
        if reach < distance and gap_to_point(capsules, j, lamp.real, lamp.imag) > 1e-3:
            return True
    return False


@Kernel
def _read_floor(
    address: int, places: Array, patches: int, used: NDArray, noise: Array, readings: NDArray
) -> None:
    e = one_lane(block_at(address, SIM), 0)
    for i in used:
        spot = complex(e.x, e.y) + complex(e.cos, e.sin) * complex(places[i, 0], places[i, 1])
        black = False
        for k in range(patches):
            past_x = abs(spot.real - e.patch_x[k]) - e.patch_width[k] / 2
            past_y = abs(spot.imag - e.patch_y[k]) - e.patch_height[k] / 2
            past_corner = math.hypot(max(past_x, 0.0), max(past_y, 0.0))
            black |= max(past_x, past_y) < 0 or past_corner < e.patch_radius[k]
        blackness = black + _FLOOR_NOISE * noise[i]
        readings[i, 0] = _reading(e, e.white + (e.black - e.white) * blackness, 1)
