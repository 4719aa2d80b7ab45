"""How a body gives way to a push. It has no inertia: it slips on the floor only while pushed.

Friction acts at the rim, so it also turns the body. That swings a robot's nose into a wall that it
scrapes, and rolls a box along one.
"""

from typing import Any

from khepera.compute.block import State
from khepera.compute.lanes import Lanes, clamp, fma, lanes_set, positive, where
from sim.engine.shapes import Surface, cross, nearest_surface

# Bodies are kept this far apart, so that rounding alone never makes them overlap.
SKIN_MM = 0.25

Move = tuple[Lanes, Lanes, Lanes]  # along x, along y, and the turn
Contact = tuple[Lanes, Lanes, Lanes]  # the depth, and the direction out


def contact(surface: Surface, radius: Any) -> Contact:
    return positive(radius + SKIN_MM - surface[0]), surface[1], surface[2]


def slide(move: Move, touch: Contact, lever: Any) -> Lanes:
    """How far the touching point moves along the surface. It lies `lever` behind the centre."""
    return cross(touch[1], touch[2], move[0], move[1]) - move[2] * lever


def given_way(move: Move, touch: Contact, slip: Lanes, grip: Lanes, lever: Any, ease: Any) -> Move:
    """Undo a contact's depth, and as much of its slip as friction holds.

    `ease` is how readily the body turns: one over the square of the radius at which it rubs the
    floor.
    """
    depth, normal_x, normal_y = touch
    most = grip * depth
    held = clamp(slip / fma(lever * lever, ease, 1), -most, most)
    return (
        fma(held, normal_y, fma(depth, normal_x, move[0])),
        fma(depth, normal_y, move[1]) - held * normal_x,
        fma(held, lever * ease, move[2]),
    )


def resisted(s: State, move: Move, touch: Contact, lever: Any, ease: Any) -> Move:
    """By something that stands still."""
    return given_way(move, touch, slide(move, touch, lever), s.friction, lever, ease)


def cleared(s: State, k: int, body: Any, move: Move, touched: Lanes) -> tuple[Move, Lanes]:
    """Push a round body out of all else that it is in. Also gives the lanes where that failed."""
    x, y, radius, lever, ease = body
    for tries_left in range(s.contact_tries - 1, -1, -1):
        distance, normal_x, normal_y = nearest_surface(s, x + move[0], y + move[1], k)
        touched = touched & (distance < radius)
        if not (tries_left and lanes_set(touched)):
            break
        touch = where(touched, radius + SKIN_MM - distance, 0), normal_x, normal_y
        move = resisted(s, move, touch, lever, ease)
    return move, touched
