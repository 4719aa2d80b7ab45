"""Behaviour descriptors: a few numbers by which a search tells one way of acting from another."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from khepera.controller import Controller
from khepera.errors import KheperaError
from sim.engine.setup import PATH_SPAN
from sim.evaluator import Evaluator
from sim.task import Task

MAX_DESCRIPTORS = 8  # a grid of two cells a side already has 256


class Describer:
    """Scores as an `Evaluator` does, and gives each row's descriptors after its fitness.

    They are the fields that the task names. By default they are where the robot and the first box
    ended, and how far the robot ranged, as shares of the room. Each is a mean over the starts.
    """

    def __init__(self, task: Task, shape: Controller, threads: int | None) -> None:
        self._own = task.behaviour
        self._box = [k for k, disc in enumerate(task.world.discs) if disc.movable][:1]
        boxes = ("disc_x", "disc_y") if self._box else ()
        places = "x", "y", PATH_SPAN, "width", "height", *boxes
        self._evaluator = Evaluator(replace(task, reports=self._own or places), shape, threads)
        self.bytes_a_row = self._evaluator.bytes_a_row
        self.count = self(np.empty((0, len(shape.parameters()))), 1, 0, False)[0].shape[1] - 1
        if self.count > MAX_DESCRIPTORS:
            raise KheperaError(
                f"The task's `behaviour` holds {self.count} numbers, and a search can tell "
                f"controllers apart by at most {MAX_DESCRIPTORS}. Name fewer."
            )

    def __call__(
        self, parameters: NDArray, trials: int, seed: int, shared_noise: bool
    ) -> tuple[NDArray[np.float64], int]:
        """The table, and the steps that it took."""
        scores = self._evaluator(parameters, trials, seed, shared_noise)
        descriptors = scores.descriptors if self._own else self._places(scores.reports)
        if not np.isfinite(descriptors).all():
            raise KheperaError(
                "A field in the task's `behaviour` came out as NaN or infinite. Look in its hooks "
                "for a division by zero or the root of a negative number."
            )
        return np.column_stack([scores.fitness, descriptors]), scores.steps

    def _places(self, ends: dict[str, NDArray[np.float64]]) -> NDArray[np.float64]:
        width, height = ends["width"], ends["height"]
        shares = [ends["x"] / width, ends["y"] / height, ends[PATH_SPAN] / (width + height)]
        for k in self._box:
            shares += ends["disc_x"][..., k] / width, ends["disc_y"][..., k] / height
        return np.column_stack([each.mean(axis=1) for each in shares])
