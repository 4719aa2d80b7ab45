"""Where each sensor of the ring is, and where it looks."""

from typing import Any

from khepera.compute.block import State
from khepera.compute.lanes import Lanes, fma
from sim.engine.shapes import rotated


def on_body(s: State, x: Any, y: Any) -> tuple[Lanes, Lanes]:
    return fma(s.cos, x, fma(s.sin, -y, s.x)), fma(s.sin, x, fma(s.cos, y, s.y))


def axis(s: State, i: int) -> tuple[Lanes, Lanes]:
    return rotated(s.cos, s.sin, s.axis_cos[i], s.axis_sin[i])


def aim(s: State) -> None:
    """Proximity sensing is a series of short loops, which the processor overlaps best."""
    for n in range(s.proximity_count):
        i = s.proximity_used[n]
        s.ray_x[i], s.ray_y[i] = on_body(s, s.place_x[i], s.place_y[i])
        s.ray_cos[i], s.ray_sin[i] = axis(s, i)
