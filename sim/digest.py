"""A fingerprint of a task."""

import hashlib

import numpy as np

from khepera.compute.jit import reach
from sim.task import Task


def digest(task: Task) -> str:
    """Changes with any edit that can change a score or a descriptor, and with no other."""
    code = [reach(hook)[0] for hook in (task.start, task.step, task.finish)]
    starts = [{name: np.ravel(v).tolist() for name, v in start.items()} for start in task.starts]
    robot = task.model, task.profile, task.conditions, task.sensors, task.own_nodes
    pace = task.steps, task.period_s, task.top_speed
    described = repr((code, starts, robot, pace, task.world, task.memory, *task.behaviour))
    return hashlib.sha256(described.encode()).hexdigest()[:16]
