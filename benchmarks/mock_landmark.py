"""How well builtin:landmark learns when the host drives the mock over the serial protocol."""

import numpy as np

from hardware.autopilot import Autopilot
from hardware.connection import connect
from khepera.controller import Controller
from khepera.khc import load_controller

SEASONS = 30  # in each environment


def measure() -> dict[str, float]:
    controller, figures = load_controller("builtin:landmark"), {}
    for start, name in enumerate(("near", "far")):
        success = 100 * np.array([_season(controller, start, seed) for seed in range(SEASONS)])
        figures[f"{name}: success in trial 1 (%)"] = success[:, 0].mean()
        figures[f"{name}: success in trials 8 to 14 (%)"] = success[:, 7:].mean()
    return figures


def _season(controller: Controller, start: int, seed: int) -> list[float]:
    with connect(
        f"mock://?start={start}&seed={seed}&clock=virtual", hints={"controller": controller}
    ) as robot:
        body = robot.arena
        Autopilot(robot, controller).drive(until=lambda: body.finished)
    return body.outcome["success"]
