"""The landmark task's default: the evolution strategy, steered past the task's two traps.

A robot that always follows the light gains too little, beside the noise, from the first steps
towards learning. One that ignores the light and shuttles between the ends is far from a learner.
So this first breeds a follower, then rewards the far seasons for as long as the near ones hold.
"""

from collections.abc import Callable, Generator
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evolve.algorithms.es import evolution_strategy
from evolve.algorithms.protocol import Batch, Generation, Search
from evolve.genomes import Encoding
from sim.tasks.landmark import NEAR_WEIGHT, PROGRESS_WEIGHT

NOISE, RATE = 0.5, 0.25
PATIENCE = 100  # generations for a start to follow the light; over half of them never do
FOLLOWS, HOLDS = 0.75, 0.9  # shares of the full score in near seasons

Aim = Callable[[NDArray, NDArray], NDArray]  # of each genome's share in near and in far seasons


def staged(encoding: Encoding, size: int, seed: int) -> Search:
    for start in count():
        search = evolution_strategy(encoding, size, seed + start, NOISE, RATE)
        for _ in range(PATIENCE):
            if (yield from _generation(search, _follow)) > FOLLOWS:
                while True:
                    yield from _generation(search, _learn)


def _follow(near: NDArray, far: NDArray) -> NDArray:
    return near - far


def _learn(near: NDArray, far: NDArray) -> NDArray:
    held = np.minimum(near / HOLDS, 1)
    for _ in range(3):  # the eighth power, in a way that every processor rounds alike
        held = held * held
    return held * (far + 0.1)


def _generation(search: Search, aim: Aim) -> Generator[Batch | Generation, Any, float]:
    """Steer by the aim, but report the task's own fitness. Returns the mean near share."""
    batch = next(search)
    assert isinstance(batch, Batch)
    seasons = yield batch._replace(by_start=True)
    shares = seasons / (PROGRESS_WEIGHT + 1)
    near, far = shares[:, 0::2].mean(axis=1) / NEAR_WEIGHT, shares[:, 1::2].mean(axis=1)
    fitness = seasons.mean(axis=1)
    yield Generation(search.send(aim(near, far))[0], fitness.max(), fitness.mean())
    return near.mean()
