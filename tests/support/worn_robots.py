"""Drives of mock robots, with the true path that only the mock knows."""

from typing import NamedTuple

import numpy as np

from hardware.autopilot import Autopilot
from hardware.connection import connect
from hardware.logs.writer import LogWriter, header_for
from khepera.khc import load_controller

WORN = "mock://?engine=mujoco&asymmetry=0.1&motor_lag_s=0.19&weak_sensor=2&askew_sensor=4&seed=7"


class Truth(NamedTuple):
    log: object
    times_s: np.ndarray
    poses: np.ndarray  # x, y and degrees
    boxes: np.ndarray
    fitness: float


def drive(path, port, task="avoid", steps=None, lifted=None):
    """`lifted` is a step, and how far the robot is then shifted and turned."""
    rows = []
    with connect(f"{port}&task={task}&clock=virtual") as robot:
        pilot, arena = (
            Autopilot(robot, load_controller(f"builtin:{task}"), counters=True),
            robot.arena,
        )
        with LogWriter(path, header_for(pilot, "run", f"builtin:{task}")) as log:

            def observe(sample):
                log.write(sample)
                discs = arena.scene().discs
                rows.append([sample.time_s, *arena.pose, *(discs[0][:2] if discs else (0, 0))])
                if lifted and len(rows) == lifted[0]:
                    arena.put(*np.add(arena.pose, lifted[1]))

            pilot.drive(steps=steps or arena.task.steps + 1, observe=observe)
        rows = np.array(rows)
        return Truth(path, rows[:, 0], rows[:, 1:4], rows[:, 4:], arena.outcome["fitness"])
