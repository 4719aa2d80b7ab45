"""Random numbers for compiled operators. The state is one word, and its stream never changes."""

import math

import numpy as np
from numpy.typing import NDArray

from sim.engine.noise import mix

type Dice = NDArray[np.uint64]


def new_dice(seed: int) -> Dice:
    return mix(np.array([seed], np.uint64))


def chance(dice: Dice) -> float:
    """Uniform in 0..1, never 1. This is SplitMix64."""
    dice[0] += np.uint64(0x9E3779B97F4A7C15)
    return (mix(dice[0]) >> np.uint64(11)) * 2.0**-53


def below(dice: Dice, count: int) -> int:
    return int(chance(dice) * count)


def within(dice: Dice, size: float) -> float:
    return (2 * chance(dice) - 1) * size


def gaussian(dice: Dice) -> float:
    return math.sqrt(-2 * math.log(1 - chance(dice))) * math.cos(2 * math.pi * chance(dice))
