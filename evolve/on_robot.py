"""Evolution with a robot as the scorer. Its time is scarce, and the simulator's is not.

Each round tries one candidate on the robot, measures the robot from those drives, and breeds the
next candidate in a simulator of that very robot. All that decides the next step is in the folder.
"""

import csv
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, Protocol

import msgspec
import numpy as np

from evolve.api import Options, evolve
from evolve.evolution import Noises, scored
from evolve.folder import Job, write_files
from evolve.history import as_csv
from evolve.settings import ENDLESS
from khepera.controller import Controller
from khepera.errors import KheperaError
from khepera.files import read_text
from khepera.khc import BEST, encode, load_controller
from khepera.profile import Profile, load_profile
from sim.evaluator import evaluate, trials_to_report
from sim.task import Task

TRIALS, PROFILE, CANDIDATES, LOGS = "trials.csv", "profile.toml", "candidates", "trials"

ROUNDS = 6
STEPS_A_ROUND = 150_000_000  # in the simulator
_LEAST_ROUND_S = 60
_SIMULATORS_WORTH = 8  # its opinion counts as so many trials on the robot
_UNMEASURED_WORTH = 2  # and so many, if the drives did not fit the task's walls
_MAX_BYTES = 10_000_000


class Bench(Protocol):
    """A robot that can be given trials."""

    seconds: float

    def score(self, controller: Controller, number: int) -> float: ...
    def measure(self) -> tuple[Profile, bool]: ...


class Trial(NamedTuple):
    trial: int
    candidate: int
    fitness: float
    seconds: float  # with the way to its start


class Result(NamedTuple):
    controller: Controller
    fitness: float  # its mean on the robot
    trials: list[Trial]
    candidate: int
    steps: int  # simulated by this command


class OnRobot:
    """In the job's folder, which the caller holds."""

    def __init__(self, job: Job, bench: Bench, threads: int | None) -> None:
        self._job, self._bench, self._threads, self._steps = job, bench, threads, 0
        self._task, self._worth = job.task, _UNMEASURED_WORTH
        if (job.folder / PROFILE).exists():
            self._know(load_profile(job.folder / PROFILE), True)
        self.trials = _read_trials(job)
        paths = sorted((job.folder / CANDIDATES).glob("*.khc"))
        self._candidates = [load_controller(path) for path in paths]
        if any(not 0 <= each.candidate < len(paths) for each in self.trials):
            raise KheperaError(
                f"{job.folder / CANDIDATES} lacks a controller that {TRIALS} names. Restore it, or "
                "start a new run --from this one."
            )

    @property
    def seconds(self) -> float:
        return sum(each.seconds for each in self.trials)

    def run(self, watch: Callable[[Trial], None]) -> Result:
        assert self._job.settings.minutes
        budget_s, task = 60 * self._job.settings.minutes, self._task
        round_s, trial_s = max(budget_s / ROUNDS, _LEAST_ROUND_S), task.steps * task.period_s
        if not self._candidates:
            self._add(self._first())
        while not self.trials or self.seconds + trial_s <= budget_s:
            latest = len(self._candidates) - 1
            if sum(each.seconds for each in self.trials if each.candidate == latest) >= round_s:
                self._measure()
                self._add(self._bred(self._best().controller))
            else:
                watch(self._try(latest))
        return self._best()

    def _first(self) -> Controller:
        parent = self._job.settings.parent
        return parent.heir(self._task) if parent else self._bred(None)

    def _bred(self, parent: Controller | None) -> Controller:
        settings = self._job.settings
        seed = (settings.seed + len(self._candidates)) % 2**63
        options = Options()
        if settings.parent or not parent:  # else a search for a first controller would be repeated
            options = Options(algorithm=settings.algorithm, population=settings.population)
        if len(self._candidates) <= bool(settings.parent):  # later ones keep their parents' network
            options |= Options(network=settings.network, generations=settings.generations)
        if parent:
            options |= Options(parent=parent, steps=STEPS_A_ROUND, generations=ENDLESS)
        if settings.steps:
            options["steps"] = settings.steps
        outcome = evolve(self._task, threads=self._threads, **options | Options(seed=seed))
        self._steps += outcome.steps
        return outcome.controller

    def _add(self, candidate: Controller) -> None:
        name = f"{CANDIDATES}/{len(self._candidates):04}.khc"
        write_files(self._job.folder, {name: encode(candidate)})
        self._candidates.append(candidate)

    def _try(self, candidate: int) -> Trial:
        bench, number, before_s = self._bench, len(self.trials), self._bench.seconds
        fitness = bench.score(self._candidates[candidate], number)
        trial = Trial(
            number + 1, candidate, float(f"{fitness:.6g}"), round(bench.seconds - before_s, 2)
        )
        self.trials.append(trial)
        write_files(self._job.folder, {TRIALS: as_csv(Trial._fields, self.trials)})
        self._best()
        return trial

    def _measure(self) -> None:
        profile, is_fitted = self._bench.measure()
        if is_fitted:
            write_files(self._job.folder, {PROFILE: profile.to_toml()})
        if is_fitted or self._worth == _UNMEASURED_WORTH:
            self._know(profile, is_fitted)

    def _know(self, profile: Profile, is_fitted: bool) -> None:
        task = replace(self._job.task, profile=profile)
        # Wide ranges are kept for a robot whose sensors and wheels are unknown.
        self._task = task.under() if is_fitted else task
        self._worth = _SIMULATORS_WORTH if is_fitted else _UNMEASURED_WORTH

    def _best(self) -> Result:
        """Saves it too. A few trials are mostly luck, so they only correct the simulator's view."""
        tried = sorted({each.candidate for each in self.trials})
        simulated = np.array([self._simulated(self._candidates[n], self._task) for n in tried])
        results = [[each.fitness for each in self.trials if each.candidate == n] for n in tried]
        counts = np.array([len(each) for each in results])
        gaps = np.array([np.mean(each) for each in results]) - simulated
        common = np.average(gaps, weights=counts)
        expected = simulated + common + (gaps - common) * counts / (counts + self._worth)
        best, settings = int(expected.argmax()), self._job.settings
        controller = self._candidates[tried[best]]
        origin = msgspec.structs.replace(
            controller.origin, parent=settings.parent.record if settings.parent else ""
        )
        controller = scored(replace(controller, origin=origin), simulated[best])
        write_files(self._job.folder, {BEST: encode(controller)})
        return Result(
            controller, float(np.mean(results[best])), self.trials, tried[best], self._steps
        )

    def _simulated(self, controller: Controller, task: Task) -> float:
        noise, trials = Noises.of(self._job.settings.seed).report, trials_to_report(task) // 5
        return float(evaluate(controller, task, trials, noise, self._threads).fitness[0])


def _read_trials(job: Job) -> list[Trial]:
    if not (path := job.folder / TRIALS).exists():
        return []
    try:
        rows = csv.reader(read_text(path, "list of trials", _MAX_BYTES).splitlines()[1:])
        return msgspec.convert([row for row in rows if row], list[Trial], strict=False)
    except (msgspec.ValidationError, csv.Error) as error:
        raise KheperaError(
            f"{path} is damaged ({error}). Correct it, or start a new run --from this one."
        ) from None
