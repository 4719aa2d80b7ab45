"""Several starts of the evolution strategy, of which only the best goes on.

One start now and then settles on a poor habit, and no amount of polishing takes it out.
"""

from collections.abc import Generator
from typing import Any

import numpy as np

from evolve.algorithms.es import evolution_strategy
from evolve.algorithms.protocol import Batch, Generation, Search
from evolve.genomes import Encoding

STARTS, GENERATIONS_A_START, DECIDING_TRIALS = 3, 1000, 100


def restarts(encoding: Encoding, size: int, seed: int) -> Search:
    leader = evolution_strategy(encoding, size, seed)
    for _ in range(GENERATIONS_A_START):
        best = yield from _generation(leader)
        yield best
    for start in range(1, STARTS):
        rival = evolution_strategy(encoding, size, seed + start)
        for _ in range(GENERATIONS_A_START):
            latest = yield from _generation(rival)
            yield latest._replace(champion=best.champion)
        pair = np.stack([best.champion, latest.champion])
        old, new = yield Batch(pair, DECIDING_TRIALS, shared_noise=True)
        if new > old:
            leader, best = rival, latest
    yield from leader


def _generation(search: Search) -> Generator[Batch, Any, Generation]:
    request = next(search)
    while isinstance(request, Batch):
        request = search.send((yield request))
    return request
