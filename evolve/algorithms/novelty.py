"""Novelty search (Lehman and Stanley, 2011), on pyribs' archive: the rarest behaviours breed."""

import numpy as np
from ribs.archives import ProximityArchive

from evolve.algorithms.diversity import NICHES, Array, Bounds, explore
from evolve.algorithms.protocol import Search
from evolve.genomes import Encoding

NEIGHBOURS = 15  # novelty is the mean distance to this many in the archive
PARENT_SHARE = 1 / 8  # of a generation


def novelty_search(encoding: Encoding, size: int, seed: int) -> Search:
    return explore(_Novelty, encoding, size, seed)


class _Novelty:
    """The archive's "solutions" are the behaviours before scaling: no old vector is needed."""

    def __init__(self, genes: int, seed: int) -> None:
        self._genes, self._rng = genes, np.random.default_rng(seed)
        self._bounds, self._archive = Bounds(), _archive(1)  # until `rescale`

    def rescale(self, bounds: Bounds) -> None:
        old, self._bounds, self._archive = self._archive, bounds, _archive(len(bounds.low))
        if not old.empty:
            self._novelty(old.data("solution"))

    def recall(self, generation: int, outdated: bool) -> Array:
        return np.empty((0, self._genes))

    def parents(self, vectors: Array, fitness: Array, behaviour: Array, count: int) -> Array:
        ranked = np.argsort(-self._novelty(behaviour), kind="stable")
        return vectors[self._rng.choice(ranked[: max(2, round(len(ranked) * PARENT_SHARE))], count)]

    def _novelty(self, behaviour: Array) -> Array:
        """Also archives those that have enough of it."""
        return self._archive.add(behaviour, None, self._bounds.shares(behaviour))["novelty"]


def _archive(descriptors: int) -> ProximityArchive:
    return ProximityArchive(
        solution_dim=descriptors,
        measure_dim=descriptors,
        k_neighbors=NEIGHBOURS,
        novelty_threshold=NICHES ** (-1 / descriptors),  # the side of one niche
    )
