"""All that a task's hooks may see of an episode. docs/tasks.md explains each field."""

from typing import Any, Protocol

Numbers = Any  # indexed by an int, and `len` counts them


class Episode(Protocol):
    """Every number is a float32. A task's `memory` and a model's other channels add fields."""

    fitness: float
    done: float
    x: float
    y: float
    cos: float
    sin: float
    left: float
    right: float
    bumped: float
    steps: float
    start: float
    width: float
    height: float
    proximity: Numbers
    light: Numbers
    floor: Numbers
    disc_x: Numbers
    disc_y: Numbers
    disc_radius: Numbers
    disc_cos: Numbers
    disc_sin: Numbers
    lamp_x: Numbers
    lamp_y: Numbers
    lamp_reach: Numbers
    lamp_length: Numbers
    patch_x: Numbers
    patch_y: Numbers
    patch_width: Numbers
    patch_height: Numbers
    patch_radius: Numbers

    # The same in all episodes, so a hook cannot set them.
    radius: float
    top_speed: float
    full_scale: float
    max_steps: float
    dark: float
    bright: float
    white: float
    black: float

    def __getattr__(self, name: str) -> Any: ...
    def __setattr__(self, name: str, value: Any) -> None: ...
