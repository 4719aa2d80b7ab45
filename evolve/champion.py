"""Keeps a run's best controller: a search's latest is often not its best.

At fixed generations the search's choice meets the champion, on noise that the search never sees.
Nothing here depends on when a run stops, so a longer run holds all the contests of a shorter one.
"""

import hashlib
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import sim
from khepera.controller import Controller
from khepera.network import pruned
from sim.evaluator import Evaluator

# From which generation; one contest in how many generations; the fewest trials in each.
STAGES = ((500, 100, 32), (200, 50, 32), (50, 10, 16), (10, 5, 16), (1, 1, 4))
_SHARE, _MOST_TRIALS = 1 / 64, 512  # a costly search can afford more: this share of its own trials


class Contender(NamedTuple):
    evaluator: Evaluator
    parameters: NDArray[np.float32]

    @property
    def controller(self) -> Controller:
        return pruned(self.evaluator.shape.with_parameters(self.parameters))

    def score(self, trials: int, noise: int) -> tuple[float, int]:
        """The fitness, and the steps that it took."""
        scores = self.evaluator(self.parameters[None], trials, noise)
        return float(scores.fitness[0]), scores.steps


class Contest:
    def __init__(self, noise: int, tests: dict[bytes, tuple[float, int]]) -> None:
        self.champion: Contender | None = None
        self.search_trials = 0  # since the last contest
        self._noise, self._trials = noise, 1
        self._tests, self._used = tests, set[bytes]()

    @property
    def steps(self) -> int:
        return sum(self._tests[key][1] for key in self._used)

    def is_due(self, generation: int) -> bool:
        return generation % _stage(generation)[1] == 0

    def enter(self, challenger: Contender, generation: int) -> None:
        self._trials = max(self._trials, _stage(generation)[2])
        while 2 * self._trials <= min(self.search_trials * _SHARE, _MOST_TRIALS):
            self._trials *= 2  # seldom, since the champion must then be tested again
        self.search_trials = 0
        if not self.champion or self._test(challenger) >= self._test(self.champion):
            self.champion = challenger

    def _test(self, contender: Contender) -> float:
        test = b"%d %d " % (sim.REVISION, self._trials) + contender.parameters.tobytes()
        key = hashlib.sha256(test).digest()[:8]
        if key not in self._tests:
            self._tests[key] = contender.score(self._trials, self._noise)
        self._used.add(key)
        return self._tests[key][0]


def _stage(generation: int) -> tuple[int, int, int]:
    return next((stage for stage in STAGES if generation >= stage[0]), STAGES[-1])
