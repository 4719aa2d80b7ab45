"""The landmark paper's algorithm."""

import numpy as np
from numpy.typing import NDArray

from evolve.algorithms.protocol import Batch, Generation, Search
from evolve.dice import Dice, chance, new_dice
from evolve.genomes import Encoding, Genomes
from khepera.compute.jit import Kernel

ELITE_SHARE = 30 / 200  # the paper gives no number
PARENT_SHARE = 150 / 200
RECOMBINED_SHARE = 0.6


def generational(encoding: Encoding, size: int, seed: int) -> Search:
    dice = new_dice(seed)
    genomes = encoding.random(dice, size)
    while True:
        fitness = yield Batch(genomes)
        yield Generation(genomes[fitness.argmax()].copy(), fitness.max(), fitness.mean())
        ranked = np.argsort(-fitness, kind="stable")
        elite = ranked[: max(1, round(size * ELITE_SHARE))]
        eligible = ranked[: round(size * PARENT_SHARE)]
        shares = fitness[eligible] - min(0, fitness[eligible[-1]])  # some tasks score below 0
        parents = eligible[_roulette(dice, np.cumsum(shares), size - len(elite))]
        genomes = genomes[np.concatenate([elite, parents])]
        vary(encoding, dice, genomes[len(elite) :])


def vary(encoding: Encoding, dice: Dice, children: Genomes) -> None:
    """Turn copies of parents, in random order, into their offspring."""
    encoding.cross(dice, children[: round(len(children) * RECOMBINED_SHARE)])
    encoding.mutate(dice, children)


@Kernel
def _roulette(dice: Dice, totals: NDArray, count: int) -> NDArray:
    picks = np.empty(count, np.int64)
    for i in range(count):
        spin = chance(dice)
        low, high = 0, len(totals) - 1
        while low < high:
            middle = (low + high) // 2
            low, high = (low, middle) if totals[middle] > spin * totals[-1] else (middle + 1, high)
        picks[i] = low if totals[-1] > 0 else int(spin * len(totals))
    return picks
