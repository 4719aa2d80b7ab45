"""The simulator: worlds, sensors, motion, tasks, batch evaluation and drawing.

The names below are all that a task of your own needs. See docs/tasks.md and docs/python.md.
"""

from sim.episode import (
    avoidance_score,
    clearance,
    distance,
    face,
    forward_speed,
    nearness,
    on_patch,
    reached_patch,
    scatter,
    uniform,
)
from sim.evaluator import evaluate
from sim.scores import Scores
from sim.task import Episode, Sensors, Task
from sim.taskfile.plans import read_plan
from sim.tasks import load_task
from sim.world import Box, Disc, Lamp, Patch, Polygon, Wall, World, polyline

# Raise this with any change that alters a score. tests/sim/test_golden_scores.py says how.
REVISION = 3

__all__ = [
    "REVISION",
    "Box",
    "Disc",
    "Episode",
    "Lamp",
    "Patch",
    "Polygon",
    "Scores",
    "Sensors",
    "Task",
    "Wall",
    "World",
    "avoidance_score",
    "clearance",
    "distance",
    "evaluate",
    "face",
    "forward_speed",
    "load_task",
    "nearness",
    "on_patch",
    "polyline",
    "reached_patch",
    "read_plan",
    "scatter",
    "uniform",
]
