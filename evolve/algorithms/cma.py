"""CMA-ES, from the cmaes library."""

import numpy as np
from cmaes import CMA, SepCMA
from threadpoolctl import ThreadpoolController

from evolve.algorithms.protocol import Batch, Generation, Search, fixed_shape, require_memory
from evolve.genomes import Encoding

_FULL_COVARIANCE_GENES = 300  # past this its cubic cost outweighs the simulation


def cma_es(encoding: Encoding, size: int, seed: int, spread: float = 0.5) -> Search:
    network = fixed_shape(encoding)
    kind = CMA if network.size <= _FULL_COVARIANCE_GENES else SepCMA
    # cmaes holds two matrices for each sample, or six vectors if the covariance is diagonal.
    require_memory(size, 8 * network.size * (2 * network.size if kind is CMA else 6))
    optimiser = kind(np.zeros(network.size), spread, seed=seed % 2**32, population_size=size)
    blas = ThreadpoolController()  # its threads would go on spinning against the simulator's
    while True:
        with blas.limit(limits=1):
            samples = [optimiser.ask() for _ in range(size)]
        fitness = yield Batch(network.from_vectors(samples), shared_noise=True)
        with blas.limit(limits=1):
            optimiser.tell(list(zip(samples, -fitness, strict=True)))  # it minimises
        yield Generation(network.from_vectors([optimiser.mean])[0], fitness.max(), fitness.mean())
