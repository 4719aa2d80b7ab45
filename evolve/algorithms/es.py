"""An OpenAI-style evolution strategy: mirrored samples, centred ranks and Adam.

Its arithmetic is compiled, since all other threads wait for it in every generation.
"""

import math

import numpy as np
from numpy.typing import NDArray

from evolve.algorithms.protocol import Batch, Generation, Search, fixed_shape
from evolve.genomes import Encoding
from khepera.compute.jit import Kernel

NOISE, RATE = 0.2, 0.1  # the samples' standard deviation, and Adam's step
_MOMENTUM, _SMOOTHING = 0.9, 0.99


def evolution_strategy(
    encoding: Encoding, size: int, seed: int, noise: float = NOISE, rate: float = RATE
) -> Search:
    network, rng = fixed_shape(encoding), np.random.default_rng(seed)
    pairs = (size + 1) // 2
    centre = rng.normal(0, 0 if network.has_parent else noise, network.size)
    moments, moment_weights = np.zeros((2, network.size)), np.zeros(2)
    samples = np.empty((2 * pairs, network.size), np.float32)
    while True:
        steps = rng.standard_normal((pairs, network.size), np.float32)
        _sample(centre, steps, np.float32(noise), samples)
        fitness: NDArray = yield Batch(network.from_vectors(samples), shared_noise=True)
        ordered = np.sort(fitness)
        ranks = ordered.searchsorted(fitness)  # ties share a rank
        _climb(centre, steps, ranks, float(rate), moments, moment_weights)
        champion = network.from_vectors(centre[None])[0]
        yield Generation(champion, ordered[-1], fitness.sum() / len(fitness))


@Kernel
def _sample(centre: NDArray, steps: NDArray, noise: np.float32, samples: NDArray) -> None:
    for pair in range(len(steps)):
        for i in range(len(centre)):
            samples[pair, i] = centre[i] + noise * steps[pair, i]
            samples[len(steps) + pair, i] = centre[i] - noise * steps[pair, i]


@Kernel
def _climb(
    centre: NDArray, steps: NDArray, ranks: NDArray, rate: float, moments: NDArray, weights: NDArray
) -> None:
    gradient = np.zeros(len(centre))
    for pair in range(len(steps)):
        lead = ranks[pair] - ranks[len(steps) + pair]
        for i in range(len(centre)):
            gradient[i] += lead * np.float64(steps[pair, i])
    momentum, power = moments[0], moments[1]
    weights[0] += (1 - _MOMENTUM) * (1 - weights[0])
    weights[1] += (1 - _SMOOTHING) * (1 - weights[1])
    for i in range(len(centre)):
        momentum[i] += (1 - _MOMENTUM) * (gradient[i] - momentum[i])
        power[i] += (1 - _SMOOTHING) * (gradient[i] * gradient[i] - power[i])
        centre[i] += rate * momentum[i] / weights[0] / (math.sqrt(power[i] / weights[1]) + 1e-9)
