"""Encodings: how rows of numbers stand for controllers, and how they vary."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from evolve.dice import Dice
from khepera.controller import Controller
from khepera.network import pruned

type Genomes = NDArray[np.float32]  # one row each


class Encoding(Protocol):
    shape: Controller  # every genome decodes to parameters for this

    def random(self, dice: Dice, count: int) -> Genomes: ...

    def cross(self, dice: Dice, genomes: Genomes) -> None:
        """Recombine rows 0 and 1, rows 2 and 3, and so on, in place."""

    def mutate(self, dice: Dice, genomes: Genomes) -> None:
        """Mutate every row in place."""

    def decode(self, genomes: Genomes) -> NDArray[np.float32]: ...


def controllers(encoding: Encoding, genomes: Genomes) -> list[Controller]:
    """Each genome as a controller, without the parts that cannot affect its wheels."""
    return [pruned(encoding.shape.with_parameters(row)) for row in encoding.decode(genomes)]
