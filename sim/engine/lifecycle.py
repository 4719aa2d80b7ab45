"""How episodes begin and end, and where a task's hooks come in."""

import math
from typing import Any

from khepera.compute.block import Layout, State, block_at, call, one_lane
from khepera.compute.jit import Phase
from khepera.compute.lanes import LANES, Lanes, lanes_set, lowest_lane, maximum, minimum, where
from sim.conditions import TYPICAL_OFFSET
from sim.engine.floor import sweep_patches
from sim.engine.motors import keep_pace
from sim.engine.noise import noise_pair, seed_stream
from sim.engine.shapes import ROBOT, gap, turned
from sim.engine.state import SIM, Fault
from sim.engine.wall_echoes import DIRECTIONS
from sim.task import Hook, nothing

# The hooks' phase takes a hook's number times LANES, plus a lane.
_START, _STEP, _FINISH = (hook * LANES for hook in (Fault.START, Fault.STEP, Fault.FINISH))
_STEP_ALL = -LANES  # given at run time: LLVM unrolls a loop of known length, and leaves it scalar

# Each task binds its own.
_VIEW = SIM
_start = _step = _finish = nothing


def _hooks(address: int, event: int) -> None:
    s, view = block_at(address, SIM), block_at(address, _VIEW)
    try:
        if event < 0:
            for lane in range(min(-event, LANES)):  # SIMD code, if the hook allows
                _step(one_lane(view, lane))
                one_lane(s, lane).stepped = 1
        elif event >= _FINISH:
            _finish(one_lane(view, event - _FINISH))
        elif event >= _STEP:
            _step(one_lane(view, event - _STEP))
        else:
            _start(one_lane(view, event - _START))
    except Exception:
        if event >= 0:
            s.fault, s.fault_lane = divmod(event, LANES)


def hooks(view: Layout, start: Hook, step: Hook, finish: Hook) -> Phase:
    return Phase(_hooks, checked=True, _VIEW=view, _start=start, _step=step, _finish=finish)


def _within(bounds: Any, noise: Lanes) -> Lanes:
    return (bounds[0] + bounds[1]) / 2 + (bounds[1] - bounds[0]) / 2 * noise


def _drawn(s: State, fresh: Lanes, bounds: Any, others: Lanes) -> Lanes:
    return where(fresh, _within(bounds, noise_pair(s)[0]), others)


def _vary(s: State, fresh: Lanes) -> None:
    """Draw each fresh lane's own robot."""
    stream_of_others = s.random
    for i in range(s.ring_size):
        gain, offset = noise_pair(s)
        bearing, light = noise_pair(s)
        shift = min(s.own_offset[i], TYPICAL_OFFSET) * _within(s.vary_offset, offset)
        angle = _within(s.vary_bearing_deg, bearing) * (math.pi / 180)
        cos, sin = turned(s.own_cos[i], s.own_sin[i], angle)
        s.gain[i] = where(fresh, s.own_gain[i] * _within(s.vary_gain, gain), s.gain[i])
        s.offset[i] = where(fresh, s.own_offset[i] + shift, s.offset[i])
        dead_zone = s.full_scale * _within(s.vary_dead_zone, noise_pair(s)[0])
        s.threshold[i] = where(fresh, s.own_threshold[i] + dead_zone, s.threshold[i])
        s.axis_cos[i] = where(fresh, cos, s.axis_cos[i])
        s.axis_sin[i] = where(fresh, sin, s.axis_sin[i])
        index = s.own_index[i] + angle * (DIRECTIONS / (2 * math.pi))
        s.axis_index[i] = where(fresh, index, s.axis_index[i])
        s.light_gain[i] = where(fresh, _within(s.vary_light_gain, light), s.light_gain[i])
    s.wall_reflectance = _drawn(s, fresh, s.vary_reflectance, s.wall_reflectance)
    s.disc_reflectance = _drawn(s, fresh, s.vary_disc_reflectance, s.disc_reflectance)
    s.narrowing = _drawn(s, fresh, s.vary_narrowing, s.narrowing)
    s.bounced_light = _drawn(s, fresh, s.vary_bounced_light, s.bounced_light)
    s.friction = _drawn(s, fresh, s.vary_friction, s.friction)
    s.stall = _drawn(s, fresh, s.vary_stall, s.stall)
    left, right = (
        _drawn(s, fresh, s.vary_wheel_gain, s.left_gain),
        _drawn(s, fresh, s.vary_wheel_gain, s.right_gain),
    )
    s.left_gain = where(fresh, left * s.own_left, left)
    s.right_gain = where(fresh, right * s.own_right, right)
    s.wheel_base = _drawn(s, fresh, s.vary_wheel_base, s.wheel_base)
    s.motor_lag = _drawn(s, fresh, s.vary_motor_lag_s, s.motor_lag)
    s.latency = _drawn(s, fresh, s.vary_latency_s, s.latency)
    s.random = where(fresh, s.random, stream_of_others)
    keep_pace(s)


def _begin(address: int, lanes: int) -> None:
    """Start, in each lane whose bit is set, the episode that its `key` and `episode` name."""
    s = block_at(address, SIM)
    s.scratch = 0
    waiting = lanes
    while waiting:
        lane, waiting = lowest_lane(waiting)
        e = one_lane(s, lane)
        seed_stream(e)
        start = e.episode % s.start_count
        for i in range(s.start_size):
            s.numbers[s.start_places[i] + lane] = s.start_values[start * s.start_size + i]
        e.start, e.scratch = start, 1
    fresh = s.scratch > 0
    for row in range(s.input_count, s.input_count + 3 * s.node_count):
        s.values[row] = where(fresh, 0, s.values[row])
    for row in range(2 * s.earlier_count):
        s.earlier_orders[row] = where(fresh, 0, s.earlier_orders[row])
    _vary(s, fresh)
    while lanes:
        lane, lanes = lowest_lane(lanes)
        call(s.hooks, s, _START + lane)
    room = minimum(minimum(s.x, s.width - s.x), minimum(s.y, s.height - s.y))
    free = minimum(gap(s, s.x, s.y, s.radius, ROBOT), room)
    for k in range(s.disc_count):
        if s.half_width[k]:
            call(s.measure_box, s, k)
            free = minimum(s.scratch, free)
        elif s.disc_movable[k]:
            free = minimum(gap(s, s.disc_x[k], s.disc_y[k], s.disc_radius[k], k), free)
    s.from_x, s.from_y = where(fresh, s.x, s.from_x), where(fresh, s.y, s.from_y)
    overlapping = lanes_set(fresh) & ~lanes_set(free >= 0)
    if overlapping and not s.fault:
        s.fault, s.fault_lane = Fault.OVERLAP.value, lowest_lane(overlapping)[0]


def _step_lanes(s: State, live: int) -> None:
    """Idle lanes step on past their episodes' ends, so it is no fault if one of them raises."""
    s.stepped = 0
    call(s.hooks, s, _STEP_ALL)
    missed = lanes_set(s.stepped < 1)
    if missed:
        raised = lowest_lane(missed)[0]
        if live >> raised & 1:
            s.fault, s.fault_lane = Fault.STEP.value, raised
        for lane in range(raised + 1, LANES):
            if live >> lane & 1:
                call(s.hooks, s, _STEP + lane)


def _span_path(s: State) -> None:
    """The width plus the height of the smallest rectangle that holds the path so far."""
    first = s.steps < 2
    s.least_x = where(first, s.x, minimum(s.x, s.least_x))
    s.least_y = where(first, s.y, minimum(s.y, s.least_y))
    s.most_x = where(first, s.x, maximum(s.x, s.most_x))
    s.most_y = where(first, s.y, maximum(s.y, s.most_y))
    s.path_span = (s.most_x - s.least_x) + (s.most_y - s.least_y)


def _judge(address: int, live: int) -> None:
    """Score the step just made, and mark in `s.ended` the live lanes whose episodes are over."""
    s = block_at(address, SIM)
    s.steps += 1
    if s.sweeps_patches:
        sweep_patches(s)
    if s.spans_path:
        _span_path(s)
    _step_lanes(s, live)
    out_of_steps = s.steps >= s.max_steps
    s.done = where(out_of_steps, 1, s.done)
    waiting = lanes_set(s.done > 0) & live
    while waiting:
        lane, waiting = lowest_lane(waiting)
        call(s.hooks, s, _FINISH + lane)
    s.ended = lanes_set(out_of_steps | (s.done > 0)) & live
    s.bumped, s.from_x, s.from_y = 0, s.x, s.y


begin, judge = Phase(_begin), Phase(_judge)
