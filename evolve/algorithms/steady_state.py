"""The box-pushing paper's algorithm. A generation is as many births as there are individuals."""

from collections.abc import Generator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evolve.algorithms.protocol import Batch, Generation, Search
from evolve.dice import Dice, below, chance, new_dice
from evolve.genomes import Encoding, Genomes
from evolve.genomes.connections import CROSSOVER_ODDS
from khepera.compute.jit import Kernel

TOURNAMENT = CROWD = 3
PROMISING_TRIALS, BEST_TRIALS = 10, 100


def steady_state(
    encoding: Encoding, size: int, seed: int, promising: float | None = None
) -> Search:
    """A fitness above `promising` earns more trials. None sets that to the population's median."""
    dice = new_dice(seed)
    genomes = encoding.random(dice, size)
    first_bar = np.inf if promising is None else promising
    fitness, trials = yield from _assess(genomes, first_bar)
    while True:
        bar = float(np.median(fitness)) if promising is None else promising
        for _ in range(size):
            best = yield from _confirm_best(genomes, fitness, trials)
            children = genomes[_parents(dice, fitness)]
            (encoding.cross if len(children) == 2 else encoding.mutate)(dice, children)
            scores, counts = yield from _assess(children, bar)
            child = scores.argmax()
            place = _most_alike(dice, genomes, children[child], best)
            genomes[place], fitness[place], trials[place] = (
                children[child],
                scores[child],
                counts[child],
            )
        best = yield from _confirm_best(genomes, fitness, trials)
        if (yield Generation(genomes[best].copy(), fitness[best], fitness.mean())):
            fitness, trials = yield from _assess(genomes, first_bar)


def _assess(genomes: Genomes, bar: float) -> Generator[Batch, Any, tuple[NDArray, NDArray]]:
    fitness = yield Batch(genomes)
    again = fitness > bar
    if again.any():
        more = yield Batch(genomes[again], PROMISING_TRIALS - 1)
        fitness[again] += (more - fitness[again]) * (1 - 1 / PROMISING_TRIALS)
    return fitness, 1 + again * (PROMISING_TRIALS - 1)


def _confirm_best(
    genomes: Genomes, fitness: NDArray, trials: NDArray
) -> Generator[Batch, Any, int]:
    """Retest whichever looks best until one that has had all its trials still does."""
    while trials[best := int(fitness.argmax())] < BEST_TRIALS:
        missing = BEST_TRIALS - int(trials[best])
        (more,) = yield Batch(genomes[best : best + 1], missing)
        fitness[best] += (more - fitness[best]) * missing / BEST_TRIALS
        trials[best] = BEST_TRIALS
    return best


@Kernel
def _parents(dice: Dice, fitness: NDArray) -> NDArray:
    """Tournament winners: two for a crossover, or one for a mutation."""
    winners = np.empty(2 if chance(dice) < CROSSOVER_ODDS else 1, np.int64)
    for i in range(len(winners)):
        winners[i] = below(dice, len(fitness))
        for _ in range(TOURNAMENT - 1):
            rival = below(dice, len(fitness))
            if fitness[rival] > fitness[winners[i]]:
                winners[i] = rival
    return winners


@Kernel
def _most_alike(dice: Dice, genomes: Genomes, child: NDArray, spared: int) -> int:
    """Crowding: of a few drawn at random, the one that differs from the child in fewest genes."""
    chosen, least = 0, len(child) + 1
    for _ in range(CROWD):
        place = (spared + 1 + below(dice, len(genomes) - 1)) % len(genomes)
        differences = 0
        for i in range(len(child)):
            differences += genomes[place, i] != child[i]
        if differences < least:
            chosen, least = place, differences
    return chosen
