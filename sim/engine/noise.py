"""Each episode's own random stream: a 32-bit linear congruence with a hashed output."""

from typing import Any

import numpy as np

from khepera.compute.block import State
from khepera.compute.lanes import Lanes, fma, minimum, nearest_multiple, positive, to_float

_WORD = 0xFFFFFFFF
_TO_UNIT = np.float32(2.0**-31)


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


def _advance(s: State) -> Any:
    s.random = s.random * 747796405 + s.stream
    return s.random


def random_bits(s: State) -> Any:
    """32 bits, for a whole block or for one lane."""
    state = _advance(s)
    return ((state ^ (state >> 16)) * 0x2C1B3C6D) & _WORD


def noise(s: State, size: Any) -> Lanes:
    """Uniform between minus and plus a size. Only the top bits count, and they need no hash."""
    return to_float(_advance(s)) * (size * _TO_UNIT)


def noisy(s: State, value: Lanes, share: Any) -> Lanes:
    """Off by up to a share of itself."""
    return value * fma(to_float(_advance(s)), share * _TO_UNIT, 1) if share else value


def noise_pair(s: State) -> tuple[Lanes, Lanes]:
    """Two independent values between -1 and 1, hashed, since they hold for a whole episode."""
    bits = random_bits(s)
    return to_float(bits) * 2.0**-31, to_float(bits << 16) * 2.0**-31


def digitised(s: State, reading: Lanes, step: Any) -> Lanes:
    return nearest_multiple(minimum(positive(reading), s.full_scale), step)
