"""Gymnasium steps a second on one core, with random actions and automatic resets."""

import gymnasium
import numpy as np

import sim.gym  # noqa: F401
from benchmarks.timing import seconds

_ID, _STEPS = "Khepera/discriminate-v0", 2000


def _single() -> float:
    env = gymnasium.make(_ID)
    actions = np.random.default_rng(0).uniform(-1, 1, (_STEPS, 2)).astype(np.float32)

    def work() -> None:
        env.reset(seed=0)
        for action in actions:
            if any(env.step(action)[2:4]):
                env.reset()

    return _STEPS / seconds(work)


def _vector(count: int) -> float:
    envs = gymnasium.make_vec(_ID, count)
    actions = np.random.default_rng(0).uniform(-1, 1, (_STEPS, count, 2)).astype(np.float32)

    def work() -> None:
        envs.reset(seed=0)
        for action in actions:
            envs.step(action)

    return count * _STEPS / seconds(work)


def measure() -> dict[str, float]:
    speeds = {"one environment": _single()} | {f"a vector of {n}": _vector(n) for n in (32, 1024)}
    return {f"{what}, million steps/s": speed / 1e6 for what, speed in speeds.items()}
