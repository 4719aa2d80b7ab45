"""An algorithm is a generator. It asks by yielding a `Batch`, and is told by what it gets back.

It never calls the simulator, always maximises, and depends on nothing but its seed and the
answers that it was told. That is why a checkpoint needs to hold only those answers.
"""

from collections.abc import Generator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolve.genomes import Encoding, Genomes
from evolve.genomes.connections import Connections
from khepera.errors import KheperaError

MAX_BYTES = 2_000_000_000  # for a generation's arrays, in the simulator or in an algorithm


class Batch(NamedTuple):
    """Answered with each genome's mean fitness, on noise that no earlier batch has met."""

    genomes: Genomes
    trials: int = 1
    shared_noise: bool = False
    by_start: bool = False  # answer with a column for each start instead
    described: bool = False  # or with a column of fitness, then one for each behaviour descriptor


class Generation(NamedTuple):
    """Ends a generation. The answer is True if a revised simulator has outdated earlier scores."""

    champion: NDArray[np.float32]
    best: float  # as the search saw it, so noisy and flattered by selection
    mean: float
    last: bool = False  # the search has nothing left to gain


type Search = Generator[Batch | Generation, Any]


def require_memory(population: int, bytes_each: int) -> None:
    if population * bytes_each > MAX_BYTES:
        raise KheperaError(
            f"A population of {population:,} would need {population * bytes_each / 1e9:.1f} GB "
            f"with this task, network and algorithm, and the limit is {MAX_BYTES / 1e9:g} GB. Use "
            f"a --population of at most {MAX_BYTES // bytes_each:,}, or a smaller network."
        )


def fixed_shape(encoding: Encoding) -> Connections:
    if not isinstance(encoding, Connections):
        raise KheperaError(
            "This algorithm needs a network of a fixed shape. Add --network leaky, or choose "
            "another algorithm."
        )
    return encoding
