"""A checkpoint is the list of fitnesses, with any descriptors, that an algorithm was told.

Telling them again rebuilds any algorithm's state without simulating, so no algorithm needs code
for saving itself. Each entry's checksum shows that the algorithm has asked what it asked before.
"""

import math
import zlib
from typing import Literal

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

import sim
from evolve.genomes import Genomes
from evolve.history import Record
from khepera.errors import KheperaError
from khepera.files import UPDATE

MAX_BYTES = 100_000_000  # of entries: 12 million evaluations. Resuming simulates later ones again
ENTRY_BYTES = 50  # more than an entry's own overhead


class Diverged(Exception):
    """The algorithm does not ask what it asked when the checkpoint was made."""


class Entry(Struct, array_like=True, gc=False):
    checksum: int
    steps: int
    fitness: bytes  # little-endian float64, in the shape that the batch asked for
    revision: int = 1  # of the simulator

    @classmethod
    def of(cls, genomes: Genomes, fitness: NDArray[np.float64], steps: int) -> Entry:
        data = fitness.astype("<f8").tobytes()
        return cls(_checksum(genomes, data), steps, data, sim.REVISION)

    def answer(self, genomes: Genomes, shape: tuple[int, ...]) -> NDArray[np.float64]:
        fits = len(self.fitness) == 8 * math.prod(shape)
        if not fits or self.checksum != _checksum(genomes, self.fitness):
            raise Diverged
        return np.frombuffer(self.fitness, "<f8").reshape(shape).copy()


class Checkpoint(Struct, omit_defaults=True):
    version: Literal[1, 2]
    entries: list[Entry]
    task_digest: str = ""  # of a user's task, as it was when these were simulated
    full: bool = False  # the search has gone on beyond the entries
    tests: dict[bytes, tuple[float, int]] = {}  # of would-be champions: the fitness and the steps
    # The best.khc that an earlier revision or search left, with the generation where it competes.
    inherited: tuple[int, bytes] | None = None
    # If the search began around a controller: its file, and the history before that.
    parent: bytes = b""
    earlier: list[Record] = []

    def encode(self) -> bytes:
        return msgspec.msgpack.encode(msgspec.structs.replace(self, version=2))


def decode_checkpoint(data: bytes | None, name: object) -> Checkpoint:
    try:
        return msgspec.msgpack.decode(data, type=Checkpoint) if data else Checkpoint(2, [])
    except (msgspec.DecodeError, RecursionError) as error:
        raise KheperaError(
            f"{name} is damaged, or from a newer khepera ({error}). {UPDATE} If it is damaged, "
            "delete it, and the run goes on from its best controller."
        ) from None


def _checksum(genomes: Genomes, fitness: bytes) -> int:
    return zlib.crc32(fitness, zlib.crc32(np.ascontiguousarray(genomes).data))
