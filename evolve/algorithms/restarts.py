"""Several starts of the evolution strategy, of which only the best goes on.

One start now and then settles on a poor habit, and no amount of polishing takes it out.
"""

from collections.abc import Generator
from typing import Any, NamedTuple

import numpy as np

from evolve.algorithms.es import NOISE, RATE, evolution_strategy
from evolve.algorithms.protocol import Batch, Generation, Search
from evolve.genomes import Encoding


class Start(NamedTuple):
    generations: int
    share: float = 1  # of the population
    noise: float = NOISE
    rate: float = RATE


# The first takes small steps, which soonest give a fair controller. The others look further.
STARTS = (Start(500, share=0.5, noise=0.1, rate=0.06), Start(1000), Start(1000), Start(1000))
CHALLENGE_EVERY, DECIDING_TRIALS = 250, 100


def restarts(encoding: Encoding, size: int, seed: int) -> Search:
    searches = [
        evolution_strategy(encoding, round(size * start.share), seed + n, start.noise, start.rate)
        for n, start in enumerate(STARTS)
    ]
    turns = zip(searches, (start.generations for start in STARTS), strict=True)
    return best_of(list(turns), CHALLENGE_EVERY)


def best_of(turns: list[tuple[Search | None, int]], challenge_every: int) -> Search:
    """Each search runs for so many generations, and the leader then goes on. None is the leader."""
    leader = turns[0][0]
    assert leader
    for own, generations in turns:
        search = own or leader
        for age in range(1, generations + 1):
            latest = yield from _generation(search)
            if search is leader:
                champion = latest.champion
            elif age % challenge_every == 0:
                pair = np.stack([champion, latest.champion])
                old, new = yield Batch(pair, DECIDING_TRIALS, shared_noise=True)
                if new > old:
                    leader, champion = search, latest.champion
            yield latest._replace(champion=champion, last=False)
    yield from leader


def _generation(search: Search) -> Generator[Batch, Any, Generation]:
    request = next(search)
    while isinstance(request, Batch):
        request = search.send((yield request))
    return request
