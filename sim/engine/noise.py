"""Each episode's own random stream: a 32-bit linear congruence with a hashed output."""

from typing import Any

import numpy as np

from khepera.compute.block import State
from khepera.compute.lanes import Lanes, to_float

_WORD = 0xFFFFFFFF


def mix(x: Any) -> Any:
    """SplitMix64's finaliser, on a uint64."""
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


def seed_stream(e: State) -> None:
    """Key the stream by seed, individual and episode: never by lane or thread."""
    identity = (np.uint64(e.key) << np.uint64(32)) | np.uint64(e.episode)
    hashed = mix(mix(np.uint64(e.seed) + np.uint64(0x9E3779B97F4A7C15)) ^ identity)
    e.random = hashed
    e.stream = (hashed >> np.uint64(32)) | np.uint64(1)


def random_bits(s: State) -> Any:
    """32 bits, for a whole block or for one lane."""
    s.random = s.random * 747796405 + s.stream
    return ((s.random ^ (s.random >> 16)) * 0x2C1B3C6D) & _WORD


def noise_pair(s: State, first_size: Any = 1, second_size: Any = 1) -> tuple[Lanes, Lanes]:
    """Two independent values, each uniform between minus and plus its size."""
    bits = random_bits(s)
    first, second = to_float(bits), to_float(bits << 16)
    return first * (first_size * 2.0**-31), second * (second_size * 2.0**-31)
