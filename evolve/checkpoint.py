"""A checkpoint is the list of fitnesses that an algorithm was told.

Telling them again rebuilds any algorithm's state without simulating, so no algorithm needs code
for saving itself. Each entry carries a checksum of its genomes and fitnesses. From the first that
does not match, the run simulates afresh: a stale checkpoint costs time but never misleads.
"""

import math
import zlib
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from evolve.genomes import Genomes
from khepera.errors import KheperaError
from khepera.files import read_bytes, write_atomically

MAX_BYTES = 100_000_000  # 12 million evaluations; later ones are simulated again on resuming
MAX_ENTRIES = 2_000_000
_ENTRY_BYTES = MAX_BYTES // MAX_ENTRIES  # more than an entry's own overhead


class _Entry(Struct, array_like=True, gc=False):
    checksum: int
    steps: int
    fitness: bytes  # little-endian float64


class _File(Struct):
    version: Literal[1]
    entries: list[_Entry]
    task_digest: str = ""


class Checkpoint:
    def __init__(self, path: Path | None = None) -> None:
        self._entries: list[_Entry] = []
        self._next = self._bytes = 0
        self.task_digest = ""  # of a user's task, as it was when these were simulated
        if path and path.exists():
            data = read_bytes(path, "checkpoint", MAX_BYTES)
            try:
                file = msgspec.msgpack.decode(data, type=_File)
            except (msgspec.DecodeError, RecursionError) as error:
                raise KheperaError(
                    f"{path} is damaged, or from a newer khepera ({error}). Upgrade, or delete it "
                    "to run again from the start with the same result."
                ) from None
            self._entries, self.task_digest = file.entries, file.task_digest

    @property
    def replaying(self) -> bool:
        return self._next < len(self._entries)

    def recall(
        self, genomes: Genomes, shape: tuple[int, ...]
    ) -> tuple[NDArray[np.float64], int] | None:
        """The next batch's fitness and steps, if it has been simulated before."""
        if not self.replaying:
            return None
        entry = self._entries[self._next]
        fits = len(entry.fitness) == 8 * math.prod(shape)
        if not fits or entry.checksum != _checksum(genomes, entry.fitness):
            del self._entries[self._next :]
            return None
        self._next += 1
        self._bytes += _ENTRY_BYTES + len(entry.fitness)
        return np.frombuffer(entry.fitness, "<f8").reshape(shape).copy(), entry.steps

    def record(self, genomes: Genomes, fitness: NDArray[np.float64], steps: int) -> None:
        data = fitness.astype("<f8").tobytes()
        self._bytes += _ENTRY_BYTES + len(data)
        if self._bytes < MAX_BYTES:
            self._entries.append(_Entry(_checksum(genomes, data), steps, data))
            self._next += 1

    def save(self, path: Path) -> None:
        write_atomically(path, msgspec.msgpack.encode(_File(1, self._entries, self.task_digest)))


def _checksum(genomes: Genomes, fitness: bytes) -> int:
    return zlib.crc32(fitness, zlib.crc32(np.ascontiguousarray(genomes).data))
