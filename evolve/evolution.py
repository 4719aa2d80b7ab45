"""One search under way: joins an algorithm to the simulator. It knows nothing of files."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from evolve.algorithms import algorithm
from evolve.algorithms.protocol import Batch, Generation
from evolve.checkpoint import Checkpoint
from evolve.genomes import controllers
from evolve.genomes.networks import network
from evolve.settings import Settings
from khepera.controller import Controller
from khepera.errors import KheperaError
from sim.evaluator import Evaluator, evaluate
from sim.hooks import digest
from sim.task import Task
from sim.tasks import BUILTIN, load_task

MAX_NUMBERS = 250_000_000  # in a population's parameters: 1 GB
_CHAMPION_STEPS = 5_000_000


class Record(NamedTuple):
    """A row of a run's history."""

    generation: int
    steps: int
    best: float
    mean: float


class Evolution:
    def __init__(
        self,
        settings: Settings,
        task: Task,
        threads: int | None = None,
        checkpoint: Checkpoint | None = None,
    ) -> None:
        self.settings, self.task, self.threads = settings, task, threads
        self.encoding = network(settings.network, task)
        if settings.population * len(self.encoding.shape.parameters()) > MAX_NUMBERS:
            raise KheperaError(
                f"The population would hold over {MAX_NUMBERS:,} parameters. Make it or the "
                "network smaller."
            )
        self.checkpoint = checkpoint or Checkpoint()
        # If a user's task was edited since the checkpoint, each score in it must be proved again.
        task_digest = _digest(task)
        self._edited = self.checkpoint.task_digest != task_digest
        self.checkpoint.task_digest = task_digest
        self.history: list[Record] = []
        self.steps = 0
        self.best_genome: NDArray[np.float32] | None = None
        self._evaluator = Evaluator(task, self.encoding.shape, threads)
        search_seed, self._noise, self._fresh_noise = (
            np.random.SeedSequence(settings.seed).generate_state(3, np.uint64).tolist()
        )
        chosen = algorithm(settings.algorithm, task.name)
        self._search = chosen.search(self.encoding, settings.population, search_seed)
        self._request = next(self._search)

    @property
    def finished(self) -> bool:
        solved = isinstance(self._request, Generation) and self._request.last
        return solved or len(self.history) >= self.settings.generations

    def next_generation(self) -> Record:
        if isinstance(self._request, Generation):
            self._request = next(self._search)
        while isinstance(self._request, Batch):
            self._request = self._search.send(self._fitness(self._request))
        self.best_genome, best, mean, _ = self._request
        self.history.append(Record(len(self.history) + 1, self.steps, float(best), float(mean)))
        return self.history[-1]

    def _fitness(self, batch: Batch) -> NDArray[np.float64]:
        self._noise += 1
        shape = (len(batch.genomes), len(self.task.starts))[: 1 + batch.by_start]
        unproved = self._edited and self.checkpoint.replaying
        recalled = self.checkpoint.recall(batch.genomes, shape)
        if recalled and not self._edited:
            self.steps += recalled[1]
            return recalled[0]
        parameters = self.encoding.decode(batch.genomes)
        scores = self._evaluator(parameters, batch.trials, self._noise, batch.shared_noise)
        fitness = scores.by_start if batch.by_start else scores.fitness
        if not unproved:
            self.checkpoint.record(batch.genomes, fitness, scores.steps)
        elif not recalled or not np.array_equal(recalled[0], fitness):
            raise KheperaError(
                f"{self.task.name} scores differently than when this run began. Restore the "
                "task, or start a new run in another folder."
            )
        self.steps += scores.steps
        return fitness

    def champion(self) -> tuple[Controller, int]:
        """The best so far, with its fitness on noise that the search never met, and the steps."""
        assert self.best_genome is not None
        settings, task = self.settings, self.task
        (controller,) = controllers(self.encoding, self.best_genome[None])
        trials = min(max(_CHAMPION_STEPS // (task.steps * len(task.starts)), 10), 500)
        scores = evaluate(controller, task, trials, self._fresh_noise, self.threads)
        origin = msgspec.structs.replace(
            controller.origin,
            algorithm=settings.algorithm,
            network=settings.network,
            generations=len(self.history),
            seed=settings.seed,
            fitness=float(f"{scores.fitness[0]:.6g}"),
        )
        return replace(controller, origin=origin), scores.steps


def _digest(task: Task) -> str:
    """Empty for a built-in task, but not for a changed copy that keeps its name."""
    own = digest(task)
    if task.name in BUILTIN:
        with suppress(KheperaError):  # the conditions are the user's own
            if own == digest(load_task(task.name, task.model, task.profile, task.conditions.name)):
                return ""
    return own
