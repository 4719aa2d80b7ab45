"""MAP-Elites (Mouret and Clune, 2015), on pyribs' grid: the fittest of each behaviour breed."""

import numpy as np
from ribs.archives import GridArchive

from evolve.algorithms.diversity import NICHES, Array, Bounds, explore
from evolve.algorithms.protocol import Search
from evolve.genomes import Encoding

RESCORE_EVERY = 20  # generations; otherwise one lucky score would hold a cell for ever


def map_elites(encoding: Encoding, size: int, seed: int) -> Search:
    return explore(_Elites, encoding, size, seed)


class _Elites:
    def __init__(self, genes: int, seed: int) -> None:
        self._genes, self._seeds = genes, np.random.default_rng(seed)
        self._grid = GridArchive(solution_dim=genes, dims=[1], ranges=[(0, 1)])  # until `rescale`

    def rescale(self, bounds: Bounds) -> None:
        old, descriptors = self._grid, len(bounds.low)
        self._grid = GridArchive(
            solution_dim=self._genes,
            dims=[round(NICHES ** (1 / descriptors))] * descriptors,
            ranges=list(zip(bounds.low, bounds.high, strict=True)),
            seed=self._seeds.integers(2**63),
        )
        if not old.empty:
            self._grid.add(**old.data(["solution", "objective", "measures"]))

    def recall(self, generation: int, outdated: bool) -> Array:
        if generation % RESCORE_EVERY and not outdated:
            return np.empty((0, self._genes))
        elites = self._grid.data("solution")
        self._grid.clear()
        return elites

    def parents(self, vectors: Array, fitness: Array, behaviour: Array, count: int) -> Array:
        self._grid.add(vectors, fitness, behaviour)
        return self._grid.sample_elites(count)["solution"]
