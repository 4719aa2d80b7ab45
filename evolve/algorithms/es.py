"""An OpenAI-style evolution strategy: mirrored samples, centred ranks and Adam."""

import numpy as np
from numpy.typing import NDArray

from evolve.algorithms.protocol import Batch, Generation, Search, fixed_shape
from evolve.genomes import Encoding

_MOMENTUM, _SMOOTHING = 0.9, 0.99


def evolution_strategy(
    encoding: Encoding, size: int, seed: int, noise: float = 0.2, rate: float = 0.1
) -> Search:
    network, rng = fixed_shape(encoding), np.random.default_rng(seed)
    pairs = (size + 1) // 2
    centre = rng.normal(0, noise, network.size)
    momentum, power = np.zeros(network.size), np.zeros(network.size)
    momentum_weight = power_weight = 0.0
    while True:
        steps = rng.standard_normal((pairs, network.size), np.float32)
        samples = network.from_vectors(centre + noise * np.concatenate([steps, -steps]))
        fitness: NDArray = yield Batch(samples, shared_noise=True)
        ranks = np.sort(fitness).searchsorted(fitness)  # ties share a rank
        # Not a matrix product: BLAS adds in an order that depends on the processor.
        gradient = ((ranks[:pairs] - ranks[pairs:])[:, None] * steps).sum(axis=0)
        momentum += (1 - _MOMENTUM) * (gradient - momentum)
        power += (1 - _SMOOTHING) * (gradient * gradient - power)
        momentum_weight += (1 - _MOMENTUM) * (1 - momentum_weight)
        power_weight += (1 - _SMOOTHING) * (1 - power_weight)
        centre += rate * momentum / momentum_weight / (np.sqrt(power / power_weight) + 1e-9)
        yield Generation(network.from_vectors([centre])[0], fitness.max(), fitness.mean())
