"""One search under way: joins an algorithm to the simulator. It knows nothing of files."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from evolve import checkpoint as checkpoints
from evolve.algorithms import algorithm
from evolve.algorithms.protocol import Batch, Generation, require_memory
from evolve.champion import Contender, Contest
from evolve.checkpoint import Checkpoint, Diverged, Entry
from evolve.genomes.networks import network
from evolve.history import Record
from evolve.settings import Settings
from khepera.controller import Controller
from sim.evaluator import Evaluator, trials_to_report
from sim.hooks import digest
from sim.task import Task

# Called after each batch, with the record if it ended a generation. May raise KeyboardInterrupt.
Watch = Callable[[Record | None], None]


class Outcome(NamedTuple):
    controller: Controller
    steps: int  # of the search and of the tests of its champions, resumed parts included
    history: list[Record]
    last: Controller  # the search's own choice in its last generation, which the papers report

    @property
    def fitness(self) -> float:
        assert self.controller.origin.fitness is not None
        return self.controller.origin.fitness


class Noises(NamedTuple):
    """Seeds kept apart, so that no choice is judged on the noise that it was made on."""

    algorithm: int
    search: int
    report: int
    contest: int
    best_of_runs: int

    @classmethod
    def of(cls, seed: int) -> "Noises":
        return cls(*np.random.SeedSequence(seed).generate_state(5, np.uint64).tolist())


class Evolution:
    def __init__(
        self, settings: Settings, task: Task, threads: int | None, checkpoint: Checkpoint
    ) -> None:
        self.settings, self.task, self.checkpoint = settings, task, checkpoint
        self.encoding = network(settings.network, task)
        self._evaluator = Evaluator(task, self.encoding.shape, threads)
        require_memory(settings.population, self._evaluator.bytes_a_row)
        # If a user's task was edited since the checkpoint, each score in it must be proved again.
        built_in = task.source and not task.source.files and not task.source.changed
        task_digest = "" if built_in else digest(task)
        self.edited = bool(checkpoint.entries) and checkpoint.task_digest != task_digest
        if self.edited:
            checkpoint.tests.clear()
        checkpoint.task_digest = task_digest
        self.history: list[Record] = []
        self.steps = self.checkpoint_bytes = self._batches = 0
        self._noises = Noises.of(settings.seed)
        self._contest = Contest(self._noises.contest, checkpoint.tests)
        chosen = algorithm(settings.algorithm, task.name)
        options = task.algorithm_options if settings.algorithm == task.algorithm else {}
        self._search = chosen.search(
            self.encoding, settings.population, self._noises.algorithm, **options
        )
        self._request = next(self._search)
        self._latest: Generation | None = None

    @property
    def finished(self) -> bool:
        solved = self._latest is not None and self._latest.last
        return solved or len(self.history) >= self.settings.generations

    @property
    def replaying(self) -> bool:
        return self._batches < len(self.checkpoint.entries)

    def advance(self) -> Record | None:
        """Score one batch. If that ends a generation, return its record."""
        if isinstance(self._request, Generation):
            self._request = next(self._search)
        if isinstance(self._request, Batch):
            self._request = self._search.send(self._fitness(self._request))
        if isinstance(self._request, Batch):
            return None
        self._latest = latest = self._request
        number = len(self.history) + 1
        if latest.last or self._contest.is_due(number):
            self._contest.enter(self._contender(latest), number)
        self.history.append(Record(number, self.steps, float(latest.best), float(latest.mean)))
        return self.history[-1]

    def _contender(self, generation: Generation) -> Contender:
        return Contender(self._evaluator, self.encoding.decode(generation.champion[None])[0])

    def _fitness(self, batch: Batch) -> NDArray[np.float64]:
        checkpoint = self.checkpoint
        if self.replaying:
            entry = checkpoint.entries[self._batches]
            shape = (len(batch.genomes), len(self.task.starts))[: 1 + batch.by_start]
            fitness = entry.answer(batch.genomes, shape)
            if self.edited and not np.array_equal(fitness, self._simulate(batch)[0]):
                raise Diverged
        else:
            fitness, steps = self._simulate(batch)
            entry = Entry.of(batch.genomes, fitness, steps)
            checkpoint.full |= self.checkpoint_bytes + len(entry.fitness) > checkpoints.MAX_BYTES
            if not checkpoint.full:
                checkpoint.entries.append(entry)
        self._batches += 1
        if self._batches <= len(checkpoint.entries):
            self.checkpoint_bytes += checkpoints.ENTRY_BYTES + len(entry.fitness)
        self._contest.search_trials += len(batch.genomes) * batch.trials
        self.steps += entry.steps
        return fitness

    def _simulate(self, batch: Batch) -> tuple[NDArray[np.float64], int]:
        noise = self._noises.search + self._batches + 1
        parameters = self.encoding.decode(batch.genomes)
        scores = self._evaluator(parameters, batch.trials, noise, batch.shared_noise)
        return scores.by_start if batch.by_start else scores.fitness, scores.steps

    def outcome(self, rough: bool = False) -> Outcome:
        """The champion so far. A rough fitness is as unbiased, but from a tenth of the trials."""
        champion, settings = self._contest.champion, self.settings
        assert champion and self._latest
        trials = trials_to_report(self.task) // (10 if rough else 1)
        fitness, steps = champion.score(trials, self._noises.report)
        origin = msgspec.structs.replace(
            self.task.origin,
            algorithm=settings.algorithm,
            network=settings.network,
            generations=len(self.history),
            seed=settings.seed,
        )
        best = scored(replace(champion.controller, origin=origin), fitness)
        last = replace(self._contender(self._latest).controller, origin=origin)
        return Outcome(best, self.steps + self._contest.steps + steps, self.history, last)


def scored(controller: Controller, fitness: float) -> Controller:
    origin = msgspec.structs.replace(controller.origin, fitness=float(f"{fitness:.6g}"))
    return replace(controller, origin=origin)
