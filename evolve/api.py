"""The Python way in: `evolve` for a whole run, `Problem` for an optimiser of your own."""

from dataclasses import replace
from pathlib import Path
from typing import TypedDict, Unpack

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from evolve.algorithms.protocol import fixed_shape
from evolve.evolution import Outcome
from evolve.folder import Job
from evolve.genomes import Genomes, controllers
from evolve.genomes.embedding import embedded
from evolve.genomes.networks import network as build_network
from evolve.resume import resumed
from evolve.run import run
from evolve.settings import load_settings, resolve
from khepera.controller import Controller
from khepera.errors import KheperaError
from khepera.khc import SETTINGS
from khepera.profile import Profile
from sim.evaluator import Evaluator
from sim.scores import Scores
from sim.task import Task
from sim.tasks import as_task

_SEARCH = "algorithm", "network", "population", "generations", "steps", "parent"


class Options(TypedDict, total=False):
    """As the options of `khepera evolve`. What is left out is the task's own choice."""

    seed: int
    algorithm: str
    network: str
    population: int
    generations: int
    model: str
    profile: Profile
    conditions: str
    steps: int
    parent: Controller | str | Path  # `--from`


def evolve(
    task: str | Path | Task,
    out: str | Path | None = None,
    *,
    threads: int | None = None,
    resume: bool = False,
    **options: Unpack[Options],
) -> Outcome:
    """One run of `khepera evolve`. Without `out`, nothing is saved.

    To resume, repeat the call that began the run; `generations` or `steps` may be raised.
    """
    if resume and out and Path(out, SETTINGS).exists():  # defaults may have changed since
        stored = load_settings(Path(out, SETTINGS))
        options = {**{name: getattr(stored, name) for name in _SEARCH}, **options}  # type: ignore[typeddict-item]
    job = Job(*resolve(task, **options), Path(out or ""))
    if out:
        return run(job, threads, resume)
    evolution = resumed(job, {}, threads)
    while not evolution.finished:
        evolution.advance()
    return evolution.outcome()


class Problem:
    """A task and a fixed-shape network, as a function of plain vectors."""

    def __init__(
        self, task: str | Path | Task, network: str | None = None, threads: int | None = None
    ) -> None:
        self.task = as_task(task)
        self.network = network or self.task.network.replace("tagged", "leaky")
        self._encoding = fixed_shape(build_network(self.network, self.task))
        self._evaluator = Evaluator(self.task, self._encoding.shape, threads)

    @property
    def size(self) -> int:
        """The length of a vector."""
        return self._encoding.size

    def evaluate(
        self, vectors: ArrayLike, trials: int = 1, seed: int = 0, shared_noise: bool = False
    ) -> Scores:
        """Fitness and descriptors for each row. Change `seed` between calls for fresh noise."""
        parameters = self._encoding.decode(self._genomes(vectors))
        return self._evaluator(parameters, trials, seed, shared_noise)

    def controller(self, vector: ArrayLike) -> Controller:
        """One vector as a controller that can be saved, run and flashed."""
        (controller,) = controllers(self._encoding, self._genomes(np.asarray(vector)[None]))
        origin = msgspec.structs.replace(controller.origin, network=self.network)
        return replace(controller, origin=origin)

    def vector(self, controller: Controller) -> NDArray[np.float64]:
        """The vector of a controller with this network, or with a smaller one of its kind."""
        vector = embedded(controller, self._encoding)
        if vector is None:
            raise KheperaError(
                f"A {self.network} network on this task's sensors cannot hold that controller, "
                f"whose network is {controller.origin.network or 'not named'}. Use that network "
                "and its robot, or evolve(..., parent=controller), which starts from any."
            )
        return vector

    def _genomes(self, vectors: ArrayLike) -> Genomes:
        weights = np.asarray(vectors)
        if weights.ndim != 2 or weights.shape[1] != self.size or not np.isfinite(weights).all():
            raise KheperaError(
                f"This network takes rows of {self.size} finite numbers; the array given has the "
                f"shape {weights.shape}."
            )
        return self._encoding.from_vectors(weights)
