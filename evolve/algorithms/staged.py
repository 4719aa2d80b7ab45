"""The landmark task's default: the evolution strategy, steered past the task's two traps.

A robot that always follows the light gains too little, beside the noise, from the first steps
towards learning. One that ignores the light and shuttles between the ends is far from a learner.
So this first breeds a follower, then rewards the far seasons for as long as the near ones hold.
It starts afresh when either stage stalls, and ends when a learner stops improving.
"""

from collections.abc import Callable, Generator
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evolve.algorithms.es import evolution_strategy
from evolve.algorithms.protocol import Batch, Generation, Search
from evolve.genomes import Encoding

NOISE, RATE = 0.5, 0.25
TO_FOLLOW = 80  # generations that a start gets to follow the light; two in three fail
PATIENCE, GAIN = 240, 0.005  # it then goes on for as long as it gains this share in that time
FOLLOWS, HOLDS, SOLVED = 0.75, 0.95, 0.94  # shares of the full score
TEST_EVERY, TEST_TRIALS = 20, 100

Aim = Callable[[NDArray, NDArray], NDArray]  # of each genome's share in near and in far seasons


def staged(
    encoding: Encoding, size: int, seed: int, full_near: float = 1, full_far: float = 1
) -> Search:
    """The task's starts are near and far seasons by turns, and it gives the full score of each."""
    champion, record, full = None, -1.0, (full_near, full_far)
    for start in count():
        search = evolution_strategy(encoding, size, seed + start, NOISE, RATE)
        for _ in range(TO_FOLLOW):
            latest, near = yield from _generation(search, _follow, full)
            if (yield latest if champion is None else latest._replace(champion=champion)):
                record = -1.0
            if near > FOLLOWS:
                break
        level, waited = -1.0, 0
        while near > FOLLOWS and waited < PATIENCE:
            latest, _ = yield from _generation(search, _learn, full)
            if waited % TEST_EVERY == 0:
                (fitness,) = yield Batch(latest.champion[None], TEST_TRIALS)
                share = 2 * fitness / sum(full)
                if share > record:
                    champion, record = latest.champion, share
                if share > level + GAIN:
                    level, waited = share, 0
            waited += 1
            assert champion is not None
            solved = waited == PATIENCE and record > SOLVED
            if (yield latest._replace(champion=champion, last=solved)):
                record, level, waited = -1.0, -1.0, 0


def _follow(near: NDArray, far: NDArray) -> NDArray:
    return near - far


def _learn(near: NDArray, far: NDArray) -> NDArray:
    held = np.minimum(near / HOLDS, 1)
    for _ in range(3):  # the eighth power, in a way that every processor rounds alike
        held = held * held
    return held * (far + 0.1)


def _generation(
    search: Search, aim: Aim, full: tuple[float, float]
) -> Generator[Batch, Any, tuple[Generation, float]]:
    """Steer by the aim, but report the task's own fitness, and the mean share in near seasons."""
    batch = next(search)
    assert isinstance(batch, Batch)
    seasons = yield batch._replace(by_start=True)
    near = seasons[:, 0::2].mean(axis=1) / full[0]
    far = seasons[:, 1::2].mean(axis=1) / full[1]
    fitness = seasons.mean(axis=1)
    return Generation(search.send(aim(near, far))[0], fitness.max(), fitness.mean()), near.mean()
