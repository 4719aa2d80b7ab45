"""The Python way in: `evolve` for a whole run, `Problem` for an optimiser of your own."""

from dataclasses import replace
from pathlib import Path

import msgspec
from numpy.typing import ArrayLike

from evolve.algorithms.protocol import fixed_shape
from evolve.genomes.networks import network as build_network
from evolve.run import Outcome, run
from evolve.settings import resolve
from khepera.controller import Controller
from khepera.network import pruned
from khepera.profile import Profile
from sim.evaluator import Evaluator, Scores
from sim.task import Task
from sim.tasks import load_task


def evolve(
    task: str | Path | Task,
    out: str | Path | None = None,
    *,
    seed: int | None = None,
    algorithm: str | None = None,
    network: str | None = None,
    population: int | None = None,
    generations: int | None = None,
    model: str | None = None,
    profile: Profile | None = None,
    conditions: str | None = None,
    threads: int | None = None,
    resume: bool = False,
) -> Outcome:
    """What `khepera evolve` does, with its options as keywords. Without `out`, nothing is saved.

    To resume, repeat the call that began the run; `generations` may be raised.
    """
    settings, loaded = resolve(
        task,
        seed=seed,
        algorithm=algorithm,
        network=network,
        population=population,
        generations=generations,
        model=model,
        profile=profile,
        conditions=conditions,
    )
    return run(settings, loaded, Path(out) if out else None, threads, resume)


class Problem:
    """A task and a fixed-shape network, as a function of plain vectors."""

    def __init__(
        self, task: str | Path | Task, network: str | None = None, threads: int | None = None
    ) -> None:
        self.task = task if isinstance(task, Task) else load_task(task)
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
        parameters = self._encoding.decode(self._encoding.from_vectors(vectors))
        return self._evaluator(parameters, trials, seed, shared_noise)

    def controller(self, vector: ArrayLike) -> Controller:
        """One vector as a controller that can be saved, run and flashed."""
        (parameters,) = self._encoding.decode(self._encoding.from_vectors([vector]))
        controller = pruned(self._encoding.shape.with_parameters(parameters))
        origin = msgspec.structs.replace(controller.origin, network=self.network)
        return replace(controller, origin=origin)
