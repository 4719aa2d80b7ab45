"""What novelty search and MAP-Elites share. They differ only in the parents that they choose.

Half of each generation explores: it is bred from parents that an archive chooses for behaving
unlike others. That finds a way out of a dead end, but seldom a controller that takes it every time.
So the other half is the evolution strategy, which climbs from the best that has been found.

One score is mostly luck. A find becomes the place to climb from only by winning a retest.

A start that is going to succeed mostly shows it early, so there are several, and the best goes on.
"""

from collections.abc import Callable
from itertools import count
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from ribs.emitters.operators import IsoLineOperator

from evolve.algorithms.es import evolution_strategy
from evolve.algorithms.protocol import Batch, Generation, Search, fixed_shape
from evolve.algorithms.restarts import best_of
from evolve.genomes import Encoding
from evolve.genomes.connections import Connections

FIRST_SPREAD = 1.0  # the standard deviation of the first explorers' weights
MUTATION, LINE = 0.3, 0.2  # Vassiliades and Mouret's (2018) Iso+LineDD; the second is their value
SHRINK = 0.97  # of each child's weights, which would otherwise drift until every node saturates
STARTS, START_GENERATIONS = 5, 70
EARLY_GENERATIONS = 60  # for the better of the first two, so that a short run ends well too
RETEST_EVERY, RETEST_TRIALS = 5, 16  # of the best explorer of each generation since the last
PATIENCE = 150  # generations with no better retest and no wider bounds
NICHES = 400  # about how many behaviours an archive tells apart, however many descriptors there are
_MARGIN = 0.1  # of a descriptor's range, so that the bounds seldom move
_LEAST_RANGE = 1e-3  # for a descriptor that has not varied yet

Array = NDArray[np.float64]


class Bounds:
    """Hold every behaviour seen so far, so that no task has to give the ranges."""

    def __init__(self) -> None:
        self.low, self.high = np.array(np.inf), np.array(-np.inf)
        self._least, self._most = self.low, self.high

    def widen(self, behaviour: Array) -> bool:
        """Returns whether they had to move."""
        self._least = np.minimum(self._least, behaviour.min(axis=0))
        self._most = np.maximum(self._most, behaviour.max(axis=0))
        if (self.low <= self._least).all() and (self._most <= self.high).all():
            return False
        margin = _MARGIN * np.maximum(self._most - self._least, _LEAST_RANGE)
        self.low, self.high = self._least - margin, self._most + margin
        return True

    def shares(self, behaviour: Array) -> Array:
        return (behaviour - self.low) / (self.high - self.low)


class Explorer(Protocol):
    def rescale(self, bounds: Bounds) -> None:
        """The bounds have moved, or are known for the first time."""

    def recall(self, generation: int, outdated: bool) -> Array:
        """Old vectors that are to be scored again with this generation."""

    def parents(self, vectors: Array, fitness: Array, behaviour: Array, count: int) -> Array:
        """Take in a generation, and choose from all that is known."""


class _Climber:
    """The evolution strategy, moved to begin at a given vector."""

    def __init__(self, network: Connections, size: int, seed: int, origin: Array) -> None:
        self._search = evolution_strategy(network, size, seed)
        self._origin = self.centre = origin

    def ask(self) -> Array:
        return self._origin + next(self._search)[0][:, : len(self._origin)]

    def tell(self, fitness: Array) -> None:
        self.centre = self._origin + self._search.send(fitness)[0][: len(self._origin)]


def explore(
    explorer: Callable[[int, int], Explorer], encoding: Encoding, size: int, seed: int
) -> Search:
    """`explorer` makes one from the number of weights and a seed."""
    network = fixed_shape(encoding)
    turns: list[tuple[Search | None, int]] = [
        (_start(explorer(network.size, own), network, size, own), START_GENERATIONS)
        for own in np.random.default_rng(seed).integers(2**62, size=STARTS).tolist()
    ]
    turns.insert(2, (None, EARLY_GENERATIONS))
    return best_of(turns, START_GENERATIONS // 2)


def _start(explorer: Explorer, network: Connections, size: int, seed: int) -> Search:
    bounds, half = Bounds(), size // 2
    rng, breeder = np.random.default_rng([seed, 1]), IsoLineOperator(MUTATION, LINE, seed + 1)
    climber = _Climber(network, half, seed + 2, np.zeros(network.size))
    children = rng.normal(0, FIRST_SPREAD, (size - half, network.size))
    champion, finds = climber.centre, list[Array]()
    record, gained, outdated = -np.inf, 0, False
    for generation in count(1):
        climbers = climber.ask()
        vectors = np.concatenate([climbers, children, explorer.recall(generation, outdated)])
        table = yield Batch(network.from_vectors(vectors), shared_noise=True, described=True)
        climber.tell(table[: len(climbers), 0])
        # Climbers do not breed: they would fill the next generation with what is known already.
        vectors, explorers = vectors[len(climbers) :], table[len(climbers) :]
        fitness, behaviour = explorers[:, 0], explorers[:, 1:]
        finds.append(vectors[fitness.argmax()])
        if bounds.widen(behaviour):
            explorer.rescale(bounds)
            gained = generation
        parents = explorer.parents(vectors, fitness, behaviour, 2 * len(children))
        children = SHRINK * breeder.ask(parents.reshape(2, *children.shape))
        if generation == 1 or generation % RETEST_EVERY == 0:
            rivals = np.stack([climber.centre, champion, *finds])
            means = yield Batch(network.from_vectors(rivals), RETEST_TRIALS, shared_noise=True)
            champion = rivals[winner := means.argmax()]
            if winner > 1:  # a find; the climber is not called back to an old champion
                climber = _Climber(network, half, seed + 2 + generation, champion)
            if means[winner] > record:
                record, gained = means[winner], generation
            finds.clear()
        # The longer that gains have taken, the longer the next is waited for.
        spent = generation - gained >= max(PATIENCE, gained)
        genome = network.from_vectors(champion[None])[0]
        if outdated := (yield Generation(genome, table[:, 0].max(), table[:, 0].mean(), spent)):
            record, gained = -np.inf, generation
