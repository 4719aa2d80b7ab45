"""One search under way: joins an algorithm to the simulator. It knows nothing of files."""

import math
from collections.abc import Callable, Container
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

import sim
from evolve import checkpoint as checkpoints
from evolve.algorithms import algorithm
from evolve.algorithms.protocol import Batch, Generation, require_memory
from evolve.behaviour import Describer
from evolve.champion import Contender, Contest
from evolve.checkpoint import Checkpoint, Entry
from evolve.genomes import Encoding
from evolve.genomes.around import around
from evolve.genomes.networks import network
from evolve.history import Record
from evolve.settings import Settings
from khepera.controller import Controller
from khepera.khc import decode
from sim.digest import digest
from sim.evaluator import Evaluator, trials_to_report
from sim.task import Task

_REPORT_SHARE = 0.05  # of a budget, at the most, goes to measuring the champion

# Called after each batch, with the record if it ended a generation. May raise KeyboardInterrupt.
Watch = Callable[[Record | None], None]


class Outcome(NamedTuple):
    controller: Controller
    steps: int  # of the search and of the tests of its champions, resumed parts included
    history: list[Record]
    last: Controller  # the search's own choice in its last generation, which the papers report
    note: str = ""  # how it was resumed, if that was not simply where it had stopped

    @property
    def fitness(self) -> float:
        assert self.controller.origin.fitness is not None
        return self.controller.origin.fitness


class ScoresDiffer(Exception):
    """An edited task does not give the scores that the checkpoint holds."""


class Noises(NamedTuple):
    """Seeds kept apart, so that no choice is judged on the noise that it was made on."""

    algorithm: int
    search: int
    report: int
    contest: int
    best_of_runs: int

    @classmethod
    def of(cls, seed: int) -> Noises:
        return cls(*np.random.SeedSequence(seed).generate_state(5, np.uint64).tolist())


def _encoding(settings: Settings, task: Task, checkpoint: Checkpoint) -> Encoding:
    if checkpoint.parent:
        return around(decode(checkpoint.parent), task.own_nodes)
    if settings.parent:
        return settings.parent.encoding(settings.network, task)
    return network(settings.network, task)


class Evolution:
    def __init__(
        self, settings: Settings, task: Task, threads: int | None, checkpoint: Checkpoint
    ) -> None:
        self.settings, self.task, self.checkpoint = settings, task, checkpoint
        self.threads, self.note = threads, ""
        self.encoding = _encoding(settings, task, checkpoint)
        self._evaluator = Evaluator(task, self.encoding.shape, threads)
        require_memory(settings.population, self._evaluator.bytes_a_row)
        # If a user's task was edited since the checkpoint, each score in it must be proved again.
        built_in = task.source and not task.source.files and not task.source.changed
        task_digest = "" if built_in else digest(task)
        self.edited = bool(checkpoint.entries) and checkpoint.task_digest != task_digest
        if self.edited:
            checkpoint.tests.clear()
        checkpoint.task_digest = task_digest
        self.history = list(checkpoint.earlier)
        self.steps = self.history[-1].steps if self.history else 0
        self.checkpoint_bytes = self._batches = 0
        self._noises = Noises.of(settings.seed)
        self._first_noise = self._noises.search + self.steps + 1
        self._contest = Contest(self._noises.contest, checkpoint.tests)
        chosen = algorithm(settings.algorithm, task.name)
        options = task.algorithm_options if settings.algorithm == task.algorithm else {}
        self._search = chosen.search(
            self.encoding, settings.population, self._noises.algorithm, **options
        )
        self._request = next(self._search)
        if isinstance(self._request, Batch):
            self._answer_shape(self._request)  # refuses bad descriptors before a folder is made
        self._latest: Generation | None = None
        self._known_revision = self._last_revision = self._next_revision
        self._dearest, self._spent_before = 0, self.steps  # in steps: the costliest generation
        if settings.parent:
            self._enter(settings.parent.heir(task), 0)
        self._enter_inherited(range(len(self.history) + 1))

    @cached_property
    def _describer(self) -> Describer:
        describer = Describer(self.task, self.encoding.shape, self.threads)
        require_memory(self.settings.population, describer.bytes_a_row)
        return describer

    @property
    def finished(self) -> bool:
        solved = self._latest and self._latest.last and self._known_revision == self._next_revision
        return bool(solved) or len(self.history) >= self.settings.generations or self._is_spent()

    def _is_spent(self) -> bool:
        """Whether one more generation and the last test might pass the budget."""
        if not (self.settings.steps and isinstance(self._request, Generation)):
            return False
        last_test = self._report_trials * self._trial_steps
        return self.spent + self._dearest + last_test > self.settings.steps

    @property
    def spent(self) -> int:
        return self.steps + self._contest.steps

    @property
    def _report_trials(self) -> int:
        affordable = (self.settings.steps or math.inf) * _REPORT_SHARE
        return int(min(trials_to_report(self.task), max(affordable / self._trial_steps, 1)))

    @property
    def _trial_steps(self) -> int:
        return self.task.steps * len(self.task.starts)

    @property
    def replaying(self) -> bool:
        return self._batches < len(self.checkpoint.entries)

    @property
    def _next_revision(self) -> int:
        return self.checkpoint.entries[self._batches].revision if self.replaying else sim.REVISION

    def advance(self) -> Record | None:
        """Score one batch. If that ends a generation, return its record."""
        if isinstance(self._request, Generation):
            known, self._known_revision = self._known_revision, self._next_revision
            self._request = self._search.send(known != self._known_revision)
        if isinstance(self._request, Batch):
            self._last_revision = self._next_revision
            self._request = self._search.send(self._fitness(self._request))
        if isinstance(self._request, Batch):
            return None
        self._latest = latest = self._request
        number = len(self.history) + 1
        if latest.last or self._contest.is_due(number):
            self._contest.enter(self._contender(latest), number)
        self._enter_inherited([number])
        self._dearest, self._spent_before = (
            max(self._dearest, self.spent - self._spent_before),
            self.spent,
        )
        seen = float(latest.best), float(latest.mean)
        self.history.append(Record(number, self.steps, *seen, self._last_revision))
        return self.history[-1]

    def _enter_inherited(self, generations: Container[int]) -> None:
        if (inherited := self.checkpoint.inherited) and inherited[0] in generations:
            self._enter(decode(inherited[1]), inherited[0])

    def _enter(self, controller: Controller, generation: int) -> None:
        evaluator = Evaluator(self.task, controller, self.threads)
        self._contest.enter(Contender(evaluator, controller.parameters()), generation)

    def _contender(self, generation: Generation) -> Contender:
        return Contender(self._evaluator, self.encoding.decode(generation.champion[None])[0])

    def _fitness(self, batch: Batch) -> NDArray[np.float64]:
        checkpoint = self.checkpoint
        if self.replaying:
            entry = checkpoint.entries[self._batches]
            fitness = entry.answer(batch.genomes, self._answer_shape(batch))
            provable = self.edited and entry.revision == sim.REVISION
            if provable and not np.array_equal(fitness, self._simulate(batch)[0]):
                raise ScoresDiffer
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

    def _answer_shape(self, batch: Batch) -> tuple[int, ...]:
        if batch.described:
            return len(batch.genomes), 1 + self._describer.count
        return (len(batch.genomes), len(self.task.starts))[: 1 + batch.by_start]

    def _simulate(self, batch: Batch) -> tuple[NDArray[np.float64], int]:
        noise = self._first_noise + self._batches
        parameters = self.encoding.decode(batch.genomes)
        if batch.described:
            return self._describer(parameters, batch.trials, noise, batch.shared_noise)
        scores = self._evaluator(parameters, batch.trials, noise, batch.shared_noise)
        return scores.by_start if batch.by_start else scores.fitness, scores.steps

    def outcome(self, rough: bool = False) -> Outcome:
        """The champion so far. A rough fitness is as unbiased, but from a tenth of the trials."""
        champion, settings = self._contest.champion, self.settings
        assert champion
        trials = max(self._report_trials // (10 if rough else 1), 1)
        fitness, steps = champion.score(trials, self._noises.report)
        origin = msgspec.structs.replace(
            self.task.origin,
            algorithm=settings.algorithm,
            network=settings.network,
            generations=len(self.history),
            seed=settings.seed,
            parent=settings.parent.record if settings.parent else "",
        )
        best = scored(replace(champion.controller, origin=origin), fitness)
        last = self._contender(self._latest) if self._latest else champion
        steps += self.spent
        return Outcome(
            best, steps, self.history, replace(last.controller, origin=origin), self.note
        )


def scored(controller: Controller, fitness: float) -> Controller:
    rounded = float(f"{fitness:.6g}")
    origin = msgspec.structs.replace(controller.origin, fitness=rounded, revision=sim.REVISION)
    return replace(controller, origin=origin)
