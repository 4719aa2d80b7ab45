"""Differential drive, pushing and sliding. A move that would still end in an overlap is refused.

Each test of all lanes only skips work that would change none of them.
"""

from typing import Any

from khepera.compute.block import State, block_at
from khepera.compute.jit import Phase
from khepera.compute.lanes import Lanes, absolute, clamp, fma, lanes_set, maximum, splat, where
from sim.engine.contact import Contact, Move, cleared, contact, given_way, resisted, slide
from sim.engine.crowd import push_crowd
from sim.engine.motors import turn_wheels
from sim.engine.noise import noisy
from sim.engine.shapes import ROBOT, dot, from_body, from_disc, turned, unit
from sim.engine.state import SIM
from sim.engine.walls import nearest_wall

# How much more readily stalling wheels roll back than skid sideways, at the most.
_TYRE_GRIP = 10.0


def _held_back(s: State, move: Move, touch: Contact, gone: Any, lever: Any, ease: Any) -> Move:
    """The robot gives way to a surface whose touching point has `gone` so far along its rim.

    Two wheels that both slip, or both stall, push alike, so their difference steers less. Wheels
    that stall keep their grip, so the robot stops rather than skids along the surface.
    """
    depth, normal_x, normal_y = touch
    facing = dot(s.cos, s.sin, normal_x, normal_y)
    stalling = s.stall * facing
    most = absolute(depth * stalling) * s.per_base * 2
    rolling = stalling * s.stall * _TYRE_GRIP
    per_skid = fma(rolling, facing, 1)
    skid = depth / per_skid
    move = (
        fma(skid * rolling, s.cos, move[0]),
        fma(skid * rolling, s.sin, move[1]),
        move[2] - clamp(move[2], -most, most),
    )
    slip = slide(move, touch, lever) - gone
    return given_way(move, (skid, normal_x, normal_y), slip, s.friction * per_skid, lever, ease)


def _push_box(s: State, k: int, touch: Contact, robot_slide: Lanes) -> Lanes:
    """Returns how far its touching point has gone along the robot's rim."""
    x, y, radius = s.disc_x[k], s.disc_y[k], s.disc_radius[k]
    lever, ease, still = radius * s.contact_lever, 2 / (radius * radius), splat(0)
    push, grip = (touch[0], -touch[1], -touch[2]), s.friction * s.contact_lever
    move = given_way((still, still, still), push, robot_slide, grip, lever, ease)
    wall = contact(nearest_wall(s, x + move[0], y + move[1]), radius)
    if s.disc_count > 1 or lanes_set(wall[0] > 0):
        move = resisted(s, move, wall, lever, ease)
        move, stuck = cleared(s, k, (x, y, radius, lever, ease), move, touch[0] > 0)
        moves = where(stuck, 0, touch[0] > 0)
        move = move[0] * moves, move[1] * moves, move[2] * moves
    s.disc_x[k], s.disc_y[k] = x + move[0], y + move[1]
    return -slide(move, push, lever) * s.contact_lever


def _among_discs(s: State, move: Move, lever: Any, ease: Lanes) -> tuple[Move, Lanes]:
    """Where at most one thing can move, and all are round. Also gives the deepest contact."""
    deepest = splat(0)
    for k in range(s.disc_count):
        s.old_x[k], s.old_y[k] = s.disc_x[k], s.disc_y[k]
        touch = contact(from_disc(s, k, s.x + move[0], s.y + move[1]), s.radius)
        if lanes_set(touch[0] > 0):
            deepest, gone = maximum(touch[0], deepest), splat(0)
            if s.disc_movable[k]:
                gone = _push_box(s, k, touch, slide(move, touch, lever))
                touch = contact(from_disc(s, k, s.x + move[0], s.y + move[1]), s.radius)
            else:
                s.bumped = where(touch[0] > 0, 1, s.bumped)
            move = _held_back(s, move, touch, gone, lever, ease)
    return move, deepest


def _in_a_crowd(s: State, move: Move, lever: Any, ease: Lanes) -> tuple[Move, Lanes]:
    deepest = push_crowd(s, move)
    for k in range(s.disc_count):
        touch = contact(from_body(s, k, s.x + move[0], s.y + move[1]), s.radius)
        deepest = maximum(touch[0], deepest)
        if not s.disc_movable[k]:
            s.bumped = where(touch[0] > 0, 1, s.bumped)
        move = _held_back(s, move, touch, 0.0, lever, ease)
    return move, deepest


def _refuse(s: State, jammed: Lanes, crowded: bool) -> None:
    for k in range(s.disc_count):
        s.disc_x[k] = where(jammed, s.old_x[k], s.disc_x[k])
        s.disc_y[k] = where(jammed, s.old_y[k], s.disc_y[k])
        if crowded:
            s.disc_cos[k] = where(jammed, s.old_cos[k], s.disc_cos[k])
            s.disc_sin[k] = where(jammed, s.old_sin[k], s.disc_sin[k])


_among_things, _CROWDED = _among_discs, False  # each phase below binds its own


def _move(address: int, _: int) -> None:
    s = block_at(address, SIM)
    turn_wheels(s)
    left, right = noisy(s, s.left_mm, s.wheel_noise), noisy(s, s.right_mm, s.wheel_noise)
    left, right = left * s.left_speed, right * s.right_speed  # for half a substep
    half_turn = (right - left) * noisy(s, s.per_base, s.turn_noise)
    x_mm, y_mm = noisy(s, left + right, s.travel_noise), noisy(s, left + right, s.travel_noise)
    lever, ease = s.radius * s.contact_lever, 4 * s.per_base * s.per_base  # it rubs at its wheels
    for _substep in range(s.substeps):
        cos, sin = turned(s.cos, s.sin, half_turn)
        move = x_mm * cos, y_mm * sin, half_turn + half_turn
        wall = contact(nearest_wall(s, s.x + move[0], s.y + move[1]), s.radius)
        if lanes_set(wall[0] > 0):
            move = _held_back(s, move, wall, 0.0, lever, ease)
            s.bumped = where(wall[0] > 0, 1, s.bumped)
        move, deepest = _among_things(s, move, lever, ease)
        touched = deepest + wall[0] > 0
        if lanes_set(touched):
            move, jammed = cleared(s, ROBOT, (s.x, s.y, s.radius, lever, ease), move, touched)
            if lanes_set(jammed):
                _refuse(s, jammed, _CROWDED)
                move = where(jammed, 0, move[0]), where(jammed, 0, move[1]), move[2]
        s.x, s.y = s.x + move[0], s.y + move[1]
        cos, sin = turned(cos, sin, fma(half_turn, -1, move[2]))
        s.cos, s.sin = unit(cos, sin)


move, move_in_a_crowd = Phase(_move), Phase(_move, _among_things=_in_a_crowd, _CROWDED=True)
