"""Black patches: what a floor sensor reads, and whether a move has crossed one."""

from khepera.compute.block import State
from khepera.compute.lanes import Lanes, absolute, clamp, maximum, splat, sqrt, where
from sim.engine.aim import on_body
from sim.engine.noise import noisy
from sim.engine.shapes import cross, dot


def _past(s: State, k: int, x: Lanes, y: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """A point's offset from a patch's rectangle, and whether it is on the patch."""
    half_x, half_y, radius = s.patch_width[k] * 0.5, s.patch_height[k] * 0.5, s.patch_radius[k]
    x, y = x - s.patch_x[k], y - s.patch_y[k]
    past_x, past_y = x - clamp(x, -half_x, half_x), y - clamp(y, -half_y, half_y)
    inside = maximum(absolute(x) - half_x, absolute(y) - half_y) < 0
    return past_x, past_y, inside | (dot(past_x, past_y, past_x, past_y) < radius * radius)


def floor_reading(s: State, i: int) -> Lanes:
    x, y = on_body(s, s.floor_x[i], s.floor_y[i])
    reading = splat(s.white)
    for k in range(s.patch_count):
        reading = where(_past(s, k, x, y)[2], s.black, reading)
    return noisy(s, reading, s.floor_noise)


def sweep_patches(s: State) -> None:
    """A move that has passed its nearest point to a patch has met it if its line does."""
    run_x, run_y, reached = s.x - s.from_x, s.y - s.from_y, splat(0)
    length = sqrt(dot(run_x, run_y, run_x, run_y))
    for k in range(s.patch_count):
        before, after = _past(s, k, s.from_x, s.from_y), _past(s, k, s.x, s.y)
        nearing = dot(before[0], before[1], run_x, run_y) < 0
        leaving = dot(after[0], after[1], run_x, run_y) > 0
        breadth = dot(s.patch_width[k], s.patch_height[k], absolute(run_y), absolute(run_x)) * 0.5
        aside = absolute(cross(s.x - s.patch_x[k], s.y - s.patch_y[k], run_x, run_y))
        crossed = nearing & leaving & (aside < breadth + s.patch_radius[k] * length)
        reached = where(crossed | after[2], 1, reached)
    s.patch_reached = reached
