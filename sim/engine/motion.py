"""Differential drive, pushing and sliding. A move that would end in an overlap is refused."""

from typing import Any

from khepera.compute.block import State, block_at
from khepera.compute.jit import Phase
from khepera.compute.lanes import Lanes, clamp, lanes_set, maximum, minimum, positive, sqrt, where
from sim.engine.noise import noise
from sim.engine.state import SIM
from sim.engine.walls import nearest_wall

# Bodies are kept this far apart, so that rounding alone never makes them overlap.
SKIN_MM = 0.25


def turned(cos: Lanes, sin: Lanes, angle: Lanes) -> tuple[Lanes, Lanes]:
    """Rotate by a small angle; within 1e-5 up to 0.4 rad."""
    square = angle * angle
    along = (square * (1 / 24) - 0.5) * square + 1
    across = ((square * (1 / 120) - 1 / 6) * square + 1) * angle
    return cos * along - sin * across, sin * along + cos * across


def _pushed_out(s: State, before: Any, x: Lanes, y: Lanes, contact: Any) -> tuple[Lanes, Lanes]:
    """Undo a contact's depth, and as much of the move along the surface as friction holds."""
    depth, normal_x, normal_y = contact
    along = (y - before[1]) * normal_x - (x - before[0]) * normal_y
    grip = s.friction * depth
    held = clamp(along, 0 - grip, grip)
    return x + depth * normal_x + held * normal_y, y + depth * normal_y - held * normal_x


def _wall_contact(s: State, x: Lanes, y: Lanes, radius: Any) -> tuple[Lanes, Lanes, Lanes]:
    distance, normal_x, normal_y = nearest_wall(s, x, y)
    return positive(radius + SKIN_MM - distance), normal_x, normal_y


def _disc_contact(s: State, k: int, x: Lanes, y: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    away_x, away_y = x - s.disc_x[k], y - s.disc_y[k]
    distance = sqrt(away_x * away_x + away_y * away_y)
    depth = positive(s.disc_radius[k] + (s.radius + SKIN_MM) - distance)
    inverse = 1 / maximum(distance, 1e-3)
    return depth, away_x * inverse, away_y * inverse


def gap(s: State, x: Lanes, y: Lanes, radius: Any, ignored_disc: int) -> Lanes:
    """The free space around a round body; negative where it overlaps something."""
    nearest = nearest_wall(s, x, y)[0]
    for k in range(s.disc_count):
        if k != ignored_disc:
            away_x, away_y = x - s.disc_x[k], y - s.disc_y[k]
            nearest = minimum(sqrt(away_x * away_x + away_y * away_y) - s.disc_radius[k], nearest)
    return nearest - radius


def _push_box(s: State, k: int, contact: Any) -> None:
    depth, normal_x, normal_y = contact
    before, radius = (s.disc_x[k], s.disc_y[k]), s.disc_radius[k]
    x, y = before[0] - depth * normal_x, before[1] - depth * normal_y
    contact = _wall_contact(s, x, y, radius)
    if s.disc_count > 1 or lanes_set(contact[0] > 0):
        x, y = _pushed_out(s, before, x, y, contact)
        moves = (depth > 0) & (gap(s, x, y, radius, k) >= 0)
        x, y = where(moves, x, before[0]), where(moves, y, before[1])
    s.disc_x[k], s.disc_y[k] = x, y


def _travel(s: State, x: Lanes, y: Lanes) -> None:
    """Each test of all lanes only skips work that would change none of them."""
    before = s.x, s.y
    contact = _wall_contact(s, x, y, s.radius)
    deepest = contact[0]
    if lanes_set(deepest > 0):
        x, y = _pushed_out(s, before, x, y, contact)
        s.bumped = where(deepest > 0, 1, s.bumped)
    for k in range(s.disc_count):
        s.old_x[k], s.old_y[k] = s.disc_x[k], s.disc_y[k]
        contact = _disc_contact(s, k, x, y)
        if lanes_set(contact[0] > 0):
            deepest = maximum(contact[0], deepest)
            if s.disc_movable[k]:
                _push_box(s, k, contact)
                contact = _disc_contact(s, k, x, y)
            else:
                s.bumped = where(contact[0] > 0, 1, s.bumped)
            x, y = _pushed_out(s, before, x, y, contact)
    if lanes_set(deepest > 0):
        jammed = (gap(s, x, y, s.radius, -1) < 0) & (deepest > 0)
        if lanes_set(jammed):
            x, y = where(jammed, before[0], x), where(jammed, before[1], y)
            for k in range(s.disc_count):
                s.disc_x[k] = where(jammed, s.old_x[k], s.disc_x[k])
                s.disc_y[k] = where(jammed, s.old_y[k], s.disc_y[k])
    s.x, s.y = x, y


def _move(address: int, _: int) -> None:
    s = block_at(address, SIM)
    # The last command holds until the new one arrives, and the motors then approach it.
    late, follow = minimum(s.latency * (1 / s.dt), 1), s.dt / (s.motor_lag + s.dt)
    s.left_speed += (s.left + late * (s.last_left - s.left) - s.left_speed) * follow
    s.right_speed += (s.right + late * (s.last_right - s.right) - s.right_speed) * follow
    s.last_left, s.last_right = s.left, s.right

    half_mm = s.speed_unit * s.dt / s.substeps / 2
    left = s.left_speed * s.left_gain * (1 + noise(s, s.wheel_noise)) * half_mm
    right = s.right_speed * s.right_gain * (1 + noise(s, s.wheel_noise)) * half_mm
    half_turn = (right - left) / s.wheel_base * (1 + noise(s, s.turn_noise))
    x_mm = (left + right) * (1 + noise(s, s.travel_noise))
    y_mm = (left + right) * (1 + noise(s, s.travel_noise))
    for _substep in range(s.substeps):
        cos, sin = turned(s.cos, s.sin, half_turn)
        _travel(s, s.x + x_mm * cos, s.y + y_mm * sin)
        cos, sin = turned(cos, sin, half_turn)
        to_unit_length = 1.5 - 0.5 * (cos * cos + sin * sin)
        s.cos, s.sin = cos * to_unit_length, sin * to_unit_length


move = Phase(_move)
